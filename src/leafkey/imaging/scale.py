"""How many pixels make a centimetre, and how that is known."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import area

CM_PER_INCH = 2.54


@dataclass(frozen=True)
class Scale:
    px_per_cm: float
    source: str
    """`dpi`, `px_per_cm`, `dots` or `scanner_tag`."""
    homography: Floats | None = None
    """From the image to the sheet as seen from straight above, if perspective was corrected."""

    def flatten(self, points: Points) -> Points:
        return points if self.homography is None else _project(points, self.homography)

    def unflatten(self, points: Points) -> Points:
        return points if self.homography is None else _project(points, np.linalg.inv(self.homography))


def _project(points: Points, homography: Floats) -> Points:
    if not points.size:
        return points
    return np.asarray(cv2.perspectiveTransform(points.reshape(-1, 1, 2).astype(float), homography)).reshape(
        points.shape
    )


def scale_from_dots(corners: Points, side_cm: float) -> Scale:
    side_px = np.sqrt(area(corners))
    corners = np.roll(corners, -int(corners.sum(axis=1).argmin()), axis=0)
    square = corners[0] + side_px * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return Scale(
        float(side_px / side_cm),
        "dots",
        cv2.getPerspectiveTransform(corners.astype(np.float32), square.astype(np.float32)),
    )
