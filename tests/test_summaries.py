from dataclasses import replace

import numpy as np
import pandas
import pytest
from ktch.harmonic import EllipticFourierAnalysis
from PIL import Image

import leafkey
from benchmarks.sheet_views import sheet_view
from leafkey.drawn.painting import paint
from leafkey.drawn.shapes import LeafForm
from leafkey.errors import SettingError
from leafkey.geometry.outline import area
from leafkey.traits.outline_shape import fourier_columns, landmarks
from tests.leaves import ENTIRE, OAK, SERRATE, drawn, only_leaf, upright_at


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three trees at one site, with unequal numbers of leaves; one at another; and a sheet with no tree."""
    folder = tmp_path_factory.mktemp("study")
    sheets = {"a": [ENTIRE, ENTIRE, SERRATE], "b": [SERRATE], "c": [ENTIRE], "d": [OAK, OAK], "e": [ENTIRE]}
    for size, (name, forms) in enumerate(sheets.items()):
        leaves = [upright_at(200 + 330 * at, 520, 330 + 20 * (at + size), form) for at, form in enumerate(forms)]
        Image.fromarray(paint(leaves, (700, 1100))).save(folder / f"{name}.png")
    (folder / "f.png").write_bytes(b"broken")
    rows = "a,N,1,1.5\nb,n,2,0.4\nc,N,3,0.5\nd,S,1,0.9\ne,S,,0.7\nf,S,2,\n"
    (folder / "trees.csv").write_text("file,site,Tree,dry_mass_g\n" + rows)
    return folder, leafkey.measure(folder, px_per_cm=50, metadata=folder / "trees.csv", fourier=3)


def test_a_unit_is_averaged_first_as_pandas_would(study):
    _, leaves = study
    with pytest.warns(UserWarning, match="no Tree"):
        north, south = leafkey.summarise(leaves, by="site", unit="tree", traits="leaf_area, sla_cm2_per_g,margin_type")
    table = leafkey.to_dataframe(leaves).query("site in ('N', 'n')")
    for trait in ("leaf_area_cm2", "sla_cm2_per_g"):
        trees = table.groupby("Tree")[trait].mean()
        assert [north[f"{trait}_{kind}"] for kind in ("n", "mean", "sd", "se")] == pytest.approx(
            [3, trees.mean(), trees.std(), trees.sem()], rel=1e-5
        )
    assert north["margin_type_toothed_share"] == pytest.approx((1 / 3 + 1 + 0) / 3, rel=1e-5)
    assert [south[name] for name in ("count", "failed", "units", "without_unit")] == [3, 1, 1, 1]
    assert south["leaf_area_cm2_se"] is None and len(north) == 20


def test_flagged_leaves_are_skipped_and_still_counted(study):
    leaves = [replace(one, record=one.record | {"flags": []}) for one in study[1][:3]]
    leaves[2].record["flags"] = ["uncertain_axis"]
    (every,), (clear,) = (leafkey.summarise(leaves, skip_flagged=skip) for skip in (False, True))
    assert (every["margin_type_n"], every["margin_type_untoothed_share"]) == (3, pytest.approx(2 / 3, rel=1e-5))
    assert (clear["count"], clear["flagged"], clear["margin_type_n"], clear["margin_type_untoothed_share"]) == (
        3,
        1,
        2,
        1,
    )
    assert clear["leaf_area_cm2_mean"] == pytest.approx(np.mean([one.leaf_area_cm2 for one in leaves[:2]]), rel=1e-5)
    assert len(leafkey.shape_map(leaves, skip_flagged=True).rows) == 2


@pytest.mark.filterwarnings("ignore:Leaves with no")
def test_the_command_writes_what_python_gives(study, cli, tmp_path):
    folder, leaves = study
    grouping = {"by": "site", "unit": "tree"}
    files = {name: tmp_path / f"{name}.csv" for name in ("output", "summary", "shape-scores")}
    options = grouping | files | {"px-per-cm": 50, "metadata": folder / "trees.csv", "fourier": 3, "jobs": 1}
    options |= {"traits": "blade_length,margin,fourier_d1", "report": tmp_path / "report.html"}
    result = cli("measure", folder, *(part for name, value in options.items() for part in (f"--{name}", value)))
    assert "no Tree" in result.err
    expected = {
        "output": leafkey.to_dataframe(leaves)[fourier_columns(3)],
        "summary": pandas.DataFrame(leafkey.summarise(leaves, **grouping, traits=options["traits"])),
        "shape-scores": pandas.DataFrame(leafkey.shape_map(leaves, **grouping).rows).filter(like="shape_pc"),
    }
    for name, table in expected.items():
        numbers = table.drop(columns=["site", "part"], errors="ignore").astype(float)
        np.testing.assert_allclose(pandas.read_csv(files[name])[numbers.columns], numbers, atol=1e-6)
    page = (tmp_path / "report.html").read_text()
    assert page.count("Mean outline: ") == 2 and "PC3" in page and "means by Tree" in page


def test_the_scores_rebuild_the_outlines(study):
    leaves = study[1][:-1]
    shapes = leafkey.shape_map(leaves, by="site")
    assert shapes.shares.sum() == pytest.approx(1) and list(shapes.shares) == sorted(shapes.shares, reverse=True)
    scores = [shapes.rows[5][f"shape_pc{number + 1}"] for number in range(len(shapes.shares))]
    outline = landmarks(leaves[5], len(shapes.mean) // 2)
    outline -= outline.mean(axis=0)
    rebuilt = shapes.mean + np.tensordot(scores, shapes.components, 1)
    np.testing.assert_allclose(rebuilt, outline / np.linalg.norm(outline), atol=1e-5)
    assert leafkey.shape_map([]).rows == [] and leafkey.shape_map(leaves[:1]).rows[0]["shape_pc1"] is None


def coefficients(leaf, harmonics):
    return np.array([leaf[name] for name in fourier_columns(harmonics)]).reshape(-1, 4)


def test_fourier_coefficients_are_those_of_ktch():
    (reading,) = leafkey.read(drawn(OAK)[0])
    (leaf,) = leafkey.measure(reading, fourier=12)
    base, apex, outline = (points @ [1, -1j] for points in (reading.base, reading.apex, reading.outline))
    # ktch starts from the last point.
    upright = (np.roll(outline, -1 - np.abs(outline - base).argmin()) - base) * 1j / (apex - base)
    outline = np.column_stack([upright.real, upright.imag])
    theirs = EllipticFourierAnalysis(n_harmonics=12, norm=False).fit_transform([outline / np.sqrt(area(outline))])
    np.testing.assert_allclose(coefficients(leaf, 12), theirs.reshape(4, 13)[:, 1:].T, atol=5e-4)


@pytest.mark.parametrize("widest_at", [0.35, 0.65])
def test_no_leaf_is_flipped_whatever_its_turn_or_size(widest_at):
    form = LeafForm(widest_at=widest_at, petiole=0.3)
    first, *others = (
        coefficients(only_leaf(drawn(form, length, degrees)[0], fourier=5), 5)
        for length, degrees in ((400, 0), (300, 100), (500, 200))
    )
    np.testing.assert_allclose(others, [first] * 2, atol=0.015)
    # The outline starts at the bottom, and goes up the left side.
    assert first[0, 2] < 0 and first[0, 1] < 0


def test_shapes_are_corrected_for_perspective():
    above, askew = (only_leaf(sheet_view(1, tilt).pixels, dots_cm=15, fourier=4) for tilt in (0, 40))
    np.testing.assert_allclose(coefficients(askew, 4), coefficients(above, 4), atol=0.015)
    assert area(landmarks(askew, 100)) == pytest.approx(askew.blade_area_px2, rel=0.01)


def test_wrong_names_and_numbers_are_refused_before_any_work(study, cli, tmp_path):
    for options, cause in (
        (("--summary", tmp_path / "s.csv", "--traits", "leaf_aria"), "leaf_area"),
        (("--summary", tmp_path / "s.csv", "--traits", "sla_cm2_per_g"), "dry_mass_g"),
        (("--summary", tmp_path / "s.csv", "--unit", "tree"), "no column 'tree'"),
        (("--skip-flagged",), "give --summary"),
        (("--fourier", 0), "from 1 to 100"),
    ):
        result = cli("measure", study[0], *options)
        assert result.status == 2 and cause in result.err and not result.out
    with pytest.raises(SettingError, match="whole number"):
        leafkey.measure(study[0], fourier=2.5)
