"""Cut the listed leaves out of their images, ready for training. No network is used.

    python -m scripts.networks.gather DATA SPECIMENS

SPECIMENS is the file to write.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.outline import nearest, norm, resample, solidity, to_frame
from leafkey.geometry.raster import block_size, dilate, fill, shrink
from leafkey.imaging.photo import read_photo
from leafkey.imaging.view import View
from leafkey.reading.leaf import Leaf, Petiole, cut_off, holes_in
from leafkey.reading.orientation import even_outline
from leafkey.reading.segmentation.edges import Patch, refine
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES, LeafType
from leafkey.threads import use_one_thread
from scripts.common import computed
from scripts.lists import Listed
from scripts.networks.annotations import Annotation, load_annotations
from scripts.networks.specimen import Specimen, pack_outline, save_specimens, simplified

_LEAF_PX, _PHOTO_PX = 330, 520


def traced(annotation: Annotation, view: View) -> Silhouette:
    """The exact edge of the leaf, by alpha matting along its rough outline."""
    small = view.reduced(_PHOTO_PX)
    zoom = np.divide(small.shape[1::-1], view.pixels.shape[1::-1])
    outline, *holes = ((polygon + 0.5) * zoom - 0.5 for polygon in annotation.polygons)
    mask = fill([outline], small.shape, holes)
    patch = Patch.of(mask.view(np.uint8), 1, tuple(cv2.boundingRect(mask.view(np.uint8))))
    if annotation.image.view == "outdoors":
        return replace(refine(view, small, patch, reach=1), holes=())
    silhouette = refine(view, small, patch, possible=dilate(patch.mask, 1))
    return replace(silhouette, pixel=max(silhouette.pixel, block_size(silhouette.outline)))


def leaf_of(annotation: Annotation, view: View) -> Leaf:
    silhouette = traced(annotation, view)
    outline, (base, apex, *cut) = even_outline(silhouette), annotation.landmarks
    blade, petiole = np.roll(outline, -nearest(outline, base), axis=0), None
    if cut:
        before, after = (nearest(outline, end) for end in cut)
        # A stalk that was too faint to trace leaves both ends of the cut at one place, or in the wrong order.
        is_traced = 3 < (after - before) % len(outline) < 0.7 * len(outline)
        if is_traced:
            blade, petiole = cut_off(outline, before, after, base), Petiole.between(outline, before, after)
    return Leaf(blade, nearest(blade, apex), petiole, holes_in(blade, silhouette.holes), silhouette.pixel)


def specimen_of(annotation: Annotation) -> Specimen:
    image = annotation.image
    photo, is_outdoors = read_photo(image.path), image.view == "outdoors"
    if not annotation.polygons:
        return Specimen(image.species, image.source, _webp(shrink(photo.pixels, _PHOTO_PX), 70), is_outdoors=True)
    leaf = leaf_of(annotation, photo.view)
    zoom = min(_LEAF_PX / leaf.size, _PHOTO_PX / max(photo.pixels.shape), 1)
    small = shrink(photo.pixels, round(zoom * max(photo.pixels.shape)))
    is_silhouette = image.view == "silhouette" or image.source == "uci100"
    lines = (leaf.blade, leaf.petiole.outline if leaf.petiole else leaf.blade[:1], *leaf.gaps)
    return Specimen(
        image.species,
        image.source,
        b"" if is_silhouette else _webp(small, 80),
        max(small.shape) / max(photo.pixels.shape),
        tuple(pack_outline(simplified(line, 0.1 * leaf.pixel)) for line in lines),
        tuple(leaf.apex),
        leaf.size / leaf.pixel,
        # Outdoors the outline may be of one leaflet, and its edge and ends are less sure.
        () if is_outdoors else tuple(map(str, allowed_types(image, leaf))),
        () if is_outdoors else tuple(map(str, lookup(image.species).margins)),
        annotation.is_alone,
        (0.0, 0.0) if is_outdoors else (float(has_clear_petiole(leaf)), float(_is_symmetric(leaf))),
        is_outdoors,
    )


def _webp(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".webp", pixels[..., ::-1], [cv2.IMWRITE_WEBP_QUALITY, quality])[1].tobytes()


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
    specimens = computed(specimen_of, load_annotations(Path(data).resolve()))
    leaves = list(weight_by_species_agreement([one for one in specimens if not one.is_outdoors]))
    save_specimens(leaves + [one for one in specimens if one.is_outdoors], Path(file))
    print(f"{len(leaves)} leaves, and {len(specimens) - len(leaves)} photos outdoors")


if __name__ == "__main__":
    main(*sys.argv[1:])
