"""An image's scale in pixels per centimetre, and its source."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import project
from leafkey.terms import ScaleSource

CM_PER_INCH = 2.54


@dataclass(frozen=True, eq=False)
class Scale:
    px_per_cm: float | None = None
    source: ScaleSource | None = None
    homography: Floats | None = None
    """Maps the image to a view from straight above with square pixels. None if it is such a view already."""
    note: str | None = None
    """Why there is no scale."""
    marks: Points | None = None
    """The ruler's ticks, or the outline of the reference or rectangle, from which the scale was measured."""

    def flatten(self, points: Points) -> Points:
        return points if self.homography is None else project(points, self.homography)

    def unflatten(self, points: Points) -> Points:
        return points if self.homography is None else project(points, np.linalg.inv(self.homography))


def check_one_scale(*options: float | None) -> None:
    given = [value for value in options if value is not None]
    if len(given) > 1:
        raise ScaleError("give one scale only: dpi, pixels per cm, paper, markers, dots, a ruler or a reference")
    if given and not (isinstance(given[0], Real) and math.isfinite(given[0]) and 1e-3 < given[0] < 1e6):
        raise ScaleError("the scale must be a number between 0.001 and a million")


def scale_from_tag(across_dpi: float, down_dpi: float) -> Scale:
    dpi = math.sqrt(across_dpi * down_dpi)
    squaring = None if across_dpi == down_dpi else np.diag([dpi / across_dpi, dpi / down_dpi, 1])
    return Scale(dpi / CM_PER_INCH, ScaleSource.SCANNER_TAG, squaring)
