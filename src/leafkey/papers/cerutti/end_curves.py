"""Bezier models of the base and the apex, after Cerutti et al.: one cubic curve for each side of each."""

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import norm, resample_path, to_frame, two_sides

# Each curve follows the margin this far from its end, as a share of the midvein.
_REACH = 0.28
_T = np.linspace(0, 1, 24)[:, None]
_INNER_WEIGHTS = np.linalg.pinv(np.hstack([3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T)]))


def end_curves(outline: Points, apex: int) -> Floats:
    """Control points, indexed by (base or apex, side, point, xy), with each end at (0, 0) facing along +x."""
    left, right = two_sides(to_frame(outline, outline[0], outline[apex]), int(np.clip(apex, 2, len(outline) - 2)))
    from_base = [left * [1, -1], right]
    from_apex = [side[::-1] * [-1, 1] + [1, 0] for side in from_base]
    return np.array([[_fit(path) for path in paths] for paths in (from_base, from_apex)])


def end_parameters(curves: Floats) -> Floats:
    """The paper's B/A: each end's control points averaged over its sides, and how much the sides differ."""
    controls = curves[:, :, 1:]
    unevenness = norm(controls[:, 0] - controls[:, 1]).mean(axis=1)
    return np.concatenate([controls.mean(axis=1).ravel(), unevenness])


def _fit(path: Points) -> Points:
    end = int(np.searchsorted(np.maximum.accumulate(norm(path)), _REACH))
    points = resample_path(path[: max(end, 2)], len(_T))
    return np.vstack([np.zeros(2), _INNER_WEIGHTS @ (points - _T**3 * points[-1]), points[-1]])
