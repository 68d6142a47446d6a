from dataclasses import replace

import cv2
import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.geometry.outline import norm
from leafkey.naming.descriptors.registry import describe
from leafkey.papers.cerutti.analysis import analysed
from leafkey.papers.cerutti.contour_parts import Part, salient_ends
from leafkey.papers.cerutti.polygon import PolygonModel, fit_polygon
from leafkey.traits.blade_shape import blade_shape
from leafkey.traits.glossary import GLOSSARY
from tests.leaves import ENTIRE, OAK, PALMATE, SERRATE, LeafForm, circle, drawn, only_leaf, upright_at

MARGINS = {
    "entire": ENTIRE,
    "serrate": LeafForm(teeth=14, tooth_height=0.024),
    "fine": LeafForm(teeth=45, tooth_height=0.008),
    "dentate": LeafForm(teeth=9, tooth_form="dentate", tooth_height=0.03),
    "crenate": LeafForm(teeth=12, tooth_form="crenate", tooth_height=0.022),
    "spiny": LeafForm(teeth=6, tooth_form="spiny", tooth_height=0.035),
    "doubly_serrate": LeafForm(teeth=9, tooth_form="doubly_serrate", tooth_height=0.03),
    "palmate": replace(PALMATE, teeth=5, tooth_height=0.014),
}


@pytest.mark.parametrize("name", MARGINS)
@pytest.mark.parametrize(
    ("length", "degrees", "mirrored"), [(800, 0, False), (800, 137, True), (400, 63, False), (1600, 250, False)]
)
def test_teeth_are_counted_exactly_at_any_angle_and_size(name, length, degrees, mirrored):
    picture, truth = drawn(replace(MARGINS[name], bend=0.01), length, degrees)
    leaf = only_leaf(picture[:, ::-1] if mirrored else picture)
    assert leaf["tooth_count"] == len(truth.tooth_tips)
    if leaf["tooth_count"]:
        tips = np.array(leaf["tooth_tips"])
        tips[:, 0] = picture.shape[1] - 1 - tips[:, 0] if mirrored else tips[:, 0]
        assert norm(tips[:, None] - truth.tooth_tips).min(axis=0).max() < 0.02 * length


@pytest.mark.parametrize("name", ["entire", "serrate", "dentate", "crenate", "spiny", "doubly_serrate"])
def test_the_margin_term(name):
    assert only_leaf(drawn(MARGINS[name], 700)[0])["margin"] == name


def test_subsidiary_teeth_and_tooth_height():
    double, single = (only_leaf(drawn(MARGINS[name], 800)[0]) for name in ("doubly_serrate", "dentate"))
    assert (double["primary_tooth_count"], double["subsidiary_tooth_count"]) == (18, 18)
    assert single["subsidiary_tooth_count"] == 0
    assert single["mean_tooth_height_px"] == pytest.approx(0.03 * 800, rel=0.12)


@pytest.mark.parametrize("form", [ENTIRE, SERRATE, PALMATE, OAK, LeafForm(width=0.9, widest_at=0.3, base_angle=250)])
@pytest.mark.parametrize("petiole", [0, 0.3])
def test_base_and_apex_with_or_without_a_petiole(form, petiole):
    for degrees in np.random.default_rng(1).uniform(0, 360, 2):
        picture, truth = drawn(replace(form, petiole=petiole), 400, degrees)
        leaf = only_leaf(picture)
        assert norm(np.array([leaf["base"], leaf["apex"]]) - [truth.base, truth.apex]).max() < 0.03 * 400


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (SERRATE, ("simple", 1, 0, None)),
        (OAK, ("simple", 1, 8, None)),
        (replace(OAK, lobe_depth=0.15), ("simple", 1, 0, None)),
        (replace(PALMATE, palmate_lobes=3), ("palmately_lobed", 3, 0, None)),
        (PALMATE, ("palmately_lobed", 5, 0, None)),
        (replace(PALMATE, palmate_lobes=7), ("palmately_lobed", 7, 0, None)),
        (LeafForm(leaflets=7, width=0.4), ("pinnately_compound", None, None, 7)),
        (LeafForm(leaflets=3, width=0.45, leaflets_radiate=True), ("trifoliate", None, None, 3)),
        (LeafForm(leaflets=5, width=0.35, leaflets_radiate=True), ("palmately_compound", None, None, 5)),
        (
            LeafForm(leaflets=7, width=0.18, base_angle=20, teeth=9, tooth_height=0.04, leaflets_radiate=True),
            ("palmately_compound", None, None, 7),
        ),
        # It tapers, as grass does.
        (LeafForm(width=0.03, petiole=0), ("simple", 1, 0, None)),
    ],
)
def test_leaf_type_lobes_and_leaflets(form, expected):
    leaf = only_leaf(drawn(form)[0])
    assert (
        tuple(leaf[field] for field in ("leaf_type", "lobe_count", "pinnate_lobe_count", "leaflet_count")) == expected
    )
    if expected[1] is None:
        assert leaf["margin"] is leaf["tooth_count"] is leaf["blade_shape"] is None


def test_a_coarse_image_gives_null_and_not_entire():
    leaf = only_leaf(drawn(MARGINS["fine"], 110)[0])
    assert (leaf["margin"], leaf["tooth_count"], leaf["tooth_tips"]) == (None, None, None)
    assert "too_small_for_teeth" in leaf["flags"]
    assert "too coarse" in leaf["description"]


@pytest.mark.parametrize(
    "eaten",
    [
        [circle(466, 450, 35)],
        [circle(466, 450, 35), circle(190, 270, 28)],
        [np.array([[490, 420], [380, 440], [490, 432]])],
    ],
    ids=["bite", "two bites", "tear"],
)
def test_bites_and_tears_are_not_teeth(eaten):
    leaf = only_leaf(paint([upright_at(300, 700, 600)], (900, 600), eaten=eaten))
    assert (leaf["tooth_count"], leaf["pinnate_lobe_count"]) == (0, 0)
    assert "damaged_margin" in leaf["flags"]


FIELD_OF_GROUP = {"Blade shape": "blade_shape", "Base": "base_shape", "Apex": "apex_shape"}


@pytest.mark.parametrize(
    "term", [term for term in GLOSSARY if term.group in FIELD_OF_GROUP], ids=lambda term: term.name
)
def test_each_glossary_drawing_measures_as_its_own_term(term):
    assert only_leaf(drawn(replace(term.example, petiole_width=0.008), 900)[0])[FIELD_OF_GROUP[term.group]] == term.name


@pytest.mark.parametrize("zoom", [3, 4.4])
def test_the_blocks_of_an_enlarged_image_are_not_teeth(zoom):
    def enlarged(form):
        picture = drawn(form, 380)[0]
        crisp = np.where(picture[..., 2:] < 150, np.uint8([62, 112, 48]), np.uint8(250))
        return only_leaf(cv2.resize(crisp, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST))

    assert (enlarged(ENTIRE).tooth_count, enlarged(MARGINS["serrate"]).tooth_count) == (0, 28)


def test_waves_are_not_teeth_or_lobes():
    leaf = only_leaf(drawn(LeafForm(pinnate_lobes=7, lobe_depth=0.04), 700)[0])
    assert (leaf.tooth_count, leaf.pinnate_lobe_count) == (0, 0) and leaf.margin in ("entire", "undulate")


def test_the_manuals_angles_on_an_ellipse():
    around = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    shape = blade_shape(np.column_stack([0.5 - 0.5 * np.cos(around), -0.25 * np.sin(around)]))
    assert (shape.base_angle, shape.apex_angle) == pytest.approx([2 * np.degrees(np.arctan(0.75**0.5))] * 2, abs=0.2)
    assert (shape.term, shape.length_to_width) == ("elliptic", pytest.approx(2, abs=0.01))


def test_the_sentence():
    form = LeafForm(width=0.8, widest_at=0.3, base_angle=260, apex_angle=10, teeth=23, tooth_height=0.016)
    assert only_leaf(drawn(form, 700)[0])["description"] == (
        "Simple, ovate, heart-shaped at the base, drawn out at the tip; margin serrate with 46 teeth."
    )


def test_the_polygon_fit_recovers_a_polygon():
    truth = PolygonModel(0, 1, 0.5, 0.4, 1.9, 1.1, ())
    fitted = fit_polygon(truth.polygons[0], np.empty((0, 2)))
    assert fitted.parameters == pytest.approx(truth.parameters, abs=0.05)


def analysis(picture):
    return analysed(leafkey.read(picture)[0])


def test_the_papers_ends_are_the_salient_points_of_their_sectors():
    structures = analysis(drawn(LeafForm(width=0.8, widest_at=0.3, base_angle=250, apex_angle=25))[0]).structures
    ends = salient_ends(structures.parts, structures.space)
    assert structures.outline[list(ends)] == pytest.approx(np.array([[0, 0], [1, 0]]), abs=0.02)


def test_the_quartile_methods_see_the_chosen_blade_without_its_petiole():
    def features(picture, point=None):
        return np.hstack(list(describe(leafkey.read(picture, point=point)[0], ["quartile"]).values()))

    sheet = paint([upright_at(250, 500, 420, OAK), upright_at(650, 400, 300, replace(ENTIRE, petiole=0.6))], (700, 900))
    assert features(sheet, (650, 280)) == pytest.approx(features(drawn(replace(ENTIRE, petiole=0), 300)[0]), rel=0.04)


def test_contour_parts_of_a_palmate_leaf():
    described = analysis(drawn(PALMATE)[0])
    assert np.degrees([angle for _, angle in described.polygon.pairs]) == pytest.approx([46, 92], abs=5)
    parts = described.structures.parts
    side = [Part.LOBE_TIP, Part.LEFT_MARGIN] * 2
    runs = parts[np.diff(parts, prepend=-1) != 0].tolist()
    assert runs[:7] == [Part.BASE, Part.LEFT_MARGIN, *side, Part.APEX]
    assert runs.count(Part.RIGHT_MARGIN) == 3


def test_the_papers_margin_parameters_tell_saw_teeth_from_even_ones_and_ignore_a_bite():
    serrate, dentate = (analysis(drawn(MARGINS[name])[0]).structures.parameters for name in ("serrate", "dentate"))
    assert len(serrate) == 11
    assert serrate[9] < 0.7
    assert dentate[9] == pytest.approx(1, abs=0.15)
    bitten = analysis(paint([upright_at(300, 700, 600)], (900, 600), eaten=[circle(466, 450, 35)])).structures
    large = (bitten.parts[bitten.space.vertex] == Part.RIGHT_MARGIN) & (bitten.space.scale > 30)
    assert bitten.matched[large].tolist() == [False] * 3


def test_the_signature_ignores_turning_mirroring_and_size():
    def signature(form, length, degrees, step=1):
        return leafkey.read(drawn(replace(form, bend=0.03), length, degrees)[0][:, ::step])[0].leaf.signature

    reference = signature(SERRATE, 700, 0)
    other_leaf = np.abs(signature(MARGINS["crenate"], 700, 0) - reference).mean()
    for changed in (signature(SERRATE, 700, 77), signature(SERRATE, 700, 0, -1), signature(SERRATE, 1200, 0)):
        assert np.abs(changed - reference).mean() < 0.35 * other_leaf


def test_many_fine_teeth_on_a_palmate_leaf_are_kept():
    leaf = only_leaf(drawn(LeafForm(palmate_lobes=5, teeth=12, tooth_height=0.008), 560)[0])
    assert (leaf.tooth_count, leaf.margin in ("serrate", "denticulate")) == (120, True)
