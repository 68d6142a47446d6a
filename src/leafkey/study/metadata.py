"""Join a user's own columns to the measured leaves."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from leafkey.errors import Failure, TableError
from leafkey.reading.inputs import ImageInput
from leafkey.study.mask_files import warn_of_new_numbers
from leafkey.study.matching import ImageNames
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import GEOMETRY, Measurement, Record
from leafkey.user_tables import Row, column_key, listed, read_table

MASS = "dry_mass_g"
PER_MASS = ("sla_cm2_per_g", "lma_g_per_m2")
_KEYS = ("file", "page", "leaf")
# Anything else stays text, so that tree 007 and plot 1.10 keep their names.
_WHOLE, _DECIMAL = re.compile(r"0|-?[1-9]\d{0,14}"), re.compile(r"-?(0|[1-9]\d*)[.,]\d+")

_Place: TypeAlias = tuple[int | None, int | None]
"""The page and the leaf that a row is about; None for all."""


class Metadata:
    def __init__(
        self,
        table: Path,
        images: Sequence[Path],
        warn: Callable[[str], None],
        *,
        confined: bool = False,
        rows: Sequence[Row] | None = None,
        at_point: bool = False,
    ) -> None:
        """`rows` take the place of the table's own. `at_point` says that only one leaf of each image is measured."""
        rows, names = rows or read_table(table, ["file"]), ImageNames(table, images, confined)
        if not rows:
            raise TableError(f"{table} has no rows under its header")
        self._warn, self._titles = warn, _titles(rows[0])
        if unnamed := [row for row in rows if row[""]]:
            raise TableError(f"{unnamed[0].where} has a value in a column with no name; name the column")
        self._has_mass, self._at_point = MASS in self._titles, at_point
        self._rows: dict[str, dict[_Place, tuple[Record, str]]] = {}
        unmatched = []
        for row in rows:
            if not row["file"]:
                raise TableError(f"{row.where} names no file; fill it in")
            if (image := names.image(row["file"], row.where)) is None:
                unmatched.append(f"{row.where} ({row['file']})")
                continue
            own, place = self._rows.setdefault(str(image), {}), (row.count("page"), row.count("leaf"))
            values = self._values(row)
            if own.setdefault(place, (values, row.where))[0] != values:
                raise TableError(
                    f"{row.where} and {own[place][1]} differ about {row['file']}; keep one, or add a `leaf` column"
                )
        if not self._rows:
            raise TableError(f"no row of {table} names one of these images; the first is {unmatched[0]}")
        if unmatched:
            warn(f"These rows match no image: {listed(unmatched)}.")
        if bare := [str(image) for image in images if str(image) not in self._rows]:
            warn(f"These images have no row in {table}: {listed(bare)}.")

    @classmethod
    def of(cls, table: Path, sources: Sequence[ImageInput], warn: Callable[[str], None], at_point: bool) -> "Metadata":
        """For images that were given as paths, and may have masks."""
        names = [Path(source.name or "") for source in sources]
        metadata = cls(table, names, warn, at_point=at_point)
        places = (metadata._rows.get(str(name), ()) for name in names)
        by_number = (source for source, own in zip(sources, places, strict=True) if any(leaf for _, leaf in own))
        warn_of_new_numbers(by_number, table, warn)
        return metadata

    @property
    def columns(self) -> list[str]:
        return [*self._titles.values(), *(PER_MASS if self._has_mass else ())]

    def column(self, name: str) -> str | None:
        """The column that a person means, whatever the letter case."""
        return self._titles.get(column_key(name))

    def of_file(self, file: str | None) -> Record:
        return self._rows.get(str(file), {}).get((None, None), ({}, ""))[0]

    def joined(self, results: Iterable[Measurement | Failure]) -> list[Measurement | Failure]:
        """All the results of one file. A leaf's own row outranks its page's, and that its file's."""
        results = list(results)
        leaves = [one for one in results if isinstance(one, Measurement)]
        rows = self._rows.get(str(Path(results[0].file or "")), {}) if results else {}
        covered = {place: [one for one in leaves if _covers(place, one)] for place in rows}
        if leaves and (idle := [where for place, (_, where) in rows.items() if not covered[place]]):
            self._warn(f"These rows match no leaf of {leaves[0].file}: {listed(idle)}.")

        def extended(leaf: Measurement) -> Measurement:
            added: Record = dict.fromkeys(self.columns)
            sample = None
            for place in _covering(rows, leaf):
                added |= rows[place][0]
                if mass := rows[place][0].get(MASS):
                    sample = leaf.file, place
                    # A page that failed may have held leaves that were weighed too. So may the rest of an image.
                    is_all = any(place) or len(leaves) == len(results)
                    is_all &= bool(place[1]) or not (self._at_point and leaf.left_out)
                    added |= _per_mass(covered[place] if is_all and not leaf.leaflet else [], mass)
            return replace(leaf, record=leaf.record | added, sample=sample)

        return [
            extended(one) if isinstance(one, Measurement) else replace(one, metadata=self.of_file(one.file))
            for one in results
        ]

    def _values(self, row: Row) -> Record:
        values: Record = {title: _value(row, key) for key, title in self._titles.items() if row.filled(key)}
        if MASS in values and not values[MASS] > 0:
            raise TableError(f"{row.where}: {MASS} must be above 0; leave it empty if it is unknown")
        return values


def _titles(row: Row) -> dict[str, str]:
    """Each column keeps its name, unless leafkey has one like it."""
    taken = {*COLUMNS, *GEOMETRY, *PER_MASS}
    titles = {key: f"metadata_{key}" if key in taken else title for key, title in row.titles.items()}
    return {key: MASS if key == MASS else title for key, title in titles.items() if key and key not in _KEYS}


def _value(row: Row, key: str) -> str | float | None:
    text = row[key]
    if key == MASS:
        return row.number(key)
    if _WHOLE.fullmatch(text):
        return int(text)
    is_plain = _DECIMAL.fullmatch(text) and not row.is_ambiguous(text)
    return _Decimal(text.replace(",", ".")) if is_plain else text


class _Decimal(float):
    """A number that is written out as it was typed."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text

    __repr__ = __str__


def _covers(place: _Place, leaf: Measurement) -> bool:
    return place[0] in (None, leaf.page) and place[1] in (None, leaf.leaf)


def _covering(places: Iterable[_Place], leaf: Measurement) -> list[_Place]:
    """From the most general to the leaf's own."""
    return sorted((one for one in places if _covers(one, leaf)), key=lambda one: (bool(one[1]), bool(one[0])))


def _per_mass(leaves: list[Measurement], mass: float) -> Record:
    """One mass is shared among its leaves by their areas, so each gets the same figures."""
    areas = [one.leaf_area_cm2 for one in leaves if not one.leaflet]
    if not areas or None in areas:
        return dict.fromkeys(PER_MASS)
    return dict(
        zip(PER_MASS, (float(f"{one:.6g}") for one in (sum(areas) / mass, 1e4 * mass / sum(areas))), strict=True)
    )
