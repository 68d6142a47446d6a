"""The prior weight of each species at a location, whether it grows wild or is planted there."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from leafkey.arrays import Floats, Indices
from leafkey.errors import SettingError
from leafkey.species.table import DATA_FOLDER, accepted_name, lookup
from leafkey.user_tables import read_table

Position: TypeAlias = tuple[float, float]
"""Latitude and longitude in degrees."""


@dataclass(frozen=True)
class Region:
    name: str
    boxes: tuple[tuple[float, float, float, float], ...]
    """South, north, west and east."""

    def degrees_from(self, position: Position) -> float:
        latitude, longitude = position
        return min(
            math.hypot(
                max(south - latitude, latitude - north, 0),
                max(west - longitude, longitude - east, 0) * math.cos(math.radians(latitude)),
            )
            for south, north, west, east in self.boxes
        )


# In the order of the digits in the species table.
REGIONS = (
    Region("northern Europe", ((55, 71.5, 4, 45), (63, 67, -25, -13))),
    Region("western Europe", ((43, 55, -11, 7), (55, 61, -9, 0))),
    Region("central and eastern Europe", ((45, 55, 7, 45), (42.5, 45, 17, 30))),
    Region("the Mediterranean", ((35.5, 43, -10, 30), (43, 45, 3, 17), (34.5, 41, 22, 35))),
    Region("north-eastern North America", ((37.5, 54, -93, -52),)),
    Region("south-eastern North America", ((25, 37.5, -96.5, -75),)),
    Region("the plains of North America", ((26, 37.5, -104, -96.5), (37.5, 57, -104, -93), (49, 57, -114, -104))),
    Region("north-western North America", ((41, 49, -125, -104), (49, 62, -152, -114))),
    Region("south-western North America", ((31, 41, -125, -104),)),
)
# The prior weight at each level of `Species.commonness`.
_PRIOR_BY_COMMONNESS = np.array([0.03, 0.25, 0.6, 1.0])
# For a species whose commonness the table does not give.
_UNLISTED_PRIOR = 0.6
# A region's weight decays exponentially with distance from it, on this scale.
_BLEND_DEGREES = 1.5
# A location further than this from every region is not covered.
_COVERAGE_DEGREES = 1.0
# The least prior weight of a species near its native range.
_NATIVE_PRIOR = 0.5
# How near counts.
_NATIVE_DEGREES = 1.5
# The width of the Gaussian kernel that spreads a city's tree inventory to its surroundings.
_CITY_DEGREES = 4.0
# Flattens the prior when the location is unknown.
_NO_PLACE_EXPONENT = 0.75


def position_of(near: object) -> Position:
    """From two numbers, or from text such as "51.45,-2.59" or "51.45° N, 2.59° W"."""
    try:
        latitude, longitude = _degrees_in(near) if isinstance(near, str) else map(float, near)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        latitude = longitude = math.nan
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise SettingError("give the place as latitude and longitude in degrees, such as 51.5,-0.12")
    return latitude, longitude


def _degrees_in(text: str) -> list[float]:
    text = text.strip("()[] ").upper().replace("°", "").replace("\N{MINUS SIGN}", "-")
    if compass := re.fullmatch(r"([\d.]+)\s*([NS])[\s,]*([\d.]+)\s*([EW])", text):
        return [float(compass[at]) * (-1 if compass[at + 1] in "SW" else 1) for at in (1, 3)]
    return list(map(float, text.split(",")))


def towns() -> list[dict[str, Any]]:
    """Places to pick by name, from GeoNames, the largest first. `country` is an ISO 3166 code."""
    return [
        {
            "names": [row["town"], *filter(None, row["other_names"].split("|"))],
            "state": row["state"],
            "country": row["country"],
            "position": position_of((row["latitude"], row["longitude"])),
        }
        for row in read_table(DATA_FOLDER / "towns.csv", ("town",))
    ]


def is_covered(position: Position) -> bool:
    return min(region.degrees_from(position) for region in REGIONS) <= _COVERAGE_DEGREES


def prior_at(position: Position | None, species: Sequence[str]) -> Floats:
    """Each species' prior weight. It is never 0, since any tree may have been planted anywhere.

    With no position, or one that is not covered, widespread and common trees are favoured.
    """
    by_region = _prior_by_region(tuple(species))
    if position is None or not is_covered(position):
        return np.asarray((by_region.mean(axis=1) * by_region.max(axis=1)) ** (_NO_PLACE_EXPONENT / 2))
    weights = np.exp(-np.array([region.degrees_from(position) for region in REGIONS]) / _BLEND_DEGREES)
    prior = by_region @ (weights / weights.sum())
    places = _places()
    known = _rows_in_places(species)

    def degrees(points: Floats) -> Floats:
        return np.asarray(np.hypot(*((points - position) * [1, math.cos(math.radians(position[0]))]).T))

    # The last row stands for the species that neither source lists.
    wild = np.zeros(len(places["species"]) + 1)
    wild[places["cell_species"][degrees(places["cells"] + 0.5) < _NATIVE_DEGREES]] = _NATIVE_PRIOR
    planted = np.exp(-((degrees(places["cities"]) / _CITY_DEGREES) ** 2)) @ places["city_odds"]
    return np.asarray(np.maximum.reduce([prior, wild[known], np.append(planted, 0)[known]]))


def prior_tables(species: Sequence[str]) -> dict[str, Any]:
    """All that `prior_at` and `is_covered` go by, as JSON, for the offline app's `place_prior.js`."""
    places, rows = _places(), _rows_in_places(species)
    return {
        "regions": [region.boxes for region in REGIONS],
        "by_region": _prior_by_region(tuple(species)).tolist(),
        "native_cells": [places["cells"][places["cell_species"] == row].tolist() for row in rows],
        "cities": places["cities"].tolist(),
        "by_city": np.pad(places["city_odds"], ((0, 0), (0, 1))).T[rows].tolist(),
        "blend_degrees": _BLEND_DEGREES,
        "coverage_degrees": _COVERAGE_DEGREES,
        "native_prior": _NATIVE_PRIOR,
        "native_degrees": _NATIVE_DEGREES,
        "city_degrees": _CITY_DEGREES,
    }


def _rows_in_places(species: Sequence[str]) -> Indices:
    """-1 for a species that neither source lists."""
    rows = {name: row for row, name in enumerate(_places()["species"].tolist())}
    return np.array([rows.get(accepted_name(name), -1) for name in species])


@lru_cache(maxsize=4)
def _prior_by_region(species: tuple[str, ...]) -> Floats:
    levels = (lookup(name).commonness for name in species)
    return np.array(
        [_PRIOR_BY_COMMONNESS[list(own)] if own else np.full(len(REGIONS), _UNLISTED_PRIOR) for own in levels]
    )


@cache
def _places() -> dict[str, Floats]:
    """Native ranges and city tree inventories, from `scripts/write_places.py`."""
    with np.load(DATA_FOLDER / "places.npz") as saved:
        return dict(saved)
