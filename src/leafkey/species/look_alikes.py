"""The species that a person might take for one another, and how to tell them apart. All of it is model-labelled."""

from collections.abc import Iterable, Mapping
from functools import cache

from leafkey.species.table import DATA_FOLDER, Species, accepted_name, genus_of, lookup
from leafkey.user_tables import read_table

_MOST_RELATIVES = 3


def contrast(species: str, other: str) -> tuple[str, str] | None:
    """What marks out each of two look-alikes from the other; None if they are not listed together."""
    species, other = accepted_name(species), accepted_name(other)
    groups = (group for group in _groups().get(species, ()) if other in group and other != species)
    return next(((group[species], group[other]) for group in groups), None)


def look_alikes(species: str, among: Iterable[str]) -> list[str]:
    """Those of `among` that resemble a species and grow in a region where it does, the likeliest to be met first.

    A species that is in no listed group gets the commonest of its genus that have the same kind of leaf.
    """
    entry = lookup(species)
    groups = _groups().get(entry.name, [])
    if groups:
        alike = [name for name in among if any(lookup(name).name in group for group in groups)]
    else:
        alike = [name for name in among if _is_similar_relative(entry, lookup(name))]
    overlap = {name: _shared_range(entry, lookup(name)) for name in alike if lookup(name) != entry}
    ranked = sorted(filter(overlap.get, overlap), key=lambda name: -overlap[name])
    return ranked if groups else ranked[:_MOST_RELATIVES]


def _is_similar_relative(one: Species, other: Species) -> bool:
    if one.family != other.family or one.leaf_type != other.leaf_type or genus_of(one.name) != genus_of(other.name):
        return False
    return one.margins[:1] == other.margins[:1]


def _shared_range(one: Species, other: Species) -> int:
    return sum(ours * theirs for ours, theirs in zip(one.commonness, other.commonness, strict=False))


@cache
def _groups() -> Mapping[str, list[dict[str, str]]]:
    """For each species, the groups that it is in. A group gives each member's marks."""
    marks_by_group: dict[str, dict[str, str]] = {}
    groups: dict[str, list[dict[str, str]]] = {}
    for row in read_table(DATA_FOLDER / "look_alikes.csv", ("group", "species", "marks")):
        group = marks_by_group.setdefault(row["group"], {})
        group[row["species"]] = row["marks"]
        groups.setdefault(row["species"], []).append(group)
    return groups
