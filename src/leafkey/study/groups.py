"""Counts, means and spreads for each group of leaves."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from leafkey.errors import Failure, SettingError
from leafkey.study.metadata import PER_MASS, Metadata
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Measurement
from leafkey.user_tables import column_key

FOLDER = "folder"
_COUNTS = ("files", "failed", "count", "flagged", "without_scale")
_NUMBERS = tuple(trait.columns[0] for trait in TRAITS if trait.unit != "term")


@dataclass
class Group:
    files: set[str | None] = field(default_factory=set)
    failed: int = 0
    count: int = 0
    flagged: int = 0
    without_scale: int = 0
    samples: set[object] = field(default_factory=set)
    values: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


class Groups:
    """Leaflets are kept apart from whole leaves."""

    def __init__(self, by: Sequence[str], metadata: Metadata | None) -> None:
        self._metadata = metadata
        self.by = list(dict.fromkeys(map(self._column, by)))
        self.numbers = [*_NUMBERS, *(name for name in PER_MASS if metadata and name in metadata.columns)]
        self.groups: dict[tuple[tuple[str, ...], str], Group] = defaultdict(Group)
        self._spellings: dict[tuple[int, str], str] = {}

    def _column(self, name: str) -> str:
        if own := self._metadata and self._metadata.column(name):
            return own
        if column_key(name) in (*COLUMNS, FOLDER):
            return column_key(name)
        options = [*(self._metadata.columns if self._metadata else []), FOLDER, "file", "leaf_type"]
        close = difflib.get_close_matches(name, [*options, *COLUMNS], 1)
        raise SettingError(f"there is no column '{name}' to group by; try {', '.join(close or options)}")

    def names(self, result: Measurement | Failure) -> tuple[str, ...]:
        """`North` and `north` are one site, under the spelling that came first."""
        record = {"file": result.file, FOLDER: str(Path(result.file or "").parent)}
        if isinstance(result, Failure) and self._metadata:
            record |= self._metadata.of_file(result.file)
        record |= result.record
        texts = ["" if (value := record.get(column)) is None else str(value) for column in self.by]
        is_typed = [bool(self._metadata and column in self._metadata.columns) for column in self.by]
        return tuple(
            self._spellings.setdefault((number, " ".join(text.casefold().split())), text) if is_typed[number] else text
            for number, text in enumerate(texts)
        )

    def add(self, result: Measurement | Failure) -> None:
        group = self.groups[self.names(result), "leaflet" if result.record.get("leaflet") else "leaf"]
        group.files.add(result.file)
        if isinstance(result, Failure):
            group.failed += 1
            return
        group.count += 1
        group.flagged += bool(result.flags)
        group.without_scale += not result.px_per_cm
        # Leaves that were weighed together are one sample, however many they are.
        sample = self._metadata and self._metadata.sample_of(result)
        is_counted = sample in group.samples
        group.samples.add(sample)
        for name in self.numbers:
            if result[name] is not None and not (name in PER_MASS and is_counted):
                group.values[name].append(result[name])

    @property
    def columns(self) -> list[str]:
        return [
            *(f"by_{name}" if name in ("part", *_COUNTS) else name for name in self.by),
            "part",
            *_COUNTS,
            *(f"{name}_{kind}" for name in self.numbers for kind in ("n", "mean", "sd")),
        ]

    def rows(self) -> Iterator[list[object]]:
        for (names, part), group in sorted(self.groups.items()):
            counts = [len(group.files), *(getattr(group, name) for name in _COUNTS[1:])]
            yield [*names, part, *counts, *(cell for name in self.numbers for cell in _spread(group.values[name]))]


def _spread(values: list[float]) -> tuple[int, float | None, float | None]:
    mean = float(f"{np.mean(values):.6g}") if values else None
    return len(values), mean, float(f"{np.std(values, ddof=1):.6g}") if len(values) > 1 else None
