"""Write data/pictures.json: each species' picture, as polygons with no pixels.

python -m scripts.pictures.write DATA

`leaves.csv` lists one typical real leaf for each species, and `sources.csv` credits the collections that they are from.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from leafkey.geometry.outline import clockwise, to_frame
from leafkey.species.pictures import PICTURES_FILE, Picture
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES
from leafkey.user_tables import read_table
from scripts.common import main_leaf
from scripts.pictures.described import BROADLEAVES, CONIFERS

_FOLDER = Path(__file__).parent


def traced(species: str, image: Path, credit: str) -> Picture:
    reading = main_leaf(image)
    assert reading, f"{image} shows no leaf on a plain background"
    leaf = reading.leaf
    # A hole in a single blade is damage, but one in a compound leaf is a gap between leaflets.
    gaps = () if lookup(species).leaf_type in BLADE_TYPES else leaf.holes
    blades = [clockwise(leaf.blade), *(clockwise(gap)[::-1] for gap in gaps)]
    stalks = [leaf.petiole.outline] if leaf.petiole else []
    return Picture.of(
        [to_frame(one, leaf.base, leaf.apex) for one in blades],
        [to_frame(one, leaf.base, leaf.apex) for one in stalks],
        f"The outline of one real leaf, whose stalk may have been cut short. Traced from an image by {credit}.",
    )


def main(data: Path) -> None:
    credits = {row["folder"]: row["credit"] for row in read_table(_FOLDER / "sources.csv", ("folder", "credit"))}
    pictures = {
        species: Picture.of(drawing.blades, drawing.stalks, "Drawn from its description.")
        for species, drawing in (BROADLEAVES | CONIFERS).items()
    }
    for row in read_table(_FOLDER / "leaves.csv", ("species", "image")):
        credit = next(credits[folder] for folder in credits if Path(row["image"]).is_relative_to(folder))
        pictures[row["species"]] = traced(row["species"], data / row["image"], credit)
    lines = (f"{json.dumps(species)}: {json.dumps(asdict(pictures[species]))}" for species in sorted(pictures))
    PICTURES_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
