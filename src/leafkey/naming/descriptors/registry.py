"""Every descriptor of a leaf, by name. Raise a version whenever its numbers change: caches and models follow it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.signature import SIGNATURE_FEATURES
from leafkey.naming.descriptors.appearance import VIEW_SIZE, leaf_view, texture
from leafkey.naming.descriptors.coarse_outline import COARSE_SIZE, coarse_outline
from leafkey.naming.descriptors.profile_traits import SIDE_POINTS, TRAIT_COUNT, half_outlines, trait_vector
from leafkey.naming.descriptors.tooth_statistics import TOOTH_FEATURES, tooth_statistics
from leafkey.naming.imagenet_classes import CROPS
from leafkey.networks import imagenet21k
from leafkey.networks.dinov2 import DINOV2, WIDTH
from leafkey.networks.runtime import Network
from leafkey.papers import hamid
from leafkey.papers.cerutti.analysis import analysed
from leafkey.reading import layout, margin_term
from leafkey.reading.reading import Reading
from leafkey.terms import Margin

_RESOLUTION_STEPS_PX = (35, 70, 140, 280, 500)
WHOLE_VIEW = "whole_view"
"""The one block of a method that describes a photo and needs no reading."""
IMAGENET_VIEW = "imagenet_view"
"""The same view as the ImageNet-21k classifier embeds it. No model is trained on this."""
CLOSE_VIEW = "close_view"
"""A sound leaf on a plain background, as it lies, described as a whole view is. No model is trained on this."""


@dataclass(frozen=True)
class Descriptor:
    version: int
    size: int
    compute: Callable[[Reading], Floats] | None
    networks: tuple[Network, ...] = ()

    @property
    def identity(self) -> str:
        return " ".join([str(self.version), *(network.identity for network in self.networks)])


def _petiole(reading: Reading) -> Floats:
    """Its length for the blade's size, and whether there is one."""
    leaf = reading.leaf
    return np.array([np.log((leaf.petiole.length / leaf.size if leaf.petiole else 0) + 0.03), bool(leaf.petiole)])


def _resolution(reading: Reading) -> Floats:
    """The blade's length in pixels, on a log scale, as the pieces of a bent line."""
    leaf = reading.leaf
    return np.asarray(np.log(np.clip(leaf.size / leaf.pixel, _RESOLUTION_STEPS_PX[:-1], _RESOLUTION_STEPS_PX[1:])))


def _margin_terms(reading: Reading) -> Floats:
    """2 for the term that is shown, and 1 for the runner-up."""
    return np.array([2 * (term is reading.margin) + (term is reading.margin_runner_up) for term in Margin])


# The type and the lobes depend on these, and so do the teeth between them.
_TYPE = (layout.NETWORK, margin_term.NETWORK)
DESCRIPTORS = {
    "quartile": Descriptor(2, 12, lambda reading: hamid.quartile_ratios(hamid.aligned_blade(reading))),
    "hu": Descriptor(2, 7, lambda reading: hamid.hu_moments(hamid.aligned_blade(reading))),
    "lobe_pairs": Descriptor(1, 1, lambda reading: np.array([len(analysed(reading).polygon.pairs)]), _TYPE),
    "polygon": Descriptor(2, 12, lambda reading: analysed(reading).polygon.parameters, _TYPE),
    "ends": Descriptor(2, 14, lambda reading: analysed(reading).end_parameters, _TYPE),
    "margin": Descriptor(2, 11, lambda reading: analysed(reading).structures.parameters, _TYPE),
    "signature": Descriptor(1, SIGNATURE_FEATURES, lambda reading: reading.leaf.signature),
    "margin_terms": Descriptor(3, len(Margin), _margin_terms, _TYPE),
    "teeth": Descriptor(3, TOOTH_FEATURES, tooth_statistics, _TYPE),
    "petiole": Descriptor(1, 2, _petiole),
    "coarse_outline": Descriptor(1, COARSE_SIZE, lambda reading: coarse_outline(reading.leaf)),
    "leaf_view": Descriptor(1, VIEW_SIZE, leaf_view, (DINOV2,)),
    WHOLE_VIEW: Descriptor(1, WIDTH, None, (DINOV2,)),
    CLOSE_VIEW: Descriptor(1, WIDTH, None, (DINOV2,)),
    IMAGENET_VIEW: Descriptor(1, CROPS * imagenet21k.WIDTH, None, (imagenet21k.IMAGENET21K,)),
    "resolution": Descriptor(1, len(_RESOLUTION_STEPS_PX) - 1, _resolution),
    "texture": Descriptor(2, 1, texture),
    "traits": Descriptor(5, TRAIT_COUNT, trait_vector, _TYPE),
    "halves": Descriptor(2, 4 * SIDE_POINTS, half_outlines),
}


def describe(reading: Reading, names: Iterable[str]) -> dict[str, Floats]:
    return {name: compute(reading).astype(np.float32) for name in names if (compute := DESCRIPTORS[name].compute)}


def published_networks(names: Iterable[str]) -> list[Network]:
    """The networks whose weights must be downloaded."""
    return list({network: None for name in names for network in DESCRIPTORS[name].networks if network.weights})
