"""The committed lists of the real images that the networks learn from, with each leaf's rough outline and landmarks."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from leafkey.arrays import Points
from scripts.lists import Listed

_LIST = Path(__file__).parent / "lists/images.csv"
_POLYGONS = _LIST.with_name("polygons.npz")
_COLUMNS = ("path", "species", "source", "view", "part", "is_alone", "polygons", "landmarks")
_STEPS_PER_PX = 2


@dataclass(frozen=True)
class Annotation:
    """One image. Points are in its pixels. An outdoor photo that serves only as a background has none."""

    image: Listed
    polygons: Sequence[Points] = ()
    """The leaf with its petiole, and then its larger holes."""
    landmarks: Sequence[Points] = ()
    """The base and the apex; then, if there is a petiole, the two ends of the cut that parts it from the blade."""
    is_alone: bool = False
    """Whether the image holds no other leaf."""


def save_annotations(annotations: Sequence[Annotation], data: Path) -> None:
    with _LIST.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(_COLUMNS)
        for one in annotations:
            image, landmarks = one.image, " ".join(f"{value:.1f}" for value in np.ravel(one.landmarks))
            about = image.path.relative_to(data).as_posix(), image.species, image.source, image.view, image.part
            table.writerow([*about, int(one.is_alone), len(one.polygons), landmarks])
    polygons = [polygon for one in annotations for polygon in one.polygons]
    # Differences between successive points compress far better than the points.
    steps = np.diff(np.round(np.vstack(polygons) * _STEPS_PER_PX), axis=0, prepend=0).astype(np.int16)
    np.savez_compressed(_POLYGONS, steps=steps.T.copy(), lengths=list(map(len, polygons)))


def load_annotations(data: Path) -> list[Annotation]:
    with np.load(_POLYGONS) as stored:
        points = np.cumsum(stored["steps"].T, axis=0) / _STEPS_PER_PX
        polygons = iter(np.split(points, np.cumsum(stored["lengths"])))
    with _LIST.open(newline="", encoding="utf-8") as file:
        return [
            Annotation(
                Listed(data / row["path"], row["species"], source=row["source"], view=row["view"], part=row["part"]),
                list(islice(polygons, int(row["polygons"]))),
                list(np.array(row["landmarks"].split(), float).reshape(-1, 2)),
                row["is_alone"] == "1",
            )
            for row in csv.DictReader(file)
        ]
