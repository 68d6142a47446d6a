"""Say, in a botanist's words, how a leaf compares with a species and how two species differ."""

from collections.abc import Callable

import numpy as np

from leafkey.arrays import Floats
from leafkey.naming.descriptors.remembered import NUMBERS, TERMS
from leafkey.species.table import lookup
from leafkey.training.model import Model

_COMMON_SHARE = 0.2

# For each number: what to look at, how to say a value or range, its decimals, and the slack beyond the usual range.
_WORDING: dict[str, tuple[str, str, int, Callable[[float], float]]] = {
    "lobe_count": ("the lobes", "{} palmate lobes", 0, lambda value: 0.5),
    "pinnate_lobe_count": ("the lobes", "{} side lobes", 0, lambda value: 1),
    "leaflet_count": ("the leaflets", "{} leaflets", 0, lambda value: 1),
    "length_to_width": ("the blade's proportions", "{} times as long as wide", 1, lambda value: 0.07 * value),
    "widest_at": ("the blade's shape", "widest at {} of its length", 2, lambda value: 0.03),
    "base_angle": ("the base", "base angle {}°", 0, lambda value: 6),
    "apex_angle": ("the apex", "apex angle {}°", 0, lambda value: 6),
    "tooth_count": ("the teeth", "{} teeth", 0, lambda value: 2 + 0.2 * value),
}
_ABSENT = {"lobe_count": 1, "pinnate_lobe_count": 0, "tooth_count": 0}


def _span(name: str, low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(f"{value:.{_WORDING[name][2]}f}" for value in (low, high)))


def _said(name: str, low: float, high: float) -> str:
    return _WORDING[name][1].format(_span(name, low, high)).replace("1 palmate lobes", "no palmate lobes")


def _spoken(terms: list[str]) -> str:
    return " or ".join(term.replace("_", " ") for term in terms)


def _usual_terms(model: Model, label: int, name: str) -> list[str]:
    """What the species table allows, and whatever else was often measured on the species' leaves."""
    entry = lookup(model.species[label])
    listed = list(entry.margins) if name == "margin" else [entry.leaf_type] * bool(entry.leaf_type)
    shares = getattr(model.profiles, name)[label]
    common = 2 * _COMMON_SHARE if listed else _COMMON_SHARE
    return list(
        dict.fromkeys(listed + [term for term, share in zip(TERMS[name], shares, strict=True) if share >= common])
    )


def compare(traits: Floats, model: Model, label: int) -> tuple[list[str], list[str]]:
    """The leaf's traits that agree with a species, and those that do not."""
    agrees: list[str] = []
    differs: list[str] = []
    for (name, options), index in zip(TERMS.items(), traits[len(NUMBERS) :], strict=True):
        usual = _usual_terms(model, label, name)
        if np.isfinite(index) and usual:
            term = options[int(index)]
            said = f"{'margin' if name == 'margin' else 'leaf'} {_spoken([term])}"
            if term in usual:
                agrees.append(said)
            else:
                differs.append(f"{said} (usually {_spoken(usual)})")
    for name, value, (low, _, high) in zip(
        NUMBERS, traits.tolist(), model.profiles.ranges[label].tolist(), strict=False
    ):
        if np.isfinite([value, low]).all() and not value == high == _ABSENT.get(name):
            slack = _WORDING[name][3](value)
            said = f"{_said(name, value, value)} (usually {_span(name, low, high)})"
            (agrees if low - slack <= value <= high + slack else differs).append(said)
    return agrees, differs


def tell_apart(model: Model, first: int, second: int) -> str:
    """The trait in which two species' leaves differ most."""
    names = model.species[first], model.species[second]
    for name, where in (("leaf_type", "how the leaf is divided"), ("margin", "the margin")):
        one, other = (_usual_terms(model, label, name) for label in (first, second))
        if one and other and not set(one) & set(other):
            return f"Look at {where}: {_spoken(one)} in {names[0]}, {_spoken(other)} in {names[1]}."
    ours, theirs = model.profiles.ranges[[first, second]]
    slack = np.array([_WORDING[name][3](value) for name, value in zip(NUMBERS, ours[:, 1], strict=True)])
    separation = np.nan_to_num(
        np.abs(ours[:, 1] - theirs[:, 1]) / (np.ptp(ours, axis=1) + np.ptp(theirs, axis=1) + 2 * slack)
    )
    best = int(separation.argmax())
    if separation[best] < 0.3:
        return f"Leaves of {names[0]} and {names[1]} measure much the same; look at bark, buds or fruit."
    name = NUMBERS[best]
    usual = [_said(name, *ranges[best, ::2]) for ranges in (ours, theirs)]
    return f"Look at {_WORDING[name][0]}: {usual[0]} in {names[0]}, {usual[1]} in {names[1]}."
