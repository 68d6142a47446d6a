"""The polygonal leaf model, after Cerutti et al.: one symmetric polygon, repeated for each pair of lobes."""

from dataclasses import dataclass

import numpy as np
import scipy

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import resample

MAX_PAIRS = 3
# The shoulders lie where the edges from the base and the apex reach this share of the full width.
_SHOULDER = 0.7
_POINTS = 96
_STEPS, _NUDGE = 15, 1e-4


@dataclass(frozen=True)
class PolygonModel:
    """In the leaf's frame, with angles in radians."""

    base: float
    apex: float
    width: float
    widest_at: float
    base_angle: float
    apex_angle: float
    pairs: tuple[tuple[float, float], ...]
    """Length, relative to the middle lobe, and angle from it, for each pair of lobes."""

    @property
    def lobe_count(self) -> int:
        return 1 + 2 * len(self.pairs)

    @property
    def parameters(self) -> Floats:
        """The paper's MP, with zeros for absent lobes."""
        pairs = np.zeros((MAX_PAIRS, 2))
        pairs[: len(self.pairs)] = np.reshape(self.pairs, (-1, 2))[:MAX_PAIRS]
        return np.array(
            [np.log(self.width), self.widest_at, self.base_angle, self.apex_angle, self.base, self.apex, *pairs.ravel()]
        )

    @property
    def polygons(self) -> list[Points]:
        """The middle lobe, then the others. Vertex 4 of each is its tip."""
        half = _half_polygon(np.array([[self.width, self.widest_at, self.base_angle, self.apex_angle]]))[0]
        whole = np.concatenate([half, np.conj(half[-2:0:-1])]) * (self.apex - self.base)
        turns = [1, *(length * np.exp(1j * side * angle) for length, angle in self.pairs for side in (-1, 1))]
        return [np.column_stack([(whole * turn).real + self.base, (whole * turn).imag]) for turn in turns]


def fit_polygon(framed: Points, lobe_tips: Points) -> PolygonModel:
    """Fit the model to a blade by least squares, starting from one tip for each pair of lobes."""
    points = resample(framed, _POINTS)
    folded = points[:, 0] + 1j * np.abs(points[:, 1])
    tips = lobe_tips[:, 0] + 1j * np.abs(lobe_tips[:, 1])
    tips = tips[np.argsort(np.angle(tips))]
    width = 0.45 if len(tips) else max(2 * folded.imag.max(), 0.01)
    widest_at = 0.55 if len(tips) else float(np.clip(folded.real[folded.imag.argmax()], 0.25, 0.75))
    angles = [2 * np.arctan(width / reach) for reach in (widest_at, 1 - widest_at)]
    start = np.array([0, 1, width, widest_at, *angles, *np.column_stack([np.abs(tips), np.angle(tips)]).ravel()])
    low = np.array([-0.15, 0.8, 0.005, 0.1, 0.02, 0.02, *[0.15, 0.15] * len(tips)])
    high = np.array([0.15, 1.25, 3, 0.9, 4.6, 3.3, *[1.6, 3] * len(tips)])
    # A weak pull toward the start settles what the outline leaves open, such as the base angle of a hidden lobe.
    pull = 0.03 * np.array([30, 30, 1, 1, 0.3, 0.3, *[8, 8] * len(tips)]) * min(1, 2 * width)

    def residuals(batch: Floats) -> Floats:
        return np.hstack([_distances(batch, folded), (batch - start) * pull])

    def slopes(at: Floats) -> Floats:
        probes = residuals(np.vstack([at, at + _NUDGE * np.eye(len(at))]))
        return np.asarray((probes[1:] - probes[0]).T / _NUDGE)

    best = scipy.optimize.least_squares(
        lambda at: residuals(at[None])[0], start.clip(low, high), slopes, (low, high), ftol=1e-3, max_nfev=_STEPS
    ).x
    base, apex, width, widest_at, base_angle, apex_angle = best[:6].tolist()
    return PolygonModel(
        base, apex, width, widest_at, base_angle, apex_angle, tuple(map(tuple, best[6:].reshape(-1, 2).tolist()))
    )


def _half_polygon(shapes: Floats) -> Floats:
    """Base, lower shoulder, widest point, upper shoulder and apex as complex numbers, for each row."""
    width, widest_at, base_angle, apex_angle = shapes.T
    shoulder = _SHOULDER * width / 2
    lower = np.minimum(shoulder / np.tan(base_angle / 2), 0.9 * widest_at)
    upper = np.minimum(shoulder / np.tan(apex_angle / 2), 0.9 * (1 - widest_at))
    zero = np.zeros(len(shapes))
    return np.column_stack([zero, lower + 1j * shoulder, widest_at + 0.5j * width, 1 - upper + 1j * shoulder, zero + 1])


def _distances(batch: Floats, folded: Floats) -> Floats:
    """Signed distance from each point to each candidate model, the union of its lobes."""
    half = _half_polygon(batch[:, 2:6])[:, None, :, None]
    length = (batch[:, 1] - batch[:, 0])[:, None]
    lobes = length * np.hstack([np.ones_like(length), batch[:, 6::2] * np.exp(1j * batch[:, 7::2])])
    local = (folded - batch[:, :1])[:, None, :] / lobes[:, :, None]
    local = (local.real + 1j * np.abs(local.imag))[:, :, None, :]
    edges = np.diff(half, axis=2)
    outside = ((local - half[:, :, :-1]) * np.conj(edges / np.abs(edges))).imag.max(axis=2)
    return np.asarray((outside * np.abs(lobes)[:, :, None]).min(axis=1))
