"""Match a local list of trees to the species that a model knows."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from leafkey.species.table import genus_names, genus_of, lookup, plain_key
from leafkey.user_tables import column_key, name_key, read_list

_NAME_COLUMNS = (
    "species", "scientificname", "scientific_name", "latin_name", "botanical_name", "taxon", "taxon_name", "binomial",
    "art", "espèce", "especie", "specie", "soort", "specificepithet", "specific_epithet", "epithet", "name",
)  # fmt: skip
_GENUS_COLUMNS = ("genus", "gattung", "genre", "género", "genere", "geslacht")
_UNSPECIFIED_EPITHETS = ("sp", "spp", "spec", "species")


def read_checklist(path: Path) -> list[str]:
    """The names in a file: one on each line, or a table, in which a row's genus and species columns form one name."""
    rows = [[cell.strip() for cell in row] for row in read_list(path) if not "".join(row).lstrip().startswith("#")]
    for number, row in enumerate(rows[:100]):
        header = list(map(column_key, row))
        named, genus = (
            next((header.index(n) for n in names if n in header), None) for names in (_NAME_COLUMNS, _GENUS_COLUMNS)
        )
        if named is not None:
            body = [dict(enumerate(cells)) for cells in rows[number + 1 :] if cells != row]
            names = (_joined("" if genus is None else cells.get(genus, ""), cells.get(named, "")) for cells in body)
            return [name for name in names if name]
    return [
        name for row in rows for name in _names_in([cell for cell in row if re.search(r"[^\W\d]", cell)], len(rows) > 1)
    ]


def _joined(genus: str, name: str) -> str:
    return (
        name
        if not genus or (genus_of(name) == genus_of(genus) and " " in name_key(name))
        else f"{genus} {name}".strip()
    )


def _names_in(cells: list[str], is_table: bool) -> list[str]:
    """The names in a row with no known header. Genus and epithet are joined; a listed species' genus is dropped."""
    names: list[str] = []
    for cell in cells:
        follows_genus = names and re.fullmatch(r"[A-Z][A-Za-z]+", names[-1]) and genus_of(cell) != genus_of(names[-1])
        if follows_genus and (
            lookup(f"{names[-1]} {cell}").family or (is_table and re.fullmatch(r"(x )?[a-z-]+\.?", cell))
        ):
            names[-1] += f" {cell}"
        else:
            names.append(cell)
    species = [name for name in names if len(name.replace("_", " ").split()) > 1]
    implied = {
        plain_key(word) for name in species for word in (genus_of(lookup(name).name), *genus_names(genus_of(name)))
    }
    return [name for name in names if name in species or plain_key(name) not in implied]


def match_names(names: Iterable[str], species: Sequence[str]) -> tuple[set[str], list[str]]:
    """The species that the names mean, and the names that mean none of them.

    A name may be a synonym, an everyday name or a genus, and may carry an author or a variety.
    """
    species_by_name = _species_by_name(tuple(species))
    matched: set[str] = set()
    unknown = []
    for name in dict.fromkeys(names):
        bare = re.sub(r"^(\d+[.)]|[-*•])\s+", "", name)
        words = [
            word
            for word in re.split(r"[\s_]+", bare.replace("\N{MULTIPLICATION SIGN}", " "))
            if word not in ("", "x", "X")
        ]
        genus = words[0] if len(words) == 2 and plain_key(words[1]) in _UNSPECIFIED_EPITHETS else ""
        whole = plain_key(bare)
        keys = (
            whole,
            plain_key(" ".join(words[:2])),
            plain_key(genus),
            whole.removesuffix("s"),
            whole.removesuffix("es"),
            re.sub("ies$", "y", whole),
        )
        found = next((species_by_name[key] for key in keys if key in species_by_name), set())
        matched |= found
        if not found:
            unknown.append(name)
    return matched, unknown


def names_for(species: str) -> list[str]:
    """Every name by which people may refer to a species or its genus."""
    entry, genus = lookup(species), genus_of(species)
    names = [species, entry.name, *entry.synonyms, entry.common_name, *entry.other_names, genus, *genus_names(genus)]
    # A name is often used without its leading "common": "hazel" for "common hazel".
    return [name for name in dict.fromkeys([*names, re.sub("^common ", "", entry.common_name)]) if name]


@lru_cache(maxsize=4)
def _species_by_name(species: tuple[str, ...]) -> dict[str, set[str]]:
    species_by_name: dict[str, set[str]] = {}
    for one in species:
        for name in names_for(one):
            species_by_name.setdefault(plain_key(name), set()).add(one)
    return species_by_name
