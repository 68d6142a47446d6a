import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from leafkey.geometry.gaps import gap_between, spanning_trees
from leafkey.geometry.notches import distinct_notches, nested_concavities, peaks
from leafkey.geometry.outline import (
    area,
    feret_diameters,
    from_frame,
    perimeter,
    resample,
    resample_path,
    smooth,
    to_frame,
)
from leafkey.geometry.raster import cover, largest_region, trace
from leafkey.papers.cerutti.scale_space import VERTICES, scale_space
from leafkey.papers.hamid import align, align_major_axis, binarise, hu_moments, quartile_ratios
from tests.leaves import LeafForm, circle, drawn

RECTANGLE = np.array([[0, 0], [4, 0], [4, 3], [0, 3]], float)


def test_peaks_stand_out_on_both_sides():
    assert peaks(np.array([5, 0, 3, 2.5, 4, 1, 1.5, 0, 2, 0.5, 6]), 1) == [4, 8]


def test_sizes_of_a_rectangle():
    assert (area(RECTANGLE), perimeter(RECTANGLE)) == (12, 14)
    assert feret_diameters(RECTANGLE) == pytest.approx((5, 3))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(-100, 100), st.floats(1, 100))
def test_frames_invert(x, y):
    origin, target = np.array([3.0, -2.0]), np.array([x, y])
    assert from_frame(to_frame(RECTANGLE, origin, target), origin, target) == pytest.approx(RECTANGLE, abs=1e-9)


@pytest.mark.parametrize(("closed", "mode"), [(True, "wrap"), (False, "nearest")])
@pytest.mark.parametrize("sigma", [0.1, 1, 30])
def test_smoothing_is_scipys(closed, mode, sigma):
    points = np.random.default_rng(0).normal(size=(50, 2))
    assert smooth(points, sigma, closed) == pytest.approx(gaussian_filter1d(points, sigma, axis=0, mode=mode))


@pytest.mark.parametrize("seed", range(10))
def test_tracing_crosses_every_edge_between_inside_and_outside_once(seed):
    inside = np.pad(np.random.default_rng(seed).random((12, 12)) > 0.45, 1)
    inside = largest_region(inside)
    across, down = (np.argwhere(np.diff(inside, axis=axis))[:, ::-1] for axis in (1, 0))
    expected = np.vstack([across + np.array([0.5, 0]), down + np.array([0, 0.5])])
    assert sorted(np.vstack(trace(inside.astype(float))).round(2).tolist()) == sorted(expected.tolist())


def test_a_traced_disc_has_its_true_area_and_centre():
    disc = circle(30.3, 28.6, 20)
    (outline,) = trace(cover([disc], (60, 60), fineness=16))
    assert area(outline) == pytest.approx(area(disc), rel=0.005)
    assert resample(outline, 400).mean(axis=0) == pytest.approx([30.3, 28.6], abs=0.05)


def test_notches_within_a_notch_are_found_and_shallow_ones_are_not():
    corners = np.array([[0, 0], [10, -20], [20, -5], [25, -12], [30, -6], [40, -20], [44, -19.5], [48, -20], [60, 0]])
    path = resample_path(corners, 1000)
    assert [round(path[notch.index, 0]) for notch in distinct_notches(path, nested_concavities(path, 2), 2)] == [20, 30]


def test_each_wave_makes_one_convex_and_one_concave_chain_and_longer_waves_last_longer():
    def terminals(waves):
        angles = np.linspace(0, 2 * np.pi, 6000, endpoint=False)
        radius = 1 + 0.9 / waves * np.cos(waves * angles)
        return scale_space(resample(np.column_stack([radius * np.cos(angles), radius * np.sin(angles)]), VERTICES))

    few, many = terminals(14), terminals(40)
    assert [((space.mean_curvature > 0).sum(), (space.mean_curvature < 0).sum()) for space in (few, many)] == [
        (14, 14),
        (40, 40),
    ]
    assert few.scale.min() > many.scale.max()


def test_quartile_ratios_of_a_staircase():
    mask = np.zeros((40, 80), bool)
    for step in range(4):
        mask[10 * step :, 20 * step : 20 * step + 20] = True
    ratios = quartile_ratios(mask)
    assert ratios[:3] == pytest.approx([1 / 2, 2 / 3, 3 / 4])
    assert ratios[3:6] == pytest.approx([56 / 96, 96 / 136, 136 / 176])
    assert ratios[6:9] == pytest.approx([4 / 3, 3 / 2, 2])


def test_first_hu_moment_of_a_disc():
    assert 10 ** hu_moments(cover([circle(60, 60, 50)], (120, 120)) > 0.5)[0] == pytest.approx(
        1 / (2 * np.pi), rel=1e-3
    )


@pytest.mark.parametrize("degrees", [0, 45, 135, 200, 300])
def test_alignment_puts_the_base_of_an_ovate_leaf_on_the_left(degrees):
    picture, _ = drawn(LeafForm(widest_at=0.3, petiole=0), 200, degrees)
    # Drawn `degrees` clockwise of upright, the apex points right after that much anticlockwise, less a quarter.
    assert (align(binarise(picture)).degrees - (degrees - 90) + 180) % 360 == pytest.approx(180, abs=1)


def test_a_leaf_wider_than_long_needs_the_quarter_turn():
    mask = binarise(drawn(LeafForm(width=1.1, widest_at=0.3, base_angle=180, petiole=0), 200, 0)[0])
    assert align_major_axis(mask).degrees % 180 in (pytest.approx(0, abs=2), pytest.approx(180, abs=2))
    assert align(mask).degrees == pytest.approx(270, abs=2)


def test_the_narrowest_gaps_join_each_group_without_a_loop():
    square = np.array([[0, 0], [10, 0], [10, 10], [0, 10]], float)
    outlines = [square + corner for corner in ([0, 0], [12, 0], [0, 13], [100, 0], [114, 0], [200, 0])]
    gaps = [gap for one in range(6) for other in range(one) if (gap := gap_between(outlines, one, other, 5))]
    trees = spanning_trees(sorted(gaps, key=lambda gap: gap.width))
    assert len(gaps) == 4 and [[gap.width for gap in tree] for tree in trees] == [[2, 3], [4]]
