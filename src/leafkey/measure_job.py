"""Measure one file and draw its pictures, whatever goes wrong. The command and the page both run this."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from leafkey.arrays import Pixels
from leafkey.errors import Failure
from leafkey.geometry.outline import extent, simplify
from leafkey.geometry.raster import innermost
from leafkey.imaging.own_pictures import SourceImage
from leafkey.measuring import measured, readings_in
from leafkey.output.overlay import close_up, leaf_mask, overlay
from leafkey.output.pictures import data_url, save_beside_others
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.mask_regions import mask_chunks
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Page, Reading
from leafkey.study.results import FileResult, stamp
from leafkey.traits.measurement import Measurement

THUMBNAIL_PX = 720
PictureKind: TypeAlias = Literal["overlay", "mask", "scale-space"]
_OVERVIEW_FIELDS = (
    *("leaf", "flags", "px_per_cm", "scale_source", "scale_note", "tooth_count", "margin", "corrected"),
    *("leaf_area_cm2", "leaf_area_px2", "blade_length_cm", "blade_length_px"),
)
# As a share of the image's length: how far a preview's outline may stray, which is about a pixel of a thumbnail.
_PREVIEW_TOLERANCE = 0.003


@dataclass(frozen=True)
class FileTask:
    source: ImageInput
    path: Path | None = None
    """Absolute, since a worker on another machine has another working directory. Pictures need it."""
    stem: str = ""
    """What its pictures' names begin with."""


@dataclass(frozen=True)
class MeasureJob:
    settings: Settings
    geometry: bool = True
    thumbnails: bool = False
    picture_folders: dict[PictureKind, Path] = field(default_factory=dict)

    def picture_requests(self, stem: str) -> dict[PictureKind, str]:
        return {kind: f"{kind} {folder / stem}" for kind, folder in self.picture_folders.items()}

    def __call__(self, task: FileTask) -> FileResult:
        requests, source = self.picture_requests(task.stem), task.source
        done = FileResult(has_geometry=self.geometry, pictures={request: {} for request in requests.values()})
        image = SourceImage(task.path) if task.path else None
        pages: dict[int | None, dict[str, Any]] = {}

        def save(
            kind: PictureKind, name: str, page: int, draw: Callable[[], tuple[Pixels, dict[bytes, bytes]]]
        ) -> None:
            if not (image and (folder := self.picture_folders.get(kind))):
                return
            try:
                pixels, chunks = draw()
                path = save_beside_others(pixels, folder / f"{name}-{kind}", image, page, chunks)
                done.pictures[requests[kind]][str(path)] = stamp(path)
            except Exception as error:  # A picture that cannot be made must not cost the measurement.
                cause = getattr(error, "strerror", None) or error
                done.unwritten.append(f"cannot write {name}-{kind}.png in {folder}: {cause}")

        def draw(reader: PageReader, page: Page, readings: list[Reading]) -> None:
            photo, number = reader.photo, reader.photo.page
            name = task.stem + (f"-page{number}" if number > 1 else "")
            if readings or page.left_out:
                save("overlay", name, number, lambda: (overlay(photo, page, readings), {}))
            save("mask", name, number, lambda: _mask(reader, [one for one in readings if not one.leaflet]))
            for reading in readings:
                save("scale-space", f"{task.stem}-leaf{reading.name}", number, _scale_space(reading))
                if self.thumbnails:
                    done.thumbnails[reading.name] = data_url(close_up(reading, THUMBNAIL_PX), 55)
            pages[number] = _page_overview(number, photo.pixels.shape[1::-1], len(page.left_out))

        if task.path and isinstance(source.image, Path):
            source = replace(source, image=task.path)
        for reading in readings_in(source, self.settings, draw):
            done.results.append(result := measured(reading, self.geometry))
            page = pages.setdefault(result["page"], _page_overview(result["page"]))
            if isinstance(result, Failure):
                page["error"] = result.error
            elif isinstance(reading, Reading) and not reading.leaflet:
                page["leaves"].append(_leaf_overview(reading, result, max(page["size"])))
        done.overview = list(pages.values())
        return done


def _page_overview(number: int | None, size: tuple[int, ...] | None = None, left_out: int = 0) -> dict[str, Any]:
    return {"page": number, "size": size, "error": None, "left_out": left_out, "leaves": []}


def _leaf_overview(reading: Reading, leaf: Measurement, image_length: int) -> dict[str, Any]:
    outline = simplify(reading.outline, min(_PREVIEW_TOLERANCE * image_length, extent(reading.outline) / 20))
    return {
        "anchor": reading.anchor or innermost(reading.outline),
        "outline": outline.round().astype(int).tolist(),
        "record": {name: leaf.record[name] for name in _OVERVIEW_FIELDS},
    }


def _mask(reader: PageReader, readings: list[Reading]) -> tuple[Pixels, dict[bytes, bytes]]:
    mask = leaf_mask(reader.photo.pixels.shape, readings)
    return mask, mask_chunks(reader, readings, mask)


def _scale_space(reading: Reading) -> Callable[[], tuple[Pixels, dict[bytes, bytes]]]:
    def draw() -> tuple[Pixels, dict[bytes, bytes]]:
        # The papers' code, and SciPy with it, would slow every start.
        from leafkey.output.stages import scale_space_picture

        return scale_space_picture(reading), {}

    return draw
