"""`leafkey.read` and `leafkey.measure`: every leaf of an image, in real units where the scale is known."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from leafkey.batch.given import Given, is_many, sources_given
from leafkey.errors import Failure, LeafkeyError, NoLeafError, SettingError
from leafkey.imaging.photo import Photo
from leafkey.reading.page_reader import PageReader
from leafkey.reading.pages import ImageInput, Settings, each_page
from leafkey.reading.reading import Page, Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.study.metadata import Metadata
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import GEOMETRY, Measurement

if TYPE_CHECKING:
    import pandas

OnPage: TypeAlias = Callable[[Photo, Page, list[Reading]], None]


def read(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    dots_cm: float | None = None,
    ruler: bool = False,
    reference_cm2: float | None = None,
    leaflets: bool = False,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
) -> list[Reading]:
    """A reading of every leaf in an image, or only of the leaf at `point`. The options are those of `measure`."""
    settings = Settings(dpi, px_per_cm, dots_cm, point, all_objects, ruler, reference_cm2, leaflets)
    return [one for given in sources_given(image, corrections, mask) for one in _or_raise(_readings(given, settings))]


def measure(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    dots_cm: float | None = None,
    ruler: bool = False,
    reference_cm2: float | None = None,
    leaflets: bool = False,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
    metadata: str | os.PathLike[str] | None = None,
) -> list[Measurement | Failure]:
    """Measure a reading, or every leaf in a path, Pillow image or RGB array; or a folder or list of these.

    The scale comes from `dpi`, `px_per_cm`, four dots in a square `dots_cm` apart, a `ruler`, a disc or square of
    `reference_cm2`, or a scanner's own tag. `leaflets` adds a result for each, and `metadata` joins a table's columns.
    One image that gives no leaf raises an error. In a folder or list, it gives a `Failure` and the rest go on.
    """
    settings = Settings(dpi, px_per_cm, dots_cm, point, all_objects, ruler, reference_cm2, leaflets)
    results: list[Measurement | Failure] = []
    sources = sources_given(image, corrections, mask)
    table = None if metadata is None else _metadata(metadata, sources)
    for given in sources:
        readings = _readings(given, settings)
        own = list(map(measured, readings if is_many(image) else _or_raise(readings)))
        results += table.joined(own) if table else own
    return results


def _metadata(table: str | os.PathLike[str], sources: list[ImageInput | Reading]) -> Metadata:
    names = [given.name for given in sources if isinstance(given, ImageInput) and given.name]
    if len(names) < len(sources) or not isinstance(table, str | os.PathLike):
        raise SettingError("metadata goes by file names; give the table and the images as paths")
    return Metadata(Path(table), list(map(Path, names)), lambda message: warnings.warn(message, stacklevel=4))


def measured(reading: Reading | Failure, with_geometry: bool = True) -> Measurement | Failure:
    if isinstance(reading, Failure):
        return reading
    try:
        return Measurement.of(reading, with_geometry)
    except Exception as error:  # One odd leaf must not end a run over thousands.
        return Failure.of(error, reading.page.file, reading.page.number)


def readings_in(source: ImageInput, settings: Settings, on_page: OnPage | None = None) -> Iterator[Reading | Failure]:
    """Leaves are numbered through the pages of a file. `on_page` also sees a page on which all was left out."""
    counted = 0

    def read_page(photo: Photo, source: ImageInput) -> list[Reading]:
        nonlocal counted
        reader = PageReader(photo, source, replace(settings, wants_scale=True))
        try:
            page, readings = reader.leaves()
        except NoLeafError as error:
            if on_page:
                on_page(photo, Page(source.name, photo.page, tuple(error.left_out or ())), [])
            raise
        readings = [replace(one, number=counted + one.number) for one in readings]
        counted += len(readings)
        if settings.leaflets:
            readings = [part for one in readings for part in (one, *one.leaflets)]
        if on_page:
            on_page(photo, page, readings)
        return readings

    for result in each_page(source, read_page):
        yield from [result] if isinstance(result, Failure) else result


def _readings(given: ImageInput | Reading, settings: Settings) -> Iterator[Reading | Failure]:
    if isinstance(given, ImageInput):
        return readings_in(given, settings)
    if settings.dots_cm or settings.point or settings.ruler or settings.reference_cm2:
        raise SettingError("a reading is of one leaf that was found already; give this option to `read`")
    if settings.px_per_cm or settings.dpi:
        given = replace(given, scale=replace(settings.stated_scale, homography=given.scale.homography))
    return iter([given, *(given.leaflets if settings.leaflets else ())])


def _or_raise(results: Iterable[Reading | Failure]) -> list[Reading]:
    """A blank page among others is no error."""
    results = list(results)
    readings = [one for one in results if isinstance(one, Reading)]
    for one in results:
        if isinstance(one, Failure) and not (readings and isinstance(one.cause, NoLeafError)):
            raise one.raised()
    return readings


def to_dataframe(leaves: Iterable[Measurement | Failure | Reading]) -> "pandas.DataFrame":
    """One row for each leaf, with the columns of `--format csv`. Needs the `pandas` extra."""
    try:
        import pandas
    except ImportError as error:
        raise LeafkeyError("to_dataframe needs pandas; install leafkey with its `pandas` extra") from error

    given = [leaves] if isinstance(leaves, Measurement | Reading) else leaves
    results = [measured(one) if isinstance(one, Reading) else one for one in given]
    if strange := [one for one in results if not hasattr(one, "record")]:
        raise SettingError(f"expected what `measure` or `read` gives, not {type(strange[0]).__name__}")
    rows = [{"file": one.file, "error": None} | one.record for one in results]
    columns = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row if name not in GEOMETRY)])
    return pandas.DataFrame(rows, columns=list(columns))
