"""Describe in botanical terms how a leaf compares with each candidate, and how two species differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats
from leafkey.naming.descriptors.profile_traits import NUMBERS, TERMS
from leafkey.naming.model import Model
from leafkey.naming.sentences import SENTENCES
from leafkey.species.look_alikes import contrast
from leafkey.species.table import in_words, lookup, stated_counts, without_touching
from leafkey.terms import BLADE_TYPES, LeafType, Margin

_COMMON_SHARE = 0.2
# These differ only in how deep the lobes are cut, which varies on one tree, so neither counts against the other.
_LOBED_MARGINS = frozenset({Margin.LOBATE, Margin.PINNATIFID})


@dataclass(frozen=True)
class _NumericTrait:
    part: str
    """The part of the leaf, as named in advice to the user."""
    wording: str
    decimals: int
    tolerance: Callable[[float], float]
    """How far outside the usual range a value may lie and still agree."""
    absent: int | None = None
    """The count that means there are none."""

    def text(self, low: float, high: float) -> str:
        return self.wording.format(self.span(low, high))

    def span(self, low: float, high: float) -> str:
        if low == high == self.absent:
            return "no"
        return " to ".join(dict.fromkeys(f"{value:.{self.decimals}f}" for value in (low, high)))


_NUMERIC_TRAITS = {
    "lobe_count": _NumericTrait("the lobes", "{} palmate lobes", 0, lambda value: 0.5, absent=1),
    "pinnate_lobe_count": _NumericTrait("the lobes", "{} side lobes", 0, lambda value: 1.5, absent=0),
    "leaflet_count": _NumericTrait("the leaflets", "{} leaflets", 0, lambda value: 0.2 * value),
    "length_to_width": _NumericTrait(
        "the blade's proportions", "{} times as long as wide", 1, lambda value: 0.1 * value
    ),
    "widest_at": _NumericTrait("the blade's shape", "widest at {} of its length", 2, lambda value: 0.04),
    "base_angle": _NumericTrait("the base", "base angle {}°", 0, lambda value: 10),
    "apex_angle": _NumericTrait("the apex", "apex angle {}°", 0, lambda value: 10),
    "tooth_count": _NumericTrait("the teeth", "{} teeth", 0, lambda value: 2 + 0.2 * value, absent=0),
}
# A range wider than this many tolerances is too vague to report.
_WIDEST_RANGE = 4.5


def _in_words(terms: Sequence[str]) -> str:
    return " or ".join(term.replace("_", " ") for term in terms)


def usual_terms(model: Model, label: int, name: str) -> list[str]:
    """The terms that the species table allows; for a species that it lacks, those that were often measured."""
    entry = lookup(model.species[label])
    if entry.leaf_type:
        unlobed_too = [LeafType.SIMPLE] * (1 in entry.lobes) + [LeafType.PALMATELY_LOBED] * (
            max(entry.lobes, default=1) > 1
        )
        return list(entry.margins) if name == "margin" else list(dict.fromkeys([entry.leaf_type, *unlobed_too]))
    shares = getattr(model.profiles, name)[label]
    return [term for term, share in zip(TERMS[name], shares, strict=True) if share >= _COMMON_SHARE]


def usual_range(model: Model, label: int, name: str) -> tuple[float, float] | None:
    """A trait's usual range in a species, or None if its training leaves gave no clear range."""
    entry, number = lookup(model.species[label]), _NUMERIC_TRAITS[name]
    low, middle, high = model.profiles.ranges[label, NUMBERS.index(name)].tolist()
    if (entry.name, name) in stated_counts():
        return stated_counts()[entry.name, name]
    # Leaflets that overlap or have fallen are miscounted, so a listed species never goes by its measured counts.
    if entry.leaf_type and (entry.leaf_type not in BLADE_TYPES or name == "leaflet_count"):
        return None
    if name == "pinnate_lobe_count" and entry.margins and (high > 0) == _LOBED_MARGINS.isdisjoint(entry.margins):
        return None
    if name == "lobe_count" and entry.lobes:
        low, middle, high = min(entry.lobes), max(entry.lobes), max(entry.lobes)
        return None if low == 1 < high else (low, high)
    if name == "tooth_count" and entry.margins and (high == 0) != ("entire" in entry.margins):
        return None
    # A range from none to many means that some training leaves were measured wrongly.
    if not np.isfinite(low) or low == number.absent != high or high - low > _WIDEST_RANGE * number.tolerance(middle):
        return None
    return low, high


def usual_traits(model: Model, label: int) -> list[str]:
    """The ranges that a person can check by eye, in words.

    Teeth and side lobes are left out: small training images hide fine teeth, and shallow lobes are counted as teeth.
    """
    spans = {name: usual_range(model, label, name) for name in ("lobe_count", "leaflet_count", "length_to_width")}
    return [
        _NUMERIC_TRAITS[name].text(*span)
        for name, span in spans.items()
        if span and span[1] != _NUMERIC_TRAITS[name].absent
    ]


def _trait_agreement(traits: Floats, model: Model, label: int) -> dict[str, tuple[bool, str]]:
    """For each trait known for both the leaf and the species: whether they agree, and a phrase that describes it."""
    agreement = {}
    for (name, options), index in zip(TERMS.items(), traits[len(NUMBERS) :], strict=True):
        if np.isfinite(index) and (usual := usual_terms(model, label, name)):
            term = options[int(index)]
            if term in _LOBED_MARGINS and term not in usual and _LOBED_MARGINS.intersection(usual):
                agreement[name] = True, "margin lobed"
                continue
            phrase = f"{'margin' if name == 'margin' else 'leaf'} {_in_words([term])}"
            agreement[name] = term in usual, phrase if term in usual else f"{phrase} (usually {_in_words(usual)})"
    for name, value in zip(NUMBERS, traits.tolist(), strict=False):
        number = _NUMERIC_TRAITS[name]
        if np.isfinite(value) and (span := usual_range(model, label, name)) and not value == span[1] == number.absent:
            near = span[0] - number.tolerance(value) <= value <= span[1] + number.tolerance(value)
            usually = "none" if span[1] == number.absent else number.span(*span)
            agreement[name] = (
                near and number.absent not in (value, span[1]),
                f"{number.text(value, value)} (usually {usually})",
            )
    return agreement


def compare(
    traits: Floats, model: Model, labels: Sequence[int], rivals: Sequence[int]
) -> list[tuple[list[str], list[str]]]:
    """For each of `labels`, the traits that agree and that differ. One that fits all the `rivals` is left out."""
    agreement = {label: _trait_agreement(traits, model, label) for label in dict.fromkeys([*labels, *rivals])}
    discriminating = {name for label in rivals for name, (agrees, _) in agreement[label].items() if not agrees}
    return [
        (
            [
                phrase
                for name, (agrees, phrase) in agreement[label].items()
                if agrees and (name in discriminating or len(rivals) == 1)
            ],
            [phrase for agrees, phrase in agreement[label].values() if not agrees],
        )
        for label in labels
    ]


def tell_apart(model: Model, first: int, second: int, may_touch: bool = True) -> str:
    """What marks out two listed look-alikes; or else a trait in which their leaves do not overlap, and field marks."""
    species = model.species[first], model.species[second]
    listed = contrast(*species)
    marks = listed or [lookup(name).field_marks for name in species]
    parts = [
        None if listed else distinguishing_trait(model, first, second),
        *(titled_marks(name, own, may_touch) for name, own in zip(species, marks, strict=True)),
    ]
    return " ".join(filter(None, parts)) or SENTENCES["no_difference"].format(
        first_name=in_words(species[0]), second_name=in_words(species[1])
    )


def titled_marks(species: str, marks: str, may_touch: bool) -> str:
    """The marks after the species' name; empty if there are none to give."""
    name, text = in_words(species), marks if may_touch else without_touching(marks)
    return text and f"{name[0].upper()}{name[1:]}: {text[0].lower()}{text[1:]}"


@dataclass(frozen=True)
class UsualTrait:
    """What is usual for a species, in a form that can be set against another's."""

    part: str
    phrase: str
    terms: tuple[str, ...] = ()
    """The terms of a trait that is not a number, with all lobed margins as one."""
    low: float = 0
    high: float = 0
    tolerance: float = 1


def comparable_traits(model: Model, label: int) -> dict[str, UsualTrait]:
    """Those that are known for the species. Terms come first, since they are easier to see."""
    traits = {}
    for name, part in (("leaf_type", "how the leaf is divided"), ("margin", "the margin")):
        if terms := usual_terms(model, label, name):
            merged = tuple("lobed" if term in _LOBED_MARGINS else term for term in terms)
            traits[name] = UsualTrait(part, _in_words(terms), merged)
    for name, number in _NUMERIC_TRAITS.items():
        if span := usual_range(model, label, name):
            traits[name] = UsualTrait(number.part, number.text(*span), (), *span, number.tolerance(span[1]))
    return traits


def distinguishing_trait(model: Model, first: int, second: int) -> str | None:
    """The first term that two species never share; or else the number in which they are furthest apart."""
    ours, theirs = (comparable_traits(model, label) for label in (first, second))
    pairs = [(ours[name], theirs[name]) for name in ours if name in theirs]

    def gap(pair: tuple[UsualTrait, UsualTrait]) -> float:
        one, other = pair
        if one.terms:
            return np.inf if set(one.terms).isdisjoint(other.terms) else 0
        return max(one.low - other.high, other.low - one.high) / one.tolerance

    if not (apart := [pair for pair in pairs if gap(pair) > 1]):
        return None
    one, other = max(apart, key=gap)
    names = {"first_name": in_words(model.species[first]), "second_name": in_words(model.species[second])}
    return SENTENCES["look_at"].format(part=one.part, first=one.phrase, second=other.phrase, **names)
