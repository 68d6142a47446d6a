"""Match a local list of trees to the species that a model knows."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from leafkey.errors import TableError
from leafkey.species.table import accepted_name, genus_of, lookup
from leafkey.user_tables import find_table, name_key, read_text

_NAME_COLUMNS = ("species", "scientificname", "scientific name", "scientific_name", "latin name", "name")


def read_checklist(path: Path) -> list[str]:
    """One name on each line, or a table with a `species` column."""
    for column in _NAME_COLUMNS:
        if (rows := find_table(path, [column])) is not None:
            return [row[column] for row in rows if row[column]]
    lines = [line for line in read_text(path).splitlines() if not line.lstrip().startswith("#")]
    try:
        cells = [cell.strip() for row in csv.reader(re.sub(r"[;\t|]", ",", line) for line in lines) for cell in row]
    except csv.Error as error:
        raise TableError(f"{path} cannot be read: {error}") from error
    return [cell for cell in cells if re.search(r"[^\W\d]", cell)]


def match_names(names: Iterable[str], species: Sequence[str]) -> tuple[set[str], list[str]]:
    """The species that the names mean, and the names that mean none of them.

    A name may be a synonym, a common name or a genus, and may carry an author or a variety.
    """
    meanings: dict[str, set[str]] = {}
    for one in species:
        for alias in {_key(one), _key(accepted_name(one)), _key(lookup(one).common_name), _key(genus_of(one))} - {""}:
            meanings.setdefault(alias, set()).add(one)
    matched: set[str] = set()
    unknown = []
    for name in dict.fromkeys(names):
        words = _key(name).split()
        binomial = " ".join(words[:2])
        genus = words[0] if words[1:] in (["sp"], ["spp"]) else ""
        readings = (_key(name), _key(accepted_name(name)), binomial, _key(accepted_name(binomial)), genus)
        found = next((meanings[reading] for reading in readings if reading in meanings), set())
        matched |= found
        if not found:
            unknown.append(name)
    return matched, unknown


def _key(name: str) -> str:
    """Without list marks, full stops, or the hybrid sign, which people often leave out."""
    return " ".join(word for word in name_key(re.sub(r"^(\d+[.)]|[-*•])\s+|\.", "", name)).split() if word != "x")
