"""The Python functions take what is natural, and otherwise name the cause in a `LeafkeyError`."""

import pytest

import leafkey
from tests.leaves import PALMATE, drawn

LEAF = drawn(PALMATE, 400)[0]


def test_paths_stand_for_data_and_models(species_folders, tmp_path):
    model = leafkey.train(species_folders, "Shape")
    leafkey.save_model(model, str(tmp_path / "m"))
    assert leafkey.identify(LEAF, model=str(tmp_path / "m"), only="Beta").name == "Beta palmata"
    assert leafkey.identify_tree(species_folders / "Beta palmata", model=tmp_path / "m")[0].name == "Beta palmata"
    assert leafkey.evaluate(str(species_folders), leafkey.Protocol("shape", folds=2)).summary()["top1"] == 1
    assert repr(model) == "<leafkey.Model: shape, 4 species, 24 images>"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: leafkey.identify(LEAF, top=-1), "top must be"),
        (lambda: leafkey.identify(LEAF, region="mars"), "not one of africa"),
        (lambda: leafkey.identify(LEAF, near=(95, 0)), "latitude and longitude"),
        (lambda: leafkey.identify(LEAF, model=7), "a model or the path"),
        (lambda: leafkey.identify([LEAF, LEAF]), "identify_tree"),
        (lambda: leafkey.identify_tree([]), "empty"),
        (lambda: leafkey.measure([]), "empty"),
        (lambda: leafkey.measure(None), "not NoneType"),
        (lambda: leafkey.measure(LEAF, dpi="300"), "must be a number"),
        (lambda: leafkey.measure(LEAF, point=(1, 2, 3)), "give the point"),
        (lambda: leafkey.train([], "shape"), "an `Example` for each"),
        (lambda: leafkey.train(["a.jpg"], "shape"), "an `Example` for each"),
        (lambda: leafkey.train([leafkey.Example("a.jpg", "a")], "best"), "not one of fused"),
        (lambda: leafkey.pipeline("best"), "not one of fused"),
        (lambda: leafkey.Protocol(folds=1), "two folds"),
        (lambda: leafkey.save_model("m", None), "a model and then a path"),
        (lambda: leafkey.to_dataframe(["a"]), "what `measure`"),
    ],
)
def test_a_wrong_call_names_its_cause(call, cause):
    with pytest.raises(leafkey.LeafkeyError, match=cause):
        call()
