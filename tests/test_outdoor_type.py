"""Outdoors, the type is the whole leaf's or null, and no term is given that the outline cannot support."""

import io
from dataclasses import replace

import numpy as np
import pytest

import leafkey
from leafkey.cli.text import measurement_writer
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.whole_leaf_type import whole_leaf_type
from leafkey.terms import Flag, LeafType, MethodName
from leafkey.training.model_file import built_in_model
from leafkey.traits.measurement import Measurement
from leafkey.traits.outdoors import WholeLeaf
from tests.leaves import PALMATE, SERRATE, drawn

SIMPLE, TRIFOLIATE = WholeLeaf(LeafType.SIMPLE), WholeLeaf(LeafType.TRIFOLIATE, is_compound=True)
LEAFLET = "one leaflet of a compound leaf"


def outdoors(reading, *flags):
    return replace(reading, leaf=replace(reading.leaf, flags=(Flag.NATURAL_BACKGROUND, *flags)))


@pytest.fixture(scope="module")
def on_paper():
    return leafkey.read(drawn(SERRATE)[0])[0]


@pytest.fixture(scope="module")
def blade(on_paper):
    return outdoors(on_paper)


def test_the_whole_view_changes_nothing_on_paper(on_paper):
    assert Measurement.of(on_paper, whole_leaf=TRIFOLIATE) == Measurement.of(on_paper)


def test_measure_gives_sizes_and_no_type(on_paper, blade):
    leaf, plain = leafkey.measure(blade)[0], Measurement.of(on_paper)
    assert leaf.leaf_type is leaf.lobe_count is None and "a whole leaf or one leaflet" in leaf.description
    assert (leaf.leaf_area_px2, leaf.blade_shape) == (plain.leaf_area_px2, plain.blade_shape)
    assert list(leaf.record) == list(plain.record)
    measurement_writer(text := io.StringIO())(leaf)
    assert leaf.description in text.getvalue()


def test_a_simple_leaf_gets_its_shape_and_nothing_of_its_edge(blade):
    leaf = Measurement.of(blade, whole_leaf=SIMPLE)
    assert leaf.description == f"Simple, {leaf.blade_shape}." and leaf.lobe_count == 1
    edge = "margin", "margin_type", "margin_runner_up", "tooth_count", "teeth_per_px", "tooth_tips", "teeth"
    assert {leaf[name] for name in (*edge, "base_shape", "apex_shape")} == {None}


@pytest.mark.parametrize("whole", [TRIFOLIATE, WholeLeaf(is_compound=True)])
def test_a_leaflet_is_not_described_as_the_leaf(blade, whole):
    leaf = Measurement.of(blade, whole_leaf=whole)
    assert leaf.leaf_type is whole.leaf_type and LEAFLET in leaf.description
    assert {leaf[name] for name in ("leaflet_count", "lobe_count", "blade_shape", "petiole_length_px")} == {None}


def test_an_outline_that_may_be_anything_is_not_described(on_paper):
    hidden = outdoors(on_paper, Flag.OVERLAPPED)
    assert Measurement.of(hidden, whole_leaf=TRIFOLIATE).description.startswith("Compound, trifoliate; the outline")
    assert Measurement.of(hidden).description is None


def test_lobes_are_counted_only_if_the_view_agrees():
    reading = outdoors(leafkey.read(drawn(PALMATE)[0])[0])
    lobed = Measurement.of(reading, whole_leaf=WholeLeaf(LeafType.PALMATELY_LOBED))
    assert lobed.description == "Palmately lobed with 5 lobes." and lobed.lobe_tips
    compound = Measurement.of(reading, whole_leaf=WholeLeaf(LeafType.PALMATELY_COMPOUND, is_compound=True))
    assert (compound.description, compound.lobe_count, compound.lobe_tips) == ("Palmately compound.", None, [])


def test_corrections_win(blade):
    corrected = blade.correct(leaf_type="simple", margin="crenate", tooth_tips=blade.tooth_tips[:9])
    leaf = Measurement.of(corrected, whole_leaf=TRIFOLIATE)
    assert (leaf.leaf_type, leaf.margin, leaf.margin_type, leaf.tooth_count) == ("simple", "crenate", "toothed", 9)
    assert leaf.description.endswith("; margin crenate with 9 teeth.") and len(leaf.tooth_tips) == 9
    leaf = Measurement.of(blade.correct(leaf_type="pinnately_compound"), whole_leaf=SIMPLE)
    assert leaf.leaf_type == "pinnately_compound" and LEAFLET in leaf.description


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ({"Toxicodendron radicans": 0.5, "Ptelea trifoliata": 0.4, "Fagus sylvatica": 0.1}, TRIFOLIATE),
        ({"Toxicodendron radicans": 0.5, "Fraxinus excelsior": 0.5}, WholeLeaf(is_compound=True)),
        ({"Toxicodendron radicans": 0.4, "Fagus sylvatica": 0.6}, WholeLeaf()),
    ],
)
def test_the_type_is_that_of_the_likely_species(shares, expected):
    model, vectors = built_in_model(MethodName.FUSED), {WHOLE_VIEW: np.zeros(1)}
    probabilities = np.array([shares.get(name, 0) for name in model.species])
    assert whole_leaf_type(model, vectors, probabilities) == expected
    assert whole_leaf_type(model, {}, probabilities) == WholeLeaf()
    assert whole_leaf_type(replace(model, is_general=False), vectors, probabilities) == WholeLeaf()
