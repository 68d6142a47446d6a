"""Every descriptor, by name. Raise a version whenever its numbers change: caches and saved models follow it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Mask
from leafkey.naming.descriptors.appearance import sharp_embedding, soft_embedding, texture
from leafkey.naming.descriptors.coarse_outline import form_vector
from leafkey.naming.descriptors.quartile import hu_moments, quartile_ratios
from leafkey.naming.descriptors.remembered import half_outlines, trait_vector
from leafkey.naming.descriptors.specimen import Specimen
from leafkey.papers.cerutti.end_curves import end_parameters

SPECIMEN_VERSION = 3
"""Raise this when segmentation, the axis or the portrait changes."""

_RESOLUTION_STEPS_PX = (35, 70, 140, 280, 500)
RESOLUTION_FEATURES = len(_RESOLUTION_STEPS_PX) - 1


@dataclass(frozen=True)
class Descriptor:
    version: int
    compute: Callable[[Specimen], Floats]
    needs_alignment: bool = False
    needs_network: bool = False


def _aligned(specimen: Specimen) -> Mask:
    assert specimen.aligned is not None
    return specimen.aligned


def _polygon(specimen: Specimen) -> Floats:
    """The number of pairs of lobes, then MP."""
    model = specimen.description.polygon
    return np.append(len(model.pairs), model.parameters)


def _petiole(specimen: Specimen) -> Floats:
    """Its length for the blade's size, and whether there is one."""
    leaf = specimen.leaf
    return np.array([np.log((leaf.petiole.length / leaf.size if leaf.petiole else 0) + 0.03), bool(leaf.petiole)])


def _resolution(specimen: Specimen) -> Floats:
    """The blade's length in pixels, on a log scale, as the pieces of a bent line."""
    leaf = specimen.leaf
    return np.asarray(np.log(np.clip(leaf.size / leaf.pixel, _RESOLUTION_STEPS_PX[:-1], _RESOLUTION_STEPS_PX[1:])))


DESCRIPTORS = {
    "quartile": Descriptor(1, lambda specimen: quartile_ratios(_aligned(specimen)), needs_alignment=True),
    "hu": Descriptor(1, lambda specimen: hu_moments(_aligned(specimen)), needs_alignment=True),
    "polygon": Descriptor(1, _polygon),
    "ends": Descriptor(1, lambda specimen: end_parameters(specimen.description.end_curves)),
    "margin": Descriptor(1, lambda specimen: specimen.description.structures.parameters),
    "signature": Descriptor(1, lambda specimen: specimen.leaf.signature),
    "teeth": Descriptor(1, lambda specimen: specimen.description.tooth_statistics),
    "petiole": Descriptor(1, _petiole),
    "form": Descriptor(1, lambda specimen: form_vector(specimen.leaf)),
    "soft_view": Descriptor(2, soft_embedding, needs_network=True),
    "sharp_view": Descriptor(2, sharp_embedding, needs_network=True),
    "resolution": Descriptor(1, _resolution),
    "texture": Descriptor(1, texture),
    "traits": Descriptor(1, lambda specimen: trait_vector(specimen.description)),
    "halves": Descriptor(1, lambda specimen: half_outlines(specimen.description)),
}


def describe(specimen: Specimen, names: Iterable[str]) -> dict[str, Floats]:
    return {name: DESCRIPTORS[name].compute(specimen).astype(np.float32) for name in names}


def needs_alignment(names: Sequence[str]) -> bool:
    return any(DESCRIPTORS[name].needs_alignment for name in names)


def needs_network(names: Sequence[str]) -> bool:
    return any(DESCRIPTORS[name].needs_network for name in names)
