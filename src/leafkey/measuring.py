"""`leafkey.measure`: every leaf of an image, in real units where the scale is known."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from leafkey.arrays import Pixels
from leafkey.errors import NoLeafError, ScaleError
from leafkey.geometry.outline import contains
from leafkey.imaging.dots import square_of_dots
from leafkey.imaging.photo import ImageSource, Photo, read_pages
from leafkey.imaging.scale import CM_PER_INCH, Scale, scale_from_dots
from leafkey.reading.description import Description
from leafkey.reading.finding import all_leaves, main_leaf
from leafkey.reading.leaf import Leaf
from leafkey.reading.segmentation.plain import Scene, survey
from leafkey.traits.catalogue import COLUMNS
from leafkey.traits.measurement import Measurement, mean_colour

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class MeasureSettings:
    dpi: float | None = None
    px_per_cm: float | None = None
    dots_cm: float | None = None
    point: tuple[float, float] | None = None
    all_objects: bool = False

    def __post_init__(self) -> None:
        given = [value for value in (self.dpi, self.px_per_cm, self.dots_cm) if value is not None]
        if len(given) > 1:
            raise ScaleError("give one scale only: dpi, pixels per cm or the dots' spacing")
        if given and not (math.isfinite(given[0]) and 1e-3 < given[0] < 1e6):
            raise ScaleError("the scale must be a number between 0.001 and a million")


def measure(
    image: ImageSource,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    dots_cm: float | None = None,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
) -> list[Measurement]:
    """Measure every leaf in a path, Pillow image or RGB array, or only the leaf at `point`.

    The scale comes from `dpi`, `px_per_cm`, four dots in a square `dots_cm` apart, or a scanner's own tag.
    """
    settings = MeasureSettings(dpi, px_per_cm, dots_cm, point, all_objects)
    measured: list[Measurement] = []
    blank = None
    for photo in read_pages(image):
        try:
            measured += measure_page(photo, settings, first_number=len(measured) + 1)
        except NoLeafError as error:
            blank = error
    if blank and not measured:
        raise blank
    return measured


def measure_page(photo: Photo, settings: MeasureSettings, first_number: int = 1) -> list[Measurement]:
    scene = survey(photo.pixels)
    if settings.dots_cm:
        scale: Scale | None
        scene, scale = _within_dots(photo.pixels, scene, settings.dots_cm)
    else:
        scale = _stated_scale(photo, scene, settings)
    if settings.point:
        leaves = [main_leaf(photo.pixels, scene, np.array(settings.point))]
    else:
        leaves = all_leaves(photo.pixels, scene, settings.all_objects)
    return [_measure_leaf(photo, leaf, scale, number) for number, leaf in enumerate(leaves, first_number)]


def measure_main_leaf(photo: Photo, point: tuple[float, float] | None = None) -> Measurement:
    """The one leaf that `identify` reports."""
    scene = survey(photo.pixels)
    leaf = main_leaf(photo.pixels, scene, None if point is None else np.array(point))
    return _measure_leaf(photo, leaf, _stated_scale(photo, scene, MeasureSettings()))


def _measure_leaf(photo: Photo, leaf: Leaf, scale: Scale | None, number: int = 1) -> Measurement:
    flat = leaf.moved(scale.flatten) if scale and scale.homography is not None else leaf
    return Measurement(Description(flat), scale, mean_colour(photo.pixels, leaf), number, photo.page)


def _stated_scale(photo: Photo, scene: Scene, settings: MeasureSettings) -> Scale | None:
    if settings.px_per_cm:
        return Scale(settings.px_per_cm, "px_per_cm")
    if settings.dpi:
        return Scale(settings.dpi / CM_PER_INCH, "dpi")
    # An editor can leave a scanner-like tag on a photo, but no scan has a natural background.
    return Scale(photo.scanner_dpi / CM_PER_INCH, "scanner_tag") if photo.scanner_dpi and scene.is_plain else None


def _within_dots(pixels: Pixels, scene: Scene, side_cm: float) -> tuple[Scene, Scale]:
    """The scale that four dots give, and the scene without them and whatever lies outside their square."""
    corners = square_of_dots(pixels)
    # Drawn in a little, to leave out the dots themselves.
    square = (corners + 0.03 * (corners.mean(axis=0) - corners)) * scene.small.shape[1] / pixels.shape[1]
    inside = [found for found in scene.objects if contains(square, found.centre)]
    return replace(scene, objects=inside, is_plain=True), scale_from_dots(corners, side_cm)


def to_dataframe(leaves: Iterable[Measurement]) -> "pandas.DataFrame":
    """One row for each leaf, with the columns of `--format csv`. Needs the `pandas` extra."""
    import pandas

    columns = [column for column in COLUMNS if column not in ("file", "error")]
    return pandas.DataFrame([leaf.record for leaf in leaves], columns=columns)
