"""The name that a person gives a tree, in the `species` column of a table of corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafkey.errors import CorrectionError
from leafkey.geometry.outline import contains
from leafkey.naming.answer import Answer
from leafkey.naming.sentences import warning_of
from leafkey.reading.corrections import Correction
from leafkey.reading.reading import Reading
from leafkey.species.checklist import match_names
from leafkey.species.table import all_species, genus_of, in_words, lookup, plain_key
from leafkey.terms import Verdict
from leafkey.user_tables import name_key


@dataclass(frozen=True)
class GivenName:
    name: str
    rank: Verdict
    is_known: bool = True
    """False for a name that is kept as it was written."""


def given_name(
    rows: Iterable[Correction], page: int, leaf: Reading | None, model_species: Sequence[str]
) -> GivenName | None:
    """The name that the rows give to this page's `leaf`. With no leaf outlined, any row about the page counts."""

    def is_about_leaf(row: Correction) -> bool:
        if leaf is None or not (row.point or row.leaf):
            return (row.page or page) == page
        if row.leaf:
            return row.leaf == leaf.number
        is_on_leaf = row.point == leaf.anchor or contains(leaf.outline, np.array(row.point))
        return (row.page or 1) == page and is_on_leaf

    names = {_meant(row, model_species): row for row in rows if row.species and is_about_leaf(row)}
    if len(names) > 1:
        raise CorrectionError(f"{list(names.values())[1].where} gives the tree a second species; keep one")
    return next(iter(names), None)


def with_given_name(answer: Answer, given: GivenName) -> Answer:
    """The answer under a person's name. Its candidates stay leafkey's own, and so does any warning."""
    words = in_words(given.name)
    warning = warning_of(given.name) if lookup(given.name).harm else answer.warning
    called = given.name if words == given.name else f"{words} ({given.name})"
    own = answer.summary.removeprefix(answer.warning or "").strip()
    return replace(
        answer,
        verdict=given.rank,
        name=given.name,
        common_name=None if words == given.name else words,
        probability=None,
        summary=f"{warning or ''} You named it {called}. leafkey's own answer: {own}".strip(),
        warning=warning,
        advice=[],
        notes=answer.notes + [f"leafkey does not know '{given.name}', and kept it as written."] * (not given.is_known),
    )


def _meant(row: Correction, model_species: Sequence[str]) -> GivenName:
    """A name may be Latin, a synonym, an everyday name or a genus. A user's model keeps its own spelling."""
    text, listed = " ".join(row.species.split()), {lookup(name).name for name in model_species}
    species = [*model_species, *(one.name for one in all_species() if one.name not in listed)]
    exact = [name for name in species if plain_key(text) in (plain_key(name), plain_key(lookup(name).common_name))]
    matched = sorted(exact or match_names([text], species)[0])
    words, genera = name_key(text).split(), set(map(genus_of, matched))
    if not matched:
        return GivenName(text, Verdict.SPECIES if len(words) > 1 else Verdict.GENUS, is_known=False)
    if len(genera) == 1 and not exact:
        (genus,) = genera
        is_bare_genus = genus_of(text) == genus and not lookup(" ".join(words[:2])).family
        if len(matched) > 1 or is_bare_genus:
            return GivenName(genus, Verdict.GENUS)
    if len(matched) > 1:
        raise CorrectionError(f"{row.where}: '{text}' may mean {' or '.join(matched[:4])}; give the Latin name")
    return GivenName(matched[0], Verdict.SPECIES)
