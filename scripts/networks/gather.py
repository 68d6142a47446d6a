"""Extract the real leaves that the networks are trained on, using the shipped networks to segment and label them.

    python -m scripts.networks.gather DATA SPECIMENS

SPECIMENS is the file to write. The evaluation data is held out: `silva/`, `students/`, `field-test.csv`,
`wild-test.csv`, the leaves in `labels/`, every other photo in `with-ruler/`, and the folders with reference
measurements.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import LeafkeyError
from leafkey.geometry.outline import area, close, norm, resample, solidity, to_frame
from leafkey.geometry.raster import fill, shrink
from leafkey.imaging.photo import read_photo
from leafkey.reading.leaf import Leaf
from leafkey.reading.page_reader import PageReader
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES, SPOILING_FLAGS, Flag, LeafType
from leafkey.threads import use_one_thread
from leafkey.training.dataset import read_dataset
from leafkey.user_tables import read_table
from scripts.common import computed
from scripts.lists import Listed, capped, listed
from scripts.networks.specimen import Specimen, pack_outline, save_specimens

MAX_PER_SPECIES = {"leafsnap-lab": 9, "leafsnap-field": 14, "swedish": 30, "flavia": 10}
_LEAF_PX, _PHOTO_PX, _OUTDOORS_PX = 330, 520, 224


def training_images(data: Path) -> list[Listed]:
    labelled = {data / row["path"] for name in ("axes", "teeth") for row in read_table(data / f"labels/{name}.csv", [])}
    by_source = defaultdict(list)
    for name in ("without-field", "field-dev", "wild"):
        for one in listed(data, name):
            if one.source != "silva" and one.path not in labelled:
                by_source[one.source, one.view == "outdoors"].append(one)
    rulers = [Listed(one.path, one.species, source="with-ruler") for one in read_dataset(data / "with-ruler")[1::2]]
    return rulers + [
        one
        for (source, outdoors), members in by_source.items()
        for one in capped(members, 4 if outdoors else MAX_PER_SPECIES.get(source, 20))
    ]


def specimen_of(example: Listed) -> Specimen | None:
    """The largest leaf in an image; None if there is none, or it is too small or badly segmented."""
    photo = read_photo(example.path)
    if example.view == "outdoors":
        return Specimen(example.species, example.source, _webp(shrink(photo.pixels, _OUTDOORS_PX), 40))
    reader = PageReader(photo)
    try:
        readings = [] if reader.is_outdoors else reader.leaves()[1]
    except LeafkeyError:
        return None
    if not readings:
        return None
    leaf = max(readings, key=lambda one: area(one.leaf.blade)).leaf
    if {*SPOILING_FLAGS, Flag.SPLIT_FROM_NEIGHBOUR} & set(leaf.flags) or leaf.size < 45:
        return None
    zoom = min(_LEAF_PX / leaf.size, _PHOTO_PX / max(photo.pixels.shape), 1)
    small = shrink(photo.pixels, round(zoom * max(photo.pixels.shape)))
    is_silhouette = example.view == "silhouette" or example.source == "uci100"
    lines = (leaf.blade, leaf.petiole.outline if leaf.petiole else leaf.blade[:1], *leaf.gaps)
    return Specimen(
        example.species,
        example.source,
        b"" if is_silhouette else _webp(small, 66),
        max(small.shape) / max(photo.pixels.shape),
        tuple(pack_outline(_simplify(line, 0.1 * leaf.pixel)) for line in lines),
        tuple(leaf.apex),
        leaf.size / leaf.pixel,
        tuple(map(str, allowed_types(example, leaf))),
        tuple(map(str, lookup(example.species).margins)),
        len(readings) == 1,
        (float(has_clear_petiole(leaf)), float(_is_symmetric(leaf))),
    )


def _webp(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".webp", pixels[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


def _simplify(outline: Points, tolerance: float) -> Points:
    """Douglas-Peucker simplification that keeps the first point, which is the base."""
    halves = np.array_split(close(outline).astype(np.float32), 2)
    return np.vstack([cv2.approxPolyDP(half, tolerance, False)[:, 0] for half in halves])[:-1]


def allowed_types(example: Listed, leaf: Leaf) -> tuple[LeafType, ...]:
    """The leaf types that count as correct for this image.

    Images of compound species often show a single leaflet, and lobed species also bear unlobed leaves.
    """
    species = lookup(example.species)
    is_undivided = solidity(leaf.blade) > 0.85
    if example.part == "leaflet" or (species.leaf_type in COMPOUND_TYPES and is_undivided):
        return (LeafType.SIMPLE,) if example.part == "leaflet" else ()
    if 1 in species.lobes and max(species.lobes) > 1:
        return (LeafType.SIMPLE, LeafType.PALMATELY_LOBED)
    return (species.leaf_type,) if species.leaf_type else ()


def has_clear_petiole(leaf: Leaf) -> bool:
    petiole = leaf.petiole
    return petiole is not None and petiole.length > max(2 * petiole.width, 0.03 * leaf.size, 5 * leaf.pixel)


def _is_symmetric(leaf: Leaf) -> bool:
    """Whether the blade is symmetric about its axis. It is not if the apex was placed on a side lobe."""
    if np.ptp(leaf.framed[:, 1]) < 0.4:
        return True
    inside = fill([leaf.framed * 30 + 63.5], (128, 128))
    return bool((inside & inside[::-1]).sum() > 0.76 * inside.sum())


def _width_profile(specimen: Specimen) -> Floats:
    blade = specimen.outlines[0]
    framed = to_frame(resample(blade, 400), blade[0], np.array(specimen.apex))
    widths = fill([framed * 40 + [12, 32]], (64, 64)).sum(axis=0)
    return np.asarray(widths / max(widths.sum(), 1))


def weight_by_species_agreement(specimens: Sequence[Specimen]) -> Iterator[Specimen]:
    """Set the label weights. A leaf whose width profile fits its species better in reverse is probably upside down."""
    groups = defaultdict(list)
    for one in specimens:
        groups[one.species, one.types].append(one)
    for group in groups.values():
        profiles = np.array([_width_profile(one) for one in group])
        mean_profile = np.average(profiles, axis=0, weights=[0.2 + one.label_weights[0] for one in group])
        for one, profile in zip(group, profiles, strict=True):
            error, reversed_error = (
                np.abs(members - mean_profile).sum() for members in (profile, np.roll(profile[::-1], 1))
            )
            blade = one.outlines[0]
            has_petiole, is_symmetric = one.label_weights
            if reversed_error < 0.6 * error or norm(blade[0] - one.apex) < 1:
                base = 0.0
            else:
                base = has_petiole or 0.5 * is_symmetric * (len(group) > 3 and error < 0.8 * reversed_error)
            yield replace(one, label_weights=(base, base * is_symmetric))


def main(data: str, file: str) -> None:
    use_one_thread()
    results = computed(specimen_of, training_images(Path(data).resolve()))
    found = [one for one in results if one]
    leaves = list(weight_by_species_agreement([one for one in found if one.packed_outlines]))
    save_specimens(leaves + [one for one in found if not one.packed_outlines], Path(file))
    print(f"{len(leaves)} leaves, and {len(found) - len(leaves)} photos outdoors")


if __name__ == "__main__":
    main(*sys.argv[1:])
