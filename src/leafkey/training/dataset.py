"""Labelled images, from a folder with one subfolder for each species or from a CSV."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from leafkey.batch.inputs import find_images, is_hidden
from leafkey.errors import SettingError, TableError
from leafkey.user_tables import name_key, read_table


@dataclass(frozen=True)
class Example:
    """One labelled image, for `train` or `evaluate`.

    Parameters
    ----------
    path : pathlib.Path
        The image file.
    species : str
        Its label. The first word is taken as the genus. Case, spacing and underscores do not matter.
    group : str, optional
        Images of one group, such as one tree, stay on one side of every split.
    source : str, optional
        The collection or camera. Training discounts differences between sources.
    """

    path: Path
    species: str
    group: str = ""
    source: str = ""


Examples: TypeAlias = Iterable[Example] | str | os.PathLike[str]


def examples_in(given: Examples) -> list[Example]:
    if isinstance(given, str | os.PathLike):
        return read_dataset(given)
    examples = list(given) if isinstance(given, Iterable) else []
    if not examples or not all(isinstance(one, Example) for one in examples):
        raise SettingError("give a folder, a CSV, or a list with an `Example` for each image")
    return with_one_spelling(
        [
            replace(one, path=Path(one.path), species=str(one.species), group=str(one.group), source=str(one.source))
            for one in examples
        ]
    )


def read_dataset(data: str | os.PathLike[str]) -> list[Example]:
    """List the labelled images in a folder or a table, without opening them.

    Parameters
    ----------
    data : str or path-like
        A folder with one subfolder for each species; or a CSV with the columns ``path`` and ``species``, and
        optionally ``group`` and ``source``. Its paths are relative to the CSV.

    Returns
    -------
    list of Example
        One for each image. Labels that differ only in case, spacing or underscores are spelt as first seen.

    Raises
    ------
    SettingError
        If `data` is not a path.
    TableError
        If there are no labelled images, or the table cannot be read, lacks a path or a species, or gives one image
        two species.
    """
    if not isinstance(data, str | os.PathLike):
        raise SettingError(f"expected the path of a folder or a CSV, not {type(data).__name__}")
    data = Path(data)
    examples = _from_folder(data) if data.is_dir() else _from_table(data)
    if not examples:
        raise TableError(
            f"{data} has no labelled images; use one subfolder for each species, or a CSV with path and species"
        )
    return with_one_spelling(examples)


def with_one_spelling(examples: list[Example]) -> list[Example]:
    """Treat names that differ in case, spacing or underscores as one, spelt as first seen."""
    first: dict[tuple[str, str], str] = {}

    def spelt(column: str, name: str) -> str:
        return first.setdefault((column, name_key(name)), " ".join(name.split()))

    return [
        replace(
            one,
            species=spelt("species", one.species),
            group=spelt("group", one.group),
            source=spelt("source", one.source),
        )
        for one in examples
    ]


def _from_folder(folder: Path) -> list[Example]:
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))
    return [Example(path, subfolder.name) for subfolder in subfolders for path in find_images([subfolder])]


def _from_table(table: Path) -> list[Example]:
    examples: dict[Path, Example] = {}
    for row in read_table(table, ("path", "species")):
        for column in ("path", "species"):
            if not row[column]:
                raise TableError(f"{row.where} has no {column}; fill it in or remove the line")
        # A table written on Windows.
        path = table.parent / row["path"].replace("\\", "/")
        example = Example(path, row["species"], row["group"], row["source"])
        if name_key(examples.setdefault(path, example).species) != name_key(example.species):
            raise TableError(f"{row.where} gives {row['path']} a second species; keep one")
    return list(examples.values())
