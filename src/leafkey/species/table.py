"""What is known of each species. All of it is model-labelled, not taken from a flora."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from leafkey.arrays import Indices
from leafkey.errors import SettingError, TableError
from leafkey.terms import Continent, LeafType, Margin
from leafkey.user_tables import name_key, read_table

DATA_FOLDER = Path(__file__).parent.parent / "data"
# Field marks that can be checked only by handling the plant.
_NEEDS_TOUCHING = re.compile(
    r"smell|scent|fragran|aroma|crush|\bsap\b|milky|pith|snap|\btorn\b|sandpaper|\brough|sticky|\bsoft", re.IGNORECASE
)


@dataclass(frozen=True)
class Species:
    name: str
    common_name: str = ""
    family: str = ""
    leaf_type: LeafType | None = None
    lobes: tuple[int, ...] = ()
    margins: tuple[Margin, ...] = ()
    native: tuple[Continent, ...] = ()
    synonyms: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    commonness: tuple[int, ...] = ()
    """In each of the regions of `places`: 0 in collections at most, 1 occasional, 2 frequent, 3 common."""
    harm: str = ""
    """What touching it does, if anything."""
    field_marks: str = ""

    def marks(self, may_touch: bool) -> str:
        """The field marks. Unless `may_touch`, those that need the plant to be handled are left out."""
        return self.field_marks if may_touch else without_touching(self.field_marks)


def without_touching(marks: str) -> str:
    """Those clauses of field marks that can be checked by eye alone."""
    text = "; ".join(one for one in marks.removesuffix(".").split("; ") if not _NEEDS_TOUCHING.search(one))
    return text and f"{text[0].upper()}{text[1:]}."


def plain_key(name: str) -> str:
    """A lookup key for a name that ignores case, accents, hybrid signs, spaces, hyphens and apostrophes."""
    words = [word for word in unicodedata.normalize("NFD", name_key(name)).split() if word != "x"]
    return re.sub(r"[\W_]", "", "".join(words)).replace("gray", "grey")


def genus_of(species: str) -> str:
    return name_key(species).partition(" ")[0].capitalize()


def genera_of(species: Iterable[object]) -> tuple[Indices, Indices]:
    """The distinct genera, sorted, and the index of each species' genus among them."""
    return np.unique([genus_of(str(name)) for name in species], return_inverse=True)


def all_species() -> list[Species]:
    return list(dict.fromkeys(_by_name().values()))


@cache
def lookup(name: str) -> Species:
    """The entry for a species, under its accepted name or a synonym; or an empty one."""
    return _by_name().get(plain_key(name), Species(name))


def accepted_name(name: str) -> str:
    """The name under which the table files a species; any other name as it is."""
    return lookup(name).name


def genus_names(genus: str) -> tuple[str, ...]:
    """A genus's common names, the usual one first."""
    return _genera().get(genus, ())


def family_of(name: str) -> str:
    """The family of a species or a genus; empty if the table has no member of that genus."""
    return next((one.family for one in all_species() if genus_of(one.name) == genus_of(accepted_name(name))), "")


def in_words(name: str) -> str:
    """A species' or a genus's common name, or else the name itself."""
    return lookup(name).common_name or next(iter(genus_names(name)), name)


def with_article(words: str) -> str:
    return f"{'an' if re.match(r'(?i)(?!eu|uta)[aeiou]', words) else 'a'} {words}"


@cache
def stated_counts() -> Mapping[tuple[str, str], tuple[int, int] | None]:
    """By species and trait, the usual numbers of leaflets and lobes. None where only the field marks should say."""
    return {
        (row["species"], row["trait"]): (int(row["fewest"]), int(row["most"])) if row["most"] else None
        for row in read_table(DATA_FOLDER / "leaf_counts.csv", ("species", "trait"))
    }


def margin_table(path: Path | None = None) -> Mapping[str, tuple[Margin, ...]]:
    """The terms allowed for each species, by `name_key`: a user's own table, or the built-in one."""
    if path is None:
        return {
            name_key(name): one.margins for one in all_species() if one.margins for name in (one.name, *one.synonyms)
        }
    table: dict[str, tuple[Margin, ...]] = {}
    for row in read_table(path, ("species", "margins")):
        try:
            terms = list(map(Margin.of, _listed(row["margins"])))
        except SettingError as error:
            raise TableError(f"{row.where}: {error}") from error
        if terms and not row["species"]:
            raise TableError(f"{row.where} names no species; fill it in")
        if terms:
            key = name_key(row["species"])
            table[key] = tuple(dict.fromkeys([*table.get(key, ()), *terms]))
    return table


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in re.split(r"[|,;/]", cell) if item.strip())


@cache
def _by_name() -> Mapping[str, Species]:
    entries = [
        Species(
            name=row["species"],
            common_name=row["common_name"],
            family=row["family"],
            leaf_type=LeafType(row["leaf_type"]) if row["leaf_type"] else None,
            lobes=tuple(map(int, _listed(row["lobes"]))),
            margins=tuple(map(Margin, _listed(row["margins"]))),
            native=tuple(map(Continent, _listed(row["native"]))),
            synonyms=_listed(row["synonyms"]),
            other_names=_listed(row["other_names"]),
            commonness=tuple(map(int, row["commonness"].replace(" ", ""))),
            harm=row["harm"],
            field_marks=row["field_marks"],
        )
        for row in read_table(DATA_FOLDER / "species.csv", ("species",))
    ]
    return {plain_key(name): one for one in entries for name in (one.name, *one.synonyms)}


@cache
def _genera() -> Mapping[str, tuple[str, ...]]:
    return {row["genus"]: _listed(row["names"]) for row in read_table(DATA_FOLDER / "genera.csv", ("genus",))}
