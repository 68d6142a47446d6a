"""Measure one file, whatever goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from leafkey.arrays import Pixels
from leafkey.errors import Failure
from leafkey.imaging.photo import Photo
from leafkey.measuring import measured, readings_in
from leafkey.output.overlay import close_up, leaf_mask, overlay
from leafkey.output.pictures import data_url, save_beside_others
from leafkey.reading.pages import ImageInput, Settings
from leafkey.reading.reading import Page, Reading
from leafkey.traits.measurement import Measurement

THUMBNAIL_PX = 720


@dataclass
class Measured:
    """All that came of one file."""

    results: list[Measurement | Failure] = field(default_factory=list)
    thumbnails: dict[str, str] = field(default_factory=dict)
    """By the leaf's name."""
    pictures: list[str] = field(default_factory=list)
    """The paths of those that were written."""
    unwritten: list[str] = field(default_factory=list)
    """A message for each that could not be."""

    @property
    def is_complete(self) -> bool:
        """Whether doing it again would give nothing more. The cause of a failure may have gone."""
        failed = self.unwritten or any(isinstance(result, Failure) for result in self.results)
        return not failed and all(Path(picture).exists() for picture in self.pictures)

    def to_json(self) -> Any:
        return [[(one.file, one.record) for one in self.results], self.thumbnails, self.pictures]

    @classmethod
    def from_json(cls, saved: Any) -> "Measured":
        return cls([Measurement(*one) for one in saved[0]], *saved[1:])


@dataclass(frozen=True)
class MeasureJob:
    """Call it with an image and the stem for that file's pictures."""

    settings: Settings
    folder: Path
    """What relative paths are relative to, which a worker on another machine cannot know."""
    thumbnails: bool = False
    overlays: Path | None = None
    masks: Path | None = None
    scale_space: Path | None = None
    geometry: bool = True

    def __call__(self, task: tuple[ImageInput, str]) -> Measured:
        source, stem = task
        path, done = self.folder / str(source.name), Measured()
        mask = self.folder / source.mask if isinstance(source.mask, Path) else source.mask

        def save(folder: Path | None, name: str, draw: Callable[[], Pixels]) -> None:
            try:
                if folder:
                    done.pictures.append(str(save_beside_others(draw(), folder, name, path)))
            except Exception as error:  # A picture that cannot be made must not cost the measurement.
                done.unwritten.append(
                    f"cannot write {name}.png in {folder}: {getattr(error, 'strerror', None) or error}"
                )

        def draw(photo: Photo, page: Page, readings: list[Reading]) -> None:
            name = stem if photo.page == 1 else f"{stem}-page{photo.page}"
            if readings or page.left_out:
                save(self.overlays, f"{name}-overlay", lambda: overlay(photo, page, readings))
            if readings:
                save(self.masks, f"{name}-mask", lambda: leaf_mask(photo.pixels.shape, readings))
            for reading in readings:
                part = reading.name
                save(self.scale_space, f"{stem}-leaf{part}-scale-space", partial(_scale_space, reading))
                if self.thumbnails:
                    done.thumbnails[part] = data_url(close_up(reading, THUMBNAIL_PX), 55)

        image = source.image if isinstance(source.image, Photo) else path
        readings = readings_in(replace(source, image=image, mask=mask), self.settings, draw)
        done.results = [measured(one, self.geometry) for one in readings]
        return done


def _scale_space(reading: Reading) -> Pixels:
    # The papers' code, and SciPy with it, would slow every start.
    from leafkey.output.stages import scale_space_picture

    return scale_space_picture(reading)
