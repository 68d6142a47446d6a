"""From a file to the readings on each of its pages."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError, Failure, ImageError, LeafkeyError, NoLeafError, SettingError
from leafkey.imaging.photo import ImageSource, Photo, read_pages
from leafkey.imaging.scale import CM_PER_INCH, Scale, check_one_scale
from leafkey.reading.corrections import Correction
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.terms import ScaleSource

Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    dpi: float | None = None
    px_per_cm: float | None = None
    dots_cm: float | None = None
    point: tuple[float, float] | None = None
    all_objects: bool = False
    ruler: bool = False
    reference_cm2: float | None = None
    leaflets: bool = False
    wants_scale: bool = False
    """Whether to look for a ruler that was not asked for, and mention it. Naming has no use for one."""

    def __post_init__(self) -> None:
        check_one_scale(self.dpi, self.px_per_cm, self.dots_cm, self.reference_cm2, 1 if self.ruler else None)
        if self.point is not None:
            try:
                x, y = map(float, self.point)
            except (TypeError, ValueError):
                raise SettingError("give the point as (x, y), in pixels") from None
            object.__setattr__(self, "point", (x, y))

    def scaled_by(
        self, ruler: bool = False, dots_cm: float | None = None, reference_cm2: float | None = None
    ) -> "Settings":
        return replace(self, dpi=None, px_per_cm=None, ruler=ruler, dots_cm=dots_cm, reference_cm2=reference_cm2)

    @property
    def stated_scale(self) -> Scale:
        if self.dpi:
            return Scale(self.dpi / CM_PER_INCH, ScaleSource.DPI)
        return Scale(self.px_per_cm, ScaleSource.PX_PER_CM if self.px_per_cm else None)

    def point_in(self, photo: Photo) -> Points | None:
        if self.point is None:
            return None
        point, size = np.array(self.point), np.array(photo.pixels.shape[1::-1])
        if not ((point >= -0.5) & (point <= size - 0.5)).all():
            raise NoLeafError(f"the point is outside the image, which is {size[0]} by {size[1]} pixels")
        return point


@dataclass(frozen=True, eq=False)
class ImageInput:
    """An image, with what a person has said about it."""

    image: ImageSource
    name: str | None = None
    corrections: Sequence[Correction] = ()
    mask: MaskSource | ImageError | None = None
    """An error stands for a mask that should be there and is not."""

    @classmethod
    def of(cls, image: ImageSource) -> "ImageInput":
        return cls(image, os.fspath(image) if isinstance(image, str | os.PathLike) else None)

    def for_page(self, number: int) -> "ImageInput":
        """A scale with no page is that of the whole file."""
        rows = [
            row if (row.page or 1) == number else replace(row, point=None, exclude=False, changes=row.scale)
            for row in self.corrections
            if (row.page or 1) == number or (row.page is None and row.scale)
        ]
        return replace(self, corrections=rows)


def each_page(source: ImageInput, work: Callable[[Photo, ImageInput], Result]) -> Iterator[Result | Failure]:
    """What `work` makes of each page, given the rows for that page; or why it failed. One odd image ends no run."""
    number = 0
    try:
        for number, photo in enumerate(read_pages(source.image), 1):
            try:
                if isinstance(photo, LeafkeyError):
                    raise photo
                number = photo.page
                result = work(photo, source.for_page(number))
            except Exception as error:
                yield Failure.of(error, source.name, number)
            else:
                yield result
        if beyond := [row.where for row in source.corrections if (row.page or 1) > number]:
            raise CorrectionError(f"{beyond[0]} is for a page that the file does not have")
    except Exception as error:
        yield Failure.of(error, source.name)
