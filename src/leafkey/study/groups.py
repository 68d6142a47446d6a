"""Counts, means, spreads and the shares of each term, for each group of leaves."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from leafkey.errors import Failure, SettingError
from leafkey.study.metadata import PER_MASS
from leafkey.terms import ApexTerm, BaseTerm, LeafType, Margin, ShapeTerm
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Measurement, Record
from leafkey.user_tables import column_key

FOLDER = "folder"
TERMS: dict[str, Sequence[str]] = {
    "leaf_type": list(LeafType),
    "blade_shape": list(ShapeTerm),
    "base_shape": list(BaseTerm),
    "apex_shape": list(ApexTerm),
    "margin": list(Margin),
    "margin_type": ("toothed", "untoothed"),
}
_NUMERIC_TRAITS = [trait for trait in TRAITS if trait.unit != "term"]
_STATISTICS = ("n", "mean", "sd", "se")

Names: TypeAlias = tuple[str, ...]
"""A leaf's values in the columns that it is grouped by."""


@dataclass(frozen=True, kw_only=True)
class SummaryOptions:
    """Each has the name of an option of the command and of a keyword in Python."""

    by: Sequence[str] = ()
    unit: Sequence[str] = ()
    traits: Sequence[str] = ()
    """Each may be several names with commas between them."""
    skip_flagged: bool = False


@dataclass
class Group:
    files: set[str | None] = field(default_factory=set)
    failed: int = 0
    count: int = 0
    flagged: int = 0
    without_scale: int = 0
    without_unit: int = 0
    samples: set[Hashable] = field(default_factory=set)
    units: dict[Names | None, dict[str, list[float]]] = field(default_factory=dict)
    """Each unit's values of each trait; a term's are 0 or 1. Where no unit was chosen, all are under None."""

    def values(self, name: str) -> list[float]:
        """The independent values of a trait: one for each leaf, or the mean of each unit."""
        if None in self.units:
            return self.units[None].get(name, [])
        return [float(np.mean(own[name])) for own in self.units.values() if name in own]


class Groups:
    """Takes results one by one, so that they need not all be in memory. Leaflets are kept apart from whole leaves."""

    def __init__(self, options: SummaryOptions, own_columns: Sequence[str] = (), fourier: Sequence[str] = ()) -> None:
        """`own_columns` are the metadata's, and `fourier` the coefficients'. Unknown names are a `SettingError`."""
        self.options, self._own_columns = options, {column_key(name): name for name in own_columns}
        self.by, self.unit = (list(dict.fromkeys(map(self._column, own))) for own in (options.by, options.unit))
        self.traits = self._traits([name for name in PER_MASS if name in own_columns], fourier)
        self.groups: dict[tuple[Names, str], Group] = defaultdict(Group)
        self._spellings: dict[tuple[str, str], str] = {}

    def _column(self, name: str) -> str:
        if own := self._own_columns.get(column_key(name)):
            return own
        if column_key(name) in (*COLUMNS, FOLDER):
            return column_key(name)
        options = [*self._own_columns.values(), FOLDER, "file", "leaf_type"]
        close = difflib.get_close_matches(name, [*options, *COLUMNS], 1)
        raise SettingError(f"there is no column '{name}' to group by; try {', '.join(close or options)}")

    def _traits(self, per_mass: list[str], fourier: Sequence[str]) -> list[str]:
        usual = [*(trait.columns[0] for trait in _NUMERIC_TRAITS), *per_mass, *TERMS]
        known = {name: name for name in (*usual, *fourier)}
        for trait in _NUMERIC_TRAITS:
            known |= {trait.name: trait.columns[0]} | {column: column for column in trait.columns}
        names = [column_key(name) for text in self.options.traits for name in text.split(",") if name.strip()]
        for name in names:
            if name in PER_MASS and not per_mass:
                raise SettingError(f"{name} needs a column dry_mass_g in the metadata")
            if name not in known:
                close = [one for one in known if one.startswith(name)] or difflib.get_close_matches(name, known)
                raise SettingError(f"there is no trait '{name}' to summarise; try {', '.join((close or usual)[:3])}")
        return list(dict.fromkeys(known[name] for name in names)) or usual

    def names(self, result: Measurement | Failure, columns: Sequence[str]) -> Names:
        """`North` and `north` are one site, under the spelling that came first."""
        record = {"file": result.file, FOLDER: str(Path(result.file or "").parent)}
        record |= (result.metadata if isinstance(result, Failure) else {}) | result.record

        def name(column: str) -> str:
            text = "" if (value := record.get(column)) is None else str(value)
            is_typed = column in self._own_columns.values()
            return self._spellings.setdefault((column, " ".join(text.casefold().split())), text) if is_typed else text

        return tuple(map(name, columns))

    def is_used(self, leaf: Measurement) -> bool:
        """Whether the leaf enters the means."""
        return not (self.options.skip_flagged and leaf.flags) and all(self.names(leaf, self.unit))

    def add(self, result: Measurement | Failure) -> None:
        group = self.groups[self.names(result, self.by), "leaflet" if result.record.get("leaflet") else "leaf"]
        group.files.add(result.file)
        if isinstance(result, Failure):
            group.failed += 1
            return
        unit = self.names(result, self.unit)
        group.count += 1
        group.flagged += bool(result.flags)
        group.without_scale += not result.px_per_cm
        group.without_unit += not all(unit)
        if not self.is_used(result):
            return
        # Leaves that were weighed together are one sample, however many they are.
        is_counted = (unit, result.sample) in group.samples
        group.samples.add((unit, result.sample))
        values = group.units.setdefault(unit or None, {})
        for name in self.traits:
            if (value := result.record.get(name)) is None or (name in PER_MASS and is_counted):
                continue
            shares = {share_column(name, term): float(value == term) for term in TERMS.get(name, ())}
            for column, number in (shares or {name: value}).items():
                values.setdefault(column, []).append(number)

    def report(self, warn: Callable[[str], None]) -> None:
        if count := sum(group.without_unit for (_, part), group in self.groups.items() if part == "leaf"):
            warn(f"Leaves with no {' or '.join(self.unit)} are left out of the means: {count}. Fill it in for them.")

    @property
    def columns(self) -> list[str]:
        return list(self._row(("",) * len(self.by), "leaf", Group()))

    def rows(self) -> list[Record]:
        return [self._row(names, part, group) for (names, part), group in sorted(self.groups.items())]

    def _row(self, names: Names, part: str, group: Group) -> Record:
        row: Record = {"part": part, "files": len(group.files)}
        row |= {name: getattr(group, name) for name in ("failed", "count", "flagged", "without_scale")}
        if self.unit:
            row |= {"units": len(group.units), "without_unit": group.without_unit}
        for trait in self.traits:
            row |= _shares(trait, group) if trait in TERMS else _spread(trait, group.values(trait))
        return {
            f"by_{column}" if column in row else column: name for column, name in zip(self.by, names, strict=True)
        } | row


def share_column(trait: str, term: str) -> str:
    return f"{trait}_{term}_share"


def _shares(trait: str, group: Group) -> Record:
    values = {column: group.values(column) for column in (share_column(trait, term) for term in TERMS[trait])}
    count = max(map(len, values.values()))
    return {f"{trait}_n": count} | {column: _rounded(np.mean(own)) if own else None for column, own in values.items()}


def _spread(trait: str, values: list[float]) -> Record:
    mean = _rounded(np.mean(values)) if values else None
    errors = [_rounded(np.std(values, ddof=1) / np.sqrt(n)) if len(values) > 1 else None for n in (1, len(values))]
    return {f"{trait}_{kind}": cell for kind, cell in zip(_STATISTICS, (len(values), mean, *errors), strict=True)}


def _rounded(value: float | np.floating) -> float:
    return float(f"{value:.6g}")
