"""What is known of each species: names, leaf type, possible margin terms and native regions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from leafkey.arrays import Indices
from leafkey.errors import TableError
from leafkey.user_tables import name_key, place, read_table

MARGIN_TERMS = (
    "entire", "denticulate", "undulate", "crenate", "serrate", "dentate",
    "doubly_serrate", "sinuate", "spiny", "angular", "lobate", "pinnatifid",
)  # fmt: skip
REGIONS = ("africa", "asia", "europe", "north_america", "oceania", "south_america")


@dataclass(frozen=True)
class Species:
    name: str
    common_name: str = ""
    family: str = ""
    leaf_type: str = ""
    lobes: tuple[int, ...] = ()
    margins: tuple[str, ...] = ()
    native: tuple[str, ...] = ()
    same_as: str = ""


def genus_of(species: str) -> str:
    return name_key(species).partition(" ")[0].capitalize()


def genera_of(species: Iterable[object]) -> tuple[Indices, Indices]:
    """The distinct genera in order, and each species' place among them."""
    return np.unique([genus_of(str(name)) for name in species], return_inverse=True)


def lookup(name: str) -> Species:
    """The built-in entry for a species, or an empty one."""
    return _builtin().get(name_key(name), Species(name))


def accepted_name(name: str) -> str:
    """The name under which the built-in table files a synonym; any other name as it is."""
    return lookup(name).same_as or name


def margin_table(path: Path | None = None) -> Mapping[str, tuple[str, ...]]:
    """The terms allowed for each species, by `name_key`: a user's own table, or the built-in one."""
    if path is None:
        return {key: species.margins for key, species in _builtin().items() if species.margins}
    table: dict[str, tuple[str, ...]] = {}
    for row in read_table(path, ("species", "margins")):
        terms = [re.sub(r"[\s-]+", "_", term) for term in _listed(row["margins"])]
        if unknown := [term for term in terms if term not in MARGIN_TERMS]:
            raise TableError(f"{place(row)}: '{unknown[0]}' is not one of {', '.join(MARGIN_TERMS)}")
        if terms and not row["species"]:
            raise TableError(f"{place(row)} names no species; fill it in")
        if terms:
            key = name_key(row["species"])
            table[key] = tuple(dict.fromkeys([*table.get(key, ()), *terms]))
    return table


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in re.split(r"[|,;/]", cell.lower()) if item.strip())


@cache
def _builtin() -> Mapping[str, Species]:
    return {
        name_key(row["species"]): Species(
            name=row["species"],
            common_name=row["common_name"],
            family=row["family"],
            leaf_type=row["leaf_type"],
            lobes=tuple(map(int, _listed(row["lobes"]))),
            margins=_listed(row["margins"]),
            native=_listed(row["native"]),
            same_as=row["same_as"],
        )
        for row in read_table(Path(__file__).parent.parent / "data/species.csv", ("species",))
    }
