"""Measure one file, whatever goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leafkey.errors import explain
from leafkey.imaging.photo import ImageSource, Photo, read_pages
from leafkey.measuring import MeasureSettings, measure_page
from leafkey.output.overlay import close_up, leaf_mask, overlay
from leafkey.output.pictures import data_url, save_beside_others
from leafkey.output.stages import scale_space_picture
from leafkey.traits.measurement import Measurement, Record

THUMBNAIL_PX = 340


def failure(name: str, error: Exception | str, page: int | None = None) -> Record:
    return {
        "file": name,
        "leaf": None,
        "page": page,
        "error": error if isinstance(error, str) else explain(error),
        "flags": [],
    }


def measure_records(
    name: str, source: ImageSource, settings: MeasureSettings, on_page: Callable[[Photo, list[Measurement]], None]
) -> list[Record]:
    """A record for each leaf, and one for each page or file that gave none."""
    records: list[Record] = []
    counted = 0
    # Broad on purpose: one odd image must not end a run over thousands.
    try:
        for photo in read_pages(source):
            try:
                leaves = measure_page(photo, settings, first_number=counted + 1)
                page = [{"file": name} | leaf.record for leaf in leaves]
                on_page(photo, leaves)
            except Exception as error:
                leaves, page = [], [failure(name, error, photo.page)]
            counted += len(leaves)
            records += page
    except Exception as error:
        records.append(failure(name, error))
    return records


@dataclass(frozen=True)
class MeasureJob:
    """Call it with a path and the stem for that file's pictures. Gives its records, and a thumbnail for each leaf."""

    settings: MeasureSettings
    folder: Path
    """What relative paths are relative to, which a worker on another machine cannot know."""
    thumbnails: bool = False
    overlays: Path | None = None
    masks: Path | None = None
    scale_space: Path | None = None

    def __call__(self, task: tuple[Path, str]) -> tuple[list[Record], dict[str, str]]:
        path, stem = task
        source = self.folder / path
        thumbnails = {}

        def draw(photo: Photo, leaves: list[Measurement]) -> None:
            name = stem if photo.page == 1 else f"{stem}-page{photo.page}"
            if self.overlays:
                save_beside_others(overlay(photo.pixels, leaves), self.overlays, f"{name}-overlay", source)
            if self.masks:
                save_beside_others(leaf_mask(photo.pixels.shape, leaves), self.masks, f"{name}-mask", source)
            for leaf in leaves:
                if self.scale_space:
                    picture = scale_space_picture(leaf.description)
                    save_beside_others(picture, self.scale_space, f"{stem}-leaf{leaf.number}-scale-space", source)
                if self.thumbnails:
                    thumbnails[str(leaf.number)] = data_url(close_up(photo.pixels, leaf, THUMBNAIL_PX), 65)

        return measure_records(str(path), source, self.settings, draw), thumbnails
