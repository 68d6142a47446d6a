"""`leafkey.read` and `leafkey.measure`: every leaf of an image, in real units where the scale is known."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from leafkey.errors import Failure, LeafkeyError, NoLeafError, SettingError
from leafkey.imaging.sizes import Size
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, each_page
from leafkey.reading.reading import Page, Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.reading.storage import load_readings as load_readings  # Here, so that loaded readings show in notebooks.
from leafkey.study.arguments import Given, is_many, sources_given, warn
from leafkey.study.metadata import Metadata
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import GEOMETRY, Measurement
from leafkey.traits.outline_shape import fourier_columns, with_fourier

if TYPE_CHECKING:
    import pandas

OnPage: TypeAlias = Callable[[PageReader, Page, list[Reading]], None]


def read(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    paper: Size | None = None,
    markers_cm: Size | None = None,
    dots_cm: float | None = None,
    ruler: bool = False,
    reference_cm2: float | None = None,
    leaflets: bool = False,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
) -> list[Reading]:
    """Find every leaf in an image, and give a reading of each that can be inspected and corrected.

    Parameters
    ----------
    image : path, Pillow image, RGB array, or a folder or list of these
    dpi, px_per_cm, paper, markers_cm, dots_cm, ruler, reference_cm2, leaflets, point, all_objects, mask, corrections
        As for `measure`.

    Returns
    -------
    list of Reading
        In the order of the files, their pages and the leaves' numbers.

    Raises
    ------
    LeafkeyError
        If any image cannot be read or holds no leaf, or as for `measure`.
    """
    settings = Settings.among(locals())
    return [one for given in sources_given(image, corrections, mask) for one in _or_raise(_readings(given, settings))]


def measure(
    image: Given,
    *,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    paper: Size | None = None,
    markers_cm: Size | None = None,
    dots_cm: float | None = None,
    ruler: bool = False,
    reference_cm2: float | None = None,
    leaflets: bool = False,
    point: tuple[float, float] | None = None,
    all_objects: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
    metadata: str | os.PathLike[str] | None = None,
    fourier: int | None = None,
) -> list[Measurement | Failure]:
    """Measure every leaf in an image, or in a folder or list of images.

    Parameters
    ----------
    image : path, Pillow image, RGB array, Reading, or a folder or list of these
    dpi, px_per_cm : float, optional
        The scale. Give at most one of these two and the next five. With none, a scanner's own tag is used.
    paper : str or (width, height), optional
        Take the scale from the edges of a sheet: "A3", "A4", "A5", "letter", "legal", or a size in cm such as "20x30".
    markers_cm : str or (width, height), optional
        Take the scale from four ArUco or AprilTag markers whose centres are this far apart.
    dots_cm : float, optional
        Take the scale from four dots in a square of this side.
    ruler : bool
        Take the scale from a ruler or millimetre paper.
    reference_cm2 : float, optional
        Take the scale from a disc or square of this area.
    leaflets : bool
        Add a result for each leaflet of a compound leaf.
    point : (x, y), optional
        Measure only the leaf at this pixel.
    all_objects : bool
        Also measure what does not look like a leaf, such as discs and pieces.
    mask : path, Pillow image or array, optional
        Your own segmentation of one image, or a folder of masks that are named as the images are.
    corrections : path, optional
        A table of corrections.
    metadata : path, optional
        A table whose columns are joined to the results.
    fourier : int, optional
        Add the elliptic Fourier coefficients of this many harmonics, aligned on the base and the apex.

    Returns
    -------
    list of Measurement or Failure
        One for each leaf. In a folder or list, an image that gives no leaf has a `Failure`, and the rest go on.

    Raises
    ------
    ImageError, NoLeafError, CorrectionError
        If a single image cannot be read, holds no leaf, or has a correction that does not fit it.
    ScaleError, SettingError
        If the scale cannot be found, or the arguments contradict each other.
    TableError
        If a table cannot be read, or a correction matches no image.

    Warns
    -----
    UserWarning
        If rows of a table are about other images than these.
    """
    settings = Settings.among(locals())
    fourier_columns(fourier)  # A wrong number is refused before any work.
    results: list[Measurement | Failure] = []
    sources = sources_given(image, corrections, mask)
    table = None if metadata is None else _metadata(metadata, sources, settings)
    for given in sources:
        readings = _readings(given, settings)
        own = with_fourier(map(measured, readings if is_many(image) else _or_raise(readings)), fourier)
        results += table.joined(own) if table else own
    return results


def _metadata(table: str | os.PathLike[str], sources: list[ImageInput | Reading], settings: Settings) -> Metadata:
    named = [given for given in sources if isinstance(given, ImageInput) and given.name]
    if len(named) < len(sources) or not isinstance(table, str | os.PathLike):
        raise SettingError("metadata goes by file names; give the table and the images as paths")
    return Metadata.of(Path(table), named, warn, settings.point is not None)


def measured(reading: Reading | Failure, with_geometry: bool = True) -> Measurement | Failure:
    if isinstance(reading, Failure):
        return reading
    try:
        return Measurement.of(reading, with_geometry)
    except Exception as error:  # One odd leaf must not end a run over thousands.
        return Failure.of(error, reading.page.file, reading.page.number)


def readings_in(source: ImageInput, settings: Settings, on_page: OnPage | None = None) -> Iterator[Reading | Failure]:
    """Each leaf of a file, or why a page gave none. `on_page` also sees a page on which nothing was measured."""

    def read_page(reader: PageReader) -> list[Reading]:
        try:
            page, readings = reader.leaves()
        except NoLeafError as error:
            if on_page:
                on_page(reader, Page(source.name, reader.photo.page, tuple(error.left_out or ())), [])
            raise
        if settings.leaflets:
            readings = [part for one in readings for part in (one, *one.leaflets)]
        if on_page:
            on_page(reader, page, readings)
        return readings

    for result in each_page(source, settings, read_page):
        yield from [result] if isinstance(result, Failure) else result


def _readings(given: ImageInput | Reading, settings: Settings) -> Iterator[Reading | Failure]:
    if isinstance(given, ImageInput):
        return readings_in(given, settings)
    if settings.scale_target or settings.point or settings.ruler or settings.reference_cm2:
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
    """Make a table with one row for each leaf.

    Parameters
    ----------
    leaves : iterable of Measurement, Failure or Reading
        What `measure` or `read` gave.

    Returns
    -------
    pandas.DataFrame
        With the columns of `--format csv`, and then those of the metadata.

    Raises
    ------
    LeafkeyError
        If the `pandas` extra is not installed.
    SettingError
        If an item is of another kind.
    """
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


def _reading_html(reading: Reading) -> str:
    from leafkey.output.notebook import reading_html  # Jinja would slow every start.

    return reading_html(reading)


Reading.to_html = _reading_html
