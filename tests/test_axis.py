import cv2
import numpy as np
import pytest

from leafkey.geometry.outline import clockwise, nearest, norm, resample
from leafkey.geometry.raster import cover
from leafkey.imaging.view import View
from leafkey.reading.petiole import stalk_from
from tests.leaves import LeafForm, circle, drawn, only_leaf


def veined_oval(degrees):
    """A blade whose two ends are alike, so that only its veins tell them apart; and its base and apex."""
    turn = np.radians(degrees)
    axes = 200 * np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])

    def placed(points):
        return np.array(points) @ axes + 250

    along = np.linspace(-1, 1, 200)
    side = np.column_stack([along, 0.55 * (1 - along**2) ** 0.8])
    green = np.full((500, 500, 3), (60, 110, 50), np.uint8)
    veins = [([(x, 0), (x + 0.25, 0)], 6 - n // 2) for n, x in enumerate(np.arange(-1, 1, 0.25))]
    veins += [([(x, 0), (x + 0.55, y)], 2) for x in np.arange(-0.9, 0.7, 0.22) for y in (-0.55, 0.55)]
    for ends, width in veins:
        cv2.line(green, *placed(ends).astype(int).tolist(), (95, 150, 75), width, cv2.LINE_AA)
    inside = cover([placed(np.vstack([side, -side]))], (500, 500))[..., None]
    return (245 + inside * (green - 245.0)).astype(np.uint8), placed([(-1, 0), (1, 0)])


@pytest.mark.parametrize("degrees", [0, 50, 115, 180, 230, 295])
def test_veins_show_the_base_where_the_outline_cannot(degrees):
    picture, truth = veined_oval(degrees)
    leaf = only_leaf(picture)
    assert norm(np.array([leaf["base"], leaf["apex"]]) - truth).max() < 15


@pytest.mark.parametrize(("width", "petiole"), [(0.35, 0.04), (0.35, 0.08), (0.55, 0.04), (0.55, 0.08)])
def test_a_stub_on_a_spoon_shaped_silhouette_is_not_a_drawn_out_tip(width, petiole):
    picture, truth = drawn(
        LeafForm(width=width, widest_at=0.6, base_angle=25, apex_angle=110, petiole=petiole), 500, 40
    )
    silhouette = np.where(picture[..., 2:] < 150, 255, 0).astype(np.uint8).repeat(3, axis=2)
    assert norm(only_leaf(silhouette)["base"] - truth.base) < 40


def blade_with(half_widths):
    """A round blade, 200 across, with a projection 120 long that leaves it at (100, 0)."""
    side = np.column_stack([np.linspace(100, 220, len(half_widths)), half_widths])
    return resample(clockwise(np.vstack([side[::-1], circle(0, 0, 100)[2:-1], side * [1, -1]])), 768)


def test_a_beaded_stalk_is_cut_at_its_foot_and_a_tapering_base_is_not():
    beaded, tapering = blade_with([2, 4] * 10), blade_with(np.linspace(6, 0.1, 20))
    assert stalk_from(beaded, nearest(beaded, np.array([101, 2])), 200).length == pytest.approx(120, abs=4)
    assert stalk_from(tapering, nearest(tapering, np.array([101, 6])), 200) is None


@pytest.mark.parametrize("zoom", [0.07, 0.5, 2])
def test_warping_puts_a_spot_where_the_map_says(zoom):
    image, spot = np.zeros((1500, 2000, 3), np.uint8), np.array([1203, 411])
    cv2.circle(image, spot.tolist(), round(6 / zoom), (255, 255, 255), -1)
    transform = cv2.getRotationMatrix2D((0, 0), 33, zoom)
    transform[:, 2] = [40, 70] - transform[:, :2] @ spot
    moments = cv2.moments(View(image).warped(transform, 112)[..., 0])
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx([40, 70], abs=0.1)
