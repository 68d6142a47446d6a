"""`leafkey.read` and `leafkey.measure`: every leaf of an image, in real units where the scale is known."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from leafkey.batch.given import Given, is_many, sources_given
from leafkey.errors import Failure, LeafkeyError, NoLeafError, SettingError
from leafkey.imaging.photo import Photo
from leafkey.reading.pages import Settings, Source, each_page
from leafkey.reading.reading import Page, Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.reading.sheet import Sheet
from leafkey.traits.catalogue import COLUMNS
from leafkey.traits.measurement import Measurement

if TYPE_CHECKING:
    import pandas

OnPage: TypeAlias = Callable[[Photo, Page, list[Reading]], None]


def read(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    dots_cm: float | None = None,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
) -> list[Reading]:
    """A reading of every leaf in an image, or only of the leaf at `point`. The options are those of `measure`."""
    settings = Settings(dpi, px_per_cm, dots_cm, point, all_objects)
    return [one for given in sources_given(image, corrections, mask) for one in _or_raise(_readings(given, settings))]


def measure(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    dots_cm: float | None = None,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
) -> list[Measurement | Failure]:
    """Measure a reading, or every leaf in a path, Pillow image or RGB array; or a folder or list of these.

    The scale comes from `dpi`, `px_per_cm`, four dots in a square `dots_cm` apart, or a scanner's own tag.
    One image that gives no leaf raises an error. In a folder or list, it gives a `Failure` and the rest go on.
    """
    settings = Settings(dpi, px_per_cm, dots_cm, point, all_objects)
    results: list[Measurement | Failure] = []
    for given in sources_given(image, corrections, mask):
        readings = _readings(given, settings)
        results += map(measured, readings if is_many(image) else _or_raise(readings))
    return results


def measured(reading: Reading | Failure) -> Measurement | Failure:
    if isinstance(reading, Failure):
        return reading
    try:
        return Measurement.of(reading)
    except Exception as error:  # One odd leaf must not end a run over thousands.
        return Failure.of(error, reading.page.file, reading.page.number)


def readings_in(source: Source, settings: Settings, on_page: OnPage | None = None) -> Iterator[Reading | Failure]:
    """Leaves are numbered through the pages of a file. `on_page` also sees a page on which all was left out."""
    counted = 0

    def read_page(photo: Photo, source: Source) -> list[Reading]:
        nonlocal counted
        sheet = Sheet(photo, source, settings)
        try:
            page, readings = sheet.leaves()
        except NoLeafError as error:
            if on_page:
                on_page(photo, Page(source.name, photo.page, tuple(error.left_out or ())), [])
            raise
        readings = [replace(one, number=counted + one.number) for one in readings]
        counted += len(readings)
        if on_page:
            on_page(photo, page, readings)
        return readings

    for result in each_page(source, read_page):
        yield from [result] if isinstance(result, Failure) else result


def _readings(given: Source | Reading, settings: Settings) -> Iterator[Reading | Failure]:
    if isinstance(given, Source):
        return readings_in(given, settings)
    if settings.dots_cm or settings.point:
        raise SettingError("a reading is of one leaf that was found already; give dots_cm and point to `read`")
    if settings.px_per_cm or settings.dpi:
        given = replace(given, scale=replace(settings.stated_scale, homography=given.scale.homography))
    return iter([given])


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
    return pandas.DataFrame([{"file": one.file, "error": None} | one.record for one in results], columns=list(COLUMNS))
