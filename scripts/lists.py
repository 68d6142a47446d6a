"""The data folder's lists of labelled images, as the built-in models and the benchmarks use them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from leafkey.species.table import accepted_name
from leafkey.training.dataset import Example
from leafkey.user_tables import read_table

MAX_PER_GROUP = 16
# Images labelled only to genus cover several species, so they get a higher limit.
_GENUS_FACTOR = 4


@dataclass(frozen=True)
class Listed(Example):
    view: str = ""
    part: str = ""


def listed(data: Path, name: str) -> list[Listed]:
    """The images of DATA/splits/NAME.csv."""
    table = data / "splits" / f"{name}.csv"
    return [
        Listed(
            Path(os.path.normpath(table.parent / row["path"])),
            accepted_name(row["species"]),
            source=row["source"],
            view=row["view"],
            part=row["part"],
        )
        for row in read_table(table, ("path", "species"))
    ]


def capped(examples: Iterable[Listed], limit: int = MAX_PER_GROUP) -> list[Listed]:
    """At most `limit` evenly spaced images of each species, source, view and part, since more add little."""
    groups = defaultdict(list)
    for one in examples:
        groups[one.species, one.source, one.view, one.part].append(one)
    kept = []
    for (species, *_), group in groups.items():
        count = min(len(group), limit if " " in species else limit * _GENUS_FACTOR)
        kept += [group[index] for index in np.linspace(0, len(group) - 1, count).round().astype(int)]
    return kept
