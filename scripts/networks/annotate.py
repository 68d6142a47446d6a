"""Write the lists in scripts/networks/lists/ anew, with the installed leafkey as the annotator.

    python -m scripts.networks.annotate DATA

Training does not need this: run it only to add images. The evaluation data is held out: `silva/`, `students/`,
`field-test.csv`, `wild-test.csv`, the leaves in `labels/`, every other photo in `with-ruler/`, and the folders with
awkward files or reference measurements.
"""

import sys
from collections import defaultdict
from pathlib import Path

from leafkey.errors import LeafkeyError
from leafkey.geometry.outline import area
from leafkey.imaging.photo import read_photo
from leafkey.reading.leaf import Leaf
from leafkey.reading.page_reader import PageReader
from leafkey.terms import SPOILING_FLAGS, Flag
from leafkey.threads import use_one_thread
from leafkey.training.dataset import read_dataset
from leafkey.user_tables import read_table
from scripts.common import computed
from scripts.lists import Listed, capped, listed
from scripts.networks.annotations import Annotation, save_annotations
from scripts.networks.specimen import simplified

MAX_PER_SPECIES = {"leafsnap-lab": 9, "leafsnap-field": 14, "swedish": 30, "flavia": 10}
_MAX_OUTDOORS_PER_SPECIES = 4
# SAM is slow, so it outlines only one outdoor photo in this many.
_OUTLINED_EVERY = 7
_MIN_LEAF_PX = 45
# As a share of the leaf's size. The exact edge is traced from the image when the specimens are gathered.
_TOLERANCE = 0.003


def training_images(data: Path) -> list[Listed]:
    labelled = {data / row["path"] for name in ("axes", "teeth") for row in read_table(data / f"labels/{name}.csv", [])}
    by_source = defaultdict(list)
    for name in ("without-field", "field-dev", "wild", "more", "unlisted"):
        for one in listed(data, name):
            if one.source != "silva" and one.path not in labelled:
                by_source[one.source, one.view == "outdoors"].append(one)
    rulers = [Listed(one.path, one.species, source="with-ruler") for one in read_dataset(data / "with-ruler")[1::2]]
    return rulers + [
        one
        for (source, outdoors), members in by_source.items()
        for one in capped(members, _MAX_OUTDOORS_PER_SPECIES if outdoors else MAX_PER_SPECIES.get(source, 20))
    ]


def annotate(image: Listed) -> Annotation:
    """With the image's largest leaf, unless there is none, or it is too small or badly segmented."""
    reader = PageReader(read_photo(image.path))
    try:
        readings = reader.leaves()[1] if reader.is_outdoors == (image.view == "outdoors") else []
    except LeafkeyError:
        readings = []
    leaf = max((one.leaf for one in readings), key=lambda one: area(one.blade), default=None)
    if leaf is None or not _is_sound(leaf):
        return Annotation(image)
    polygons = [simplified(line, _TOLERANCE * leaf.size) for line in (leaf.whole, *leaf.gaps)]
    cut = list(leaf.petiole.outline[[0, -1]]) if leaf.petiole else []
    return Annotation(
        image, [one for one in polygons if len(one) > 2], [leaf.blade[0], leaf.apex, *cut], len(readings) == 1
    )


def _is_sound(leaf: Leaf) -> bool:
    return leaf.size >= _MIN_LEAF_PX and not {*SPOILING_FLAGS, Flag.SPLIT_FROM_NEIGHBOUR} & set(leaf.flags)


def main(folder: str) -> None:
    use_one_thread()
    images = training_images(data := Path(folder).resolve())
    outdoors = [one for one in images if one.view == "outdoors"]
    outlined = [one for one in images if one.view != "outdoors"] + outdoors[::_OUTLINED_EVERY]
    leaves = {one.image: one for one in computed(annotate, outlined) if one.polygons}
    save_annotations([*leaves.values(), *(Annotation(one) for one in outdoors if one not in leaves)], data)
    print(f"{len(leaves)} leaves, and {len(outdoors)} photos outdoors")


if __name__ == "__main__":
    main(*sys.argv[1:])
