"""Each species' picture: the outline of one typical leaf, or a drawing from its description."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import simplify
from leafkey.species.table import DATA_FOLDER, accepted_name

PICTURES_FILE = DATA_FOLDER / "pictures.json"
# The long side of a picture, whose coordinates are whole numbers, and how far its polygons may stray from the leaf.
_SIZE, _TOLERANCE = 800, 0.9


@dataclass(frozen=True)
class Picture:
    """Filled polygons, as SVG path data. The leaf stands upright."""

    width: int
    height: int
    blades: str
    stalks: str
    caption: str
    """Where it comes from."""

    @classmethod
    def of(cls, blades: Sequence[Points], stalks: Sequence[Points], caption: str) -> "Picture":
        """From polygons in which the leaf points along x. One that runs the other way round cuts a hole."""

        def upright(points: Points) -> Points:
            return np.column_stack([points[:, 1], -points[:, 0]])

        every = upright(np.vstack([*blades, *stalks]))
        corner, extent = every.min(axis=0), np.ptp(every, axis=0)
        scale = _SIZE / extent.max()

        def path(polygons: Sequence[Points]) -> str:
            return "".join(_path_data(simplify((upright(one) - corner) * scale, _TOLERANCE)) for one in polygons)

        width, height = np.ceil(extent * scale).astype(int).tolist()
        return cls(width, height, path(blades), path(stalks), caption)


def _path_data(polygon: Points) -> str:
    points = polygon.round().astype(int)
    steps = " ".join(map(str, np.diff(points, axis=0).ravel())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{steps}z"


def picture_of(species: str) -> Picture | None:
    return _pictures().get(accepted_name(species))


@cache
def _pictures() -> Mapping[str, Picture]:
    return {species: Picture(**fields) for species, fields in json.loads(PICTURES_FILE.read_bytes()).items()}
