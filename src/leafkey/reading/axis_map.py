"""Where a small convolutional network, which sees the veins as well as the outline, puts the base and the apex."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import project, resample
from leafkey.geometry.raster import cover, erode, fine_marks
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.segmentation.silhouette import Silhouette

NETWORK = Network("axis")
SIDE_PX = 112
CELL_PX = 4
_FILL = 0.9
# Marks fainter than this, as a difference of log lightness, are mostly noise.
_FAINT = 0.03
_FLIPS = ((), (-1,), (-2,), (-1, -2))


@dataclass(frozen=True)
class AxisMap:
    framing: Floats
    cells: Floats
    """Log odds of the base, and of the apex, over the framed picture."""

    @classmethod
    def of(cls, silhouette: Silhouette, view: View) -> "AxisMap":
        frame = framing(silhouette.outline)
        inside = cover(
            [project(silhouette.outline, frame)], (SIDE_PX,) * 2, [project(hole, frame) for hole in silhouette.gaps]
        )
        seen = planes(inside, view.warped(frame, SIDE_PX))
        # The frame is fixed only up to these flips, so their mean is the same at any angle and in a mirror.
        (answers,) = NETWORK(planes=np.stack([np.flip(seen, axes) for axes in _FLIPS]))
        return cls(frame, np.mean([np.flip(one, axes) for one, axes in zip(answers, _FLIPS, strict=True)], axis=0))

    def base_odds(self, points: Points) -> Floats:
        return self._read(self.cells[0], points)

    def apex_odds(self, points: Points) -> Floats:
        return self._read(self.cells[1], points)

    def _read(self, cells: Floats, points: Points) -> Floats:
        at = ((project(points, self.framing) + 0.5) / CELL_PX - 0.5).astype(np.float32)
        return np.asarray(cv2.remap(cells, at[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0])


def framing(outline: Points) -> Floats:
    """The affine map that stands an outline on end in the network's picture, and widens it if it is narrow."""
    points = resample(outline, 256)
    axes = np.linalg.eigh(np.cov(points.T))[1].T
    turned = points @ axes.T
    width, length = np.ptp(turned, axis=0) + 1e-9
    widening = np.clip((0.8 * length / width) ** 0.6, 1, 3)
    zoom = _FILL * SIDE_PX / max(length, width) * np.array([widening, 1])
    middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
    return np.column_stack([axes * zoom[:, None], (SIDE_PX - 1) / 2 - middle * zoom])


def planes(inside: Floats, picture: Pixels | None) -> Floats:
    """What the network sees: the silhouette, and the fine marks on it at a standard contrast."""
    marks = np.zeros_like(inside)
    if picture is not None:
        marks = fine_marks(picture, erode(inside > 0.9, 2).astype(np.float32), 2.5, _FAINT)
    return np.stack([inside, marks.clip(-3, 3)]).astype(np.float32)
