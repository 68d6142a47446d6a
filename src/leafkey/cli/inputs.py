"""Check a command's inputs before any output is touched."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from leafkey.batch.inputs import is_image
from leafkey.cli.terminal import warn
from leafkey.errors import SettingError, TableError
from leafkey.study.mask_files import ImageMasks
from leafkey.study.study import Study
from leafkey.user_tables import listed, read_table


def checked_study(paths: list[Path], corrections: Path | None, masks: Path | None, writes_files: bool) -> Study:
    """A slip in the call must not replace finished results with error rows, so with `writes_files` it ends the run."""
    if writes_files and (missing := [str(path) for path in paths if not path.exists()]):
        raise SettingError(f"there is no file or folder called {listed(missing)}; nothing was written")
    study = Study.of(paths, corrections, masks, warn)
    if writes_files and not any(is_image(image.path) or image.path.is_fifo() for image in study.images):
        raise SettingError(f"there is no image in {listed(list(map(str, paths)))}; nothing was written")
    paired = [source.mask.candidates for source in study.inputs if isinstance(source.mask, ImageMasks)]
    if writes_files and masks and not any(paired):
        raise SettingError(f"{masks} holds no mask for any of these images; nothing was written")
    return study


def mention_unused_tables(paths: list[Path], given: Mapping[str, tuple[str, Path | None]]) -> None:
    """`given` has, for the name of each table that the page keeps, its option and that option's value."""
    for folder in dict.fromkeys(path if path.is_dir() else path.parent for path in paths):
        for name, (option, table) in given.items():
            # The inputs may be part of a study that was served from a folder above.
            tables = [above / name for above in folder.parents if _has_rows_about(above / name, folder)]
            for own in filter(Path.is_file, [folder / name, *tables]):
                if not (table and table.exists() and table.samefile(own)):
                    warn(f"{own} is there, but was not used; add {option} {own} to use it.")


def _has_rows_about(table: Path, folder: Path) -> bool:
    with suppress(TableError):
        start = f"{folder.relative_to(table.parent).as_posix()}/"
        return table.is_file() and any(row["file"].startswith(start) for row in read_table(table, ["file"]))
    return False
