from dataclasses import replace

import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import area, signed_distances, turning
from leafkey.geometry.raster import cover
from leafkey.user_tables import read_table
from tests.leaves import ENTIRE, OAK, PALMATE, SERRATE, LeafForm, circle, drawn, only_leaf, upright_at

SHAPE = (1000, 700)
BITES = {
    "side": circle(520, 450, 90),
    "tip": circle(350, 40, 190),
    "base": circle(220, 600, 90),
}


def bitten(form, bite):
    truth = upright_at(350, 700, 600, form)
    lost = 1 - cover(truth.blades, SHAPE, [bite]).sum() / cover(truth.blades, SHAPE).sum()
    return paint([truth], SHAPE, eaten=[bite]), truth, lost


@pytest.mark.parametrize("form", [ENTIRE, SERRATE])
@pytest.mark.parametrize("name", BITES)
def test_what_was_eaten_is_restored(form, name):
    picture, truth, lost = bitten(form, BITES[name])
    leaf = only_leaf(picture, px_per_cm=50)
    assert leaf.share_eaten == pytest.approx(lost, abs=0.025)
    assert leaf.restored_area_cm2 == pytest.approx(area(truth.blades[0]) / 2500, rel=0.03)
    assert leaf.eaten_area_cm2 == pytest.approx(leaf.restored_area_cm2 - leaf.blade_area_cm2, abs=0.01)
    assert area(np.array(leaf.restored_outline)) == pytest.approx(leaf.restored_area_px2, rel=0.002)


@pytest.mark.parametrize("form", [ENTIRE, SERRATE, OAK, PALMATE, LeafForm(width=0.9, widest_at=0.3, base_angle=280)])
def test_sinuses_are_not_bites(form):
    assert only_leaf(drawn(form)[0]).share_eaten == 0


def test_a_person_can_redraw_the_restored_edge(save, tmp_path):
    picture, truth, lost = bitten(ENTIRE, BITES["tip"])
    (reading,) = leafkey.read(path := save(picture))
    leafkey.save_corrections(reading.correct(restored_outline=truth.blades[0]), tmp_path / "fixes.csv")
    leaf = only_leaf(path, corrections=tmp_path / "fixes.csv")
    assert (leaf.corrected, leaf.share_eaten) == (["restored_outline"], pytest.approx(lost, abs=0.003))
    assert leafkey.measure(reading.correct(restored_outline=reading.outline))[0].share_eaten < 1e-3
    with pytest.raises(CorrectionError, match="whole blade"):
        reading.correct(restored_outline=BITES["tip"])


@pytest.mark.parametrize(
    "form",
    [
        LeafForm(leaflets=7, width=0.4),
        LeafForm(leaflets=5, width=0.24, widest_at=0.55, base_angle=25, leaflets_radiate=True, teeth=10),
    ],
    ids=["pinnate", "palmate"],
)
def test_each_leaflet_gets_a_row(form):
    picture, truth = drawn(form, 1100, 70)
    whole, *leaflets = leafkey.measure(picture, leaflets=True)
    assert (whole.leaflet, whole.leaflet_count) == (None, form.leaflets)
    assert [(one.leaf, one.leaflet) for one in leaflets] == [(1, number + 1) for number in range(form.leaflets)]
    areas = sorted(one.blade_area_px2 for one in leaflets)
    assert areas == pytest.approx(sorted(map(area, truth.blades)), rel=0.02)
    assert {(one.leaf_type, one.tooth_count) for one in leaflets} == {("simple", 2 * form.teeth)}
    assert len(leafkey.measure(picture)) == 1


def test_a_long_shallow_bite_is_seen():
    picture, _, lost = bitten(ENTIRE, circle(1030, 440, 560))
    assert only_leaf(picture).share_eaten == pytest.approx(lost, abs=0.025)


def test_a_bent_leaf_is_mirrored_across_its_midvein():
    (reading,) = leafkey.read(drawn(LeafForm(width=0.3, bend=0.05), 700)[0])
    leaf = reading.leaf
    assert np.abs(signed_distances(leaf.blade, leaf.mirrored(leaf.blade[::20]))).max() < 0.025 * leaf.size


def test_an_eaten_end_is_not_taken_for_a_notch():
    assert only_leaf(bitten(ENTIRE, BITES["tip"])[0]).apex_shape != "emarginate"
    assert only_leaf(bitten(ENTIRE, circle(350, 860, 260))[0]).base_shape != "cordate"


@pytest.mark.parametrize("form", [ENTIRE, OAK, PALMATE])
@pytest.mark.parametrize("corners", [[(0, 0), (75, 20), (60, 130), (5, 110)], [(0, 0), (45, 10), (20, 170)]])
def test_a_large_hole_is_eaten(form, corners):
    truth, hole = upright_at(350, 700, 500, form), np.array(corners, float) + np.array([315, 440])
    leaf = only_leaf(paint([truth], SHAPE, eaten=[hole]))
    assert leaf.share_eaten == pytest.approx(area(hole) / area(truth.blades[0]), abs=0.003)


def test_the_gaps_between_leaflets_that_overlap_are_not_eaten():
    leaf = only_leaf(drawn(LeafForm(leaflets=7, width=0.55, widest_at=0.6, base_angle=30, leaflets_radiate=True))[0])
    assert leaf.hole_area_px2 > 0.005 * leaf.blade_area_px2
    assert leaf.eaten_area_px2 < leaf.hole_area_px2 / 2


@pytest.mark.parametrize("leaflets", [7, 11])
def test_on_a_pinnate_leaf_a_hole_in_a_leaflet_is_eaten_and_gaps_along_the_rachis_are_not(leaflets):
    truth = upright_at(450, 900, 500, LeafForm(leaflets=leaflets, widest_at=0.55, base_angle=60))
    # Enlarged from their bases, neighbouring leaflets overlap.
    truth = replace(truth, blades=tuple(one[0] + 2 * (one - one[0]) for one in truth.blades))
    sound = only_leaf(paint([truth], (1100, 900)))
    assert sound.hole_area_px2 > 0.01 * sound.blade_area_px2 and sound.share_eaten < 0.005
    hole = circle(*truth.blades[1].mean(axis=0), 18)
    holed = only_leaf(paint([truth], (1100, 900), eaten=[hole]))
    assert holed.eaten_area_px2 - sound.eaten_area_px2 == pytest.approx(area(hole), rel=0.1)


def test_a_slit_between_leaflets_is_not_a_bite(data):
    assert leafkey.measure(data / "field-sheets/hickory.jpg")[0].share_eaten < 0.02


def test_the_share_eaten_agrees_with_leafbyte(data):
    misses = []
    for row in read_table(data / "four-dots/areas.csv", ["file"]):
        share = only_leaf(data / "four-dots" / row["file"], dots_cm=17).share_eaten
        misses.append(np.nan if share is None else share - row.number("eaten_area_cm2") / row.number("total_area_cm2"))
    assert np.mean(np.abs(misses) < 0.03) >= 0.85


@pytest.mark.parametrize("stub", [0.015, 0.025, 0.035, 0.05])
@pytest.mark.parametrize("degrees", [0, 100])
def test_a_stub_of_petiole_leaves_the_base_wedge_shaped(stub, degrees):
    form = LeafForm(width=0.42, widest_at=0.5, base_angle=65, petiole=stub, petiole_width=0.03)
    leaf = only_leaf(drawn(form, 420, degrees)[0])
    assert leaf.base_shape in ("cuneate", "attenuate")
    assert leaf.base_angle_deg == pytest.approx(62, abs=10)


def test_real_stubs_leave_the_base_wedge_shaped(data):
    leaves = leafkey.measure(data / "field-sheets/blueberry-stubs.jpg")
    assert [leaf.base_shape for leaf in leaves] == ["cuneate"] * 15
    assert all(45 < leaf.base_angle_deg < 80 for leaf in leaves)


def test_cutting_off_teeth_never_adds_area():
    """Tips that a person puts on a concave margin stand below the line between their sinuses."""
    (reading,) = leafkey.read(drawn(OAK, 700)[0])
    in_sinuses = reading.outline[turning(reading.outline, 30) < -0.3][::25]
    leaf = only_leaf(reading.correct(tooth_tips=in_sinuses))
    assert leaf.tooth_count > 4
    assert leaf.internal_raw_area_px2 <= leaf.raw_area_px2
