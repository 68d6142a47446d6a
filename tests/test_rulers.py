import cv2
import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import ScaleError
from leafkey.geometry.raster import turned
from leafkey.imaging.photo import read_photo
from leafkey.imaging.ruler import scale_from_ruler
from leafkey.output import overlay
from tests.leaves import only_leaf, upright_at

PX_PER_CM = 62
# Parts of a unit; the unit in cm; and, for each multiple, the ticks' length in cm.
MILLIMETRES = 10, 1, {1: 0.25, 5: 0.38, 10: 0.5}
HALF_MILLIMETRES = 20, 1, {1: 0.15, 2: 0.27, 10: 0.4, 20: 0.55}
SIXTEENTHS = 16, 2.54, {1: 0.2, 2: 0.32, 4: 0.45, 8: 0.58, 16: 0.75}
EIGHTHS = 8, 2.54, {1: 0.25, 2: 0.4, 4: 0.55, 8: 0.75}


def sheet():
    return paint([upright_at(500, 560, 420)], (900, 1100))


def with_ruler(kind, picture=None, ground=(215, 200, 160), ink=(25, 25, 25)):
    parts, unit_cm, lengths = kind
    picture = sheet() if picture is None else picture
    fine = np.full((4 * 130, 4 * 1000, 3), ground, np.uint8)
    for number in range(int(15.5 / unit_cm * parts)):
        x = round(4 * (15 + number * unit_cm / parts * PX_PER_CM))
        length = max(cm for every, cm in lengths.items() if number % every == 0)
        cv2.line(fine, (x, 0), (x, round(4 * length * PX_PER_CM)), ink, 4)
        if number % parts == 0:
            cv2.putText(fine, str(number // parts), (x - 30, 340), cv2.FONT_HERSHEY_SIMPLEX, 3.2, ink, 6)
    picture[730:860, 50:1050] = cv2.resize(fine, (1000, 130), interpolation=cv2.INTER_AREA)
    return picture


@pytest.mark.parametrize("kind", [MILLIMETRES, HALF_MILLIMETRES, SIXTEENTHS, EIGHTHS])
@pytest.mark.parametrize(("degrees", "mirror"), [(0, 1), (37, -1), (250, 1)])
def test_a_ruler_of_either_unit_at_any_angle(kind, degrees, mirror):
    picture = turned(with_ruler(kind), degrees)[:, ::mirror].copy()
    assert scale_from_ruler(picture).px_per_cm == pytest.approx(PX_PER_CM, rel=0.01)


@pytest.mark.parametrize("zoom", [1, 2.6])
def test_a_ruler_with_both_units_seen_askew_agrees_with_itself(zoom):
    picture = with_ruler(MILLIMETRES)
    picture[815:860] = with_ruler(SIXTEENTHS)[730:775][::-1]
    picture[725:865, 520:580] = (40, 90, 30)
    corners = np.float32([[0, 0], [1100, 0], [1100, 900], [0, 900]])
    tilt = cv2.getPerspectiveTransform(corners, zoom * np.float32([[0, 0], [1100, 25], [1100, 875], [0, 900]]))
    askew = cv2.warpPerspective(picture, tilt, (round(1100 * zoom), round(900 * zoom)), borderMode=cv2.BORDER_REPLICATE)
    assert scale_from_ruler(askew).px_per_cm == pytest.approx(zoom * PX_PER_CM, rel=0.03)


def test_two_rulers_at_different_distances_disagree():
    picture = with_ruler(MILLIMETRES)
    picture[20:124, 50:850] = cv2.resize(picture[730:860, 50:1050], (800, 104), interpolation=cv2.INTER_AREA)
    assert "disagree" in scale_from_ruler(picture).note


def test_light_ticks_on_a_dark_ruler():
    picture = with_ruler(MILLIMETRES, ground=(20, 20, 25), ink=(235, 235, 235))
    assert scale_from_ruler(picture).px_per_cm == pytest.approx(PX_PER_CM, rel=0.005)


@pytest.mark.parametrize("kind", [(2, 1, {1: 0.3, 2: 0.5}), (10, 1, {1: 0.3}), (10, 2.54, {1: 0.2, 5: 0.35, 10: 0.5})])
def test_ticks_that_do_not_show_their_unit_give_no_scale(kind):
    leaf = only_leaf(with_ruler(kind), ruler=True)
    assert leaf.px_per_cm is leaf.leaf_area_cm2 is None
    assert "ruler" in leaf.scale_note


def test_a_ruler_is_used_only_when_asked_for_and_is_drawn():
    picture = with_ruler(MILLIMETRES)
    assert only_leaf(picture).px_per_cm is None
    leaf, readings = only_leaf(picture, ruler=True), leafkey.read(picture, ruler=True)
    assert (leaf.scale_source, leaf.blade_length_cm) == ("ruler", pytest.approx(420 / PX_PER_CM, rel=0.015))
    shown = overlay.overlay(read_photo(picture), readings[0].page, readings, 1100)
    assert (np.abs(shown[730:750, 100:1000].astype(int) - overlay.SCALE).max(axis=-1) < 40).any(axis=0).sum() > 100


@pytest.mark.parametrize("is_disc", [True, False])
def test_a_reference_disc_or_square(is_disc):
    picture = sheet()
    if is_disc:
        cv2.circle(picture, (900, 200), 70, (200, 30, 40), -1)
    else:
        picture[140:264, 840:964] = (30, 60, 190)
    pixels = (np.abs(picture[:400, 800:].astype(int) - picture[0, 0]).max(axis=2) > 50).sum()
    leaf = only_leaf(picture, reference_cm2=4)
    assert (leaf.scale_source, leaf.px_per_cm) == ("reference", pytest.approx((pixels / 4) ** 0.5, rel=0.005))


def test_no_reference_or_two_give_no_scale():
    picture = sheet()
    assert "No disc or square" in only_leaf(picture, reference_cm2=4).scale_note
    cv2.circle(picture, (900, 200), 70, (200, 30, 40), -1)
    cv2.circle(picture, (150, 700), 40, (200, 30, 40), -1)
    leaf = only_leaf(picture, reference_cm2=4)
    assert leaf.px_per_cm is None and "different sizes" in leaf.scale_note


def test_only_one_scale():
    with pytest.raises(ScaleError, match="one scale only"):
        leafkey.measure(sheet(), ruler=True, dpi=300)


def test_real_rulers_and_graph_paper(data):
    truths = {"grapevine/L0180A.JPG": 57.2, "hard/red-disc-and-ruler.jpg": 74, "hard/graph-paper-1.jpg": 150 / 2.54}
    for name, truth in truths.items():
        assert scale_from_ruler(read_photo(data / name).pixels).px_per_cm == pytest.approx(truth, rel=0.02)
    both_units = cv2.resize(read_photo(data / "field-sheets/clipboard-4.jpg").pixels, None, fx=2, fy=2)
    assert scale_from_ruler(both_units).px_per_cm == pytest.approx(108, rel=0.02)
    coarse = cv2.resize(read_photo(data / "hard/graph-paper-1.jpg").pixels, None, fx=0.35, fy=0.35, interpolation=3)
    assert scale_from_ruler(coarse).px_per_cm is None
