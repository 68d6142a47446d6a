"""What a run is given: its settings, and each image with its corrections and mask."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeAlias

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import NoLeafError, SettingError
from leafkey.imaging.photo import ImageSource, Photo
from leafkey.imaging.scale import CM_PER_INCH, Scale
from leafkey.imaging.scale_targets import ScaleTarget
from leafkey.imaging.sizes import sides_cm, written_size
from leafkey.reading.corrections import SCALE_FIELDS, SIZE_FIELDS, Correction, check_scale_fields
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.reading.segmentation.segmenter import Segmenter
from leafkey.terms import ScaleSource

MaskOfPage: TypeAlias = Callable[[int], tuple[MaskSource, int]]
"""Gives a page's mask and the frame of it to read, or raises `ImageError`."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each has the name of an option of the command, a keyword in Python and a field of the API."""

    dpi: float | None = None
    px_per_cm: float | None = None
    paper: str | None = None
    markers_cm: str | None = None
    dots_cm: float | None = None
    ruler: bool = False
    reference_cm2: float | None = None
    point: tuple[float, float] | None = None
    all_objects: bool = False
    leaflets: bool = False

    def __post_init__(self) -> None:
        for name in SIZE_FIELDS:
            if (size := getattr(self, name)) is not None:
                object.__setattr__(self, name, written_size(size, is_paper=name == "paper"))
        check_scale_fields({name: getattr(self, name) for name in SCALE_FIELDS} | {"ruler": bool(self.ruler) or None})
        if self.point is not None:
            try:
                x, y = map(float, self.point)
            except (TypeError, ValueError):
                raise SettingError("give the point as (x, y), in pixels") from None
            object.__setattr__(self, "point", (x, y))

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of a function's arguments that are settings."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def with_scale(self, scale: Mapping[str, Any]) -> "Settings":
        """With this way of finding the scale in place of any other."""
        return replace(self, **({name: getattr(Settings, name) for name in SCALE_FIELDS} | dict(scale)))

    @property
    def stated_scale(self) -> Scale:
        if self.dpi:
            return Scale(self.dpi / CM_PER_INCH, ScaleSource.DPI)
        return Scale(self.px_per_cm, ScaleSource.PX_PER_CM if self.px_per_cm else None)

    @property
    def scale_target(self) -> ScaleTarget | None:
        if self.paper:
            return ScaleTarget(ScaleSource.PAPER, sides_cm(self.paper))
        if self.markers_cm:
            return ScaleTarget(ScaleSource.MARKERS, sides_cm(self.markers_cm))
        return ScaleTarget(ScaleSource.DOTS, (self.dots_cm, self.dots_cm)) if self.dots_cm else None

    def point_in(self, photo: Photo) -> Points | None:
        if self.point is None:
            return None
        point, size = np.array(self.point), np.array(photo.pixels.shape[1::-1])
        if not ((point >= -0.5) & (point <= size - 0.5)).all():
            raise NoLeafError(f"the point is outside the image, which is {size[0]} by {size[1]} pixels")
        return point


@dataclass(frozen=True, eq=False)
class ImageInput:
    """An image file, with all the corrections and masks that are about it."""

    image: ImageSource
    name: str | None = None
    corrections: Sequence[Correction] = ()
    mask: MaskOfPage | None = None
    segmenter: Segmenter | None = None
    """Of an image that was decoded and segmented ahead of its turn."""

    @classmethod
    def of(cls, image: ImageSource) -> "ImageInput":
        return cls(image, os.fspath(image) if isinstance(image, str | os.PathLike) else None)
