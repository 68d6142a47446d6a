"""Write src/leafkey/data/places.npz: the species' native ranges in North America, and two cities' plantings.

python -m scripts.write_places DATA
"""

import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from leafkey.species.table import DATA_FOLDER, all_species, lookup
from leafkey.user_tables import read_table

CITIES = {"karlsruhe": (49.0, 8.4), "vancouver": (49.25, -123.1)}
# A species that makes up this share of a city's trees gets the full prior of a common tree.
COMMON_SHARE = 0.01


def accepted_species(name: str) -> str:
    """The accepted name, ignoring any cultivar and hybrid sign."""
    return lookup(" ".join([word for word in re.findall(r"[\w-]+", name) if word != "x"][:2])).name


def main(data: str) -> None:
    rows = {species.name: row for row, species in enumerate(all_species())}
    cells = {
        (rows[name], int(row["lat_floor"]), int(row["lon_floor"]))
        for row in read_table(Path(data, "places/little-ranges.csv"), ["species"])
        if (name := lookup(row["species"]).name) in rows
    }
    city_odds = []
    for city in CITIES:
        counts: Counter[str] = Counter()
        for row in read_table(Path(data, f"places/{city}.csv"), ["name", "trees"]):
            counts[accepted_species(row["name"])] += int(row["trees"])
        city_odds.append([min((counts[name] / counts.total() / COMMON_SHARE) ** 0.4, 1) for name in rows])
    table = np.array(sorted(cells), np.int16)
    np.savez_compressed(
        DATA_FOLDER / "places.npz",
        species=np.array(list(rows)),
        cell_species=table[:, 0],
        cells=table[:, 1:],
        cities=np.array(list(CITIES.values())),
        city_odds=np.array(city_odds, np.float32),
    )
    print(f"{len(np.unique(table[:, 0]))} ranges; {np.count_nonzero(city_odds, axis=1)} species in the cities")


if __name__ == "__main__":
    main(*sys.argv[1:])
