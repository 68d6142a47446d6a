"""What a photo offers to be named by: one leaf's reading, the view as a whole, or both."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import NoLeafError, WeightsError
from leafkey.geometry.outline import contains, extent
from leafkey.naming.descriptors.appearance import FLAT, class_token, whole_view
from leafkey.naming.descriptors.registry import CLOSE_VIEW, IMAGENET_VIEW, WHOLE_VIEW, describe
from leafkey.naming.foliage import is_surely_a_leaf, shows_foliage
from leafkey.naming.imagenet_classes import class_table, crop_embeddings
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS, Flag

NOT_A_LEAF = "the picture shows no leaf or foliage; photograph a leaf or a leafy twig, large in the frame"
VIEW_PX = 900
# No outdoor photo of a listed plant in the tuning lists has lower odds of being a plant.
MIN_PLANT_LOG_ODDS = -2
# A picture that fits one species better than this is not checked.
MAX_NON_PLANT_PROBABILITY = 0.15
# How much of its surroundings is seen with a chosen leaf, as a share of its size on each side.
_CONTEXT = 0.12
# Whole views were learnt from sharp photos. On the low-resolution sources, the close view made answers worse.
_MIN_CLOSE_VIEW_LEAF_PX = 280


@dataclass(frozen=True, eq=False)
class ModelInput:
    reading: Reading | None
    """The leaf whose outline is evidence."""
    view: Pixels | None

    @property
    def picture(self) -> Pixels:
        """The view, or else the leaf with a little of its surroundings."""
        if self.view is not None:
            return self.view
        assert self.reading
        return _close_view(self.reading)

    def vectors(self, names: Sequence[str]) -> dict[str, Floats]:
        vectors = describe(self.reading, names) if self.reading else {}
        if self.view is not None:
            vectors[WHOLE_VIEW] = whole_view(self.view).astype(np.float32)
            if IMAGENET_VIEW in names:
                vectors[IMAGENET_VIEW] = np.concatenate(list(crop_embeddings(self.view)))
        elif CLOSE_VIEW in names and self.reading and _is_sharp_photo(self.reading, vectors):
            vectors[CLOSE_VIEW] = whole_view(self.picture).astype(np.float32)
        return vectors


def check_foliage(model_input: ModelInput, vectors: Mapping[str, Floats]) -> None:
    """Refuse a picture with no leaf in it. A leaf is given every chance: cut out, in the whole view, and close up."""
    reading, views = model_input.reading, [vectors[WHOLE_VIEW]] if WHOLE_VIEW in vectors else []
    if reading and (reading.view.is_cutout or "leaf_view" not in vectors):
        return
    if any(map(shows_foliage, views)) or (
        reading and not views and is_surely_a_leaf(class_token(vectors["leaf_view"])[0])
    ):
        return
    if not (reading and shows_foliage(whole_view(_close_view(reading)))):
        raise NoLeafError(NOT_A_LEAF)


def check_is_plant(model_input: ModelInput, vectors: Mapping[str, Floats], best_probability: float) -> None:
    """Refuse a picture that fits no species, and that the ImageNet-21k classifier takes for something else."""
    is_leaf = "leaf_view" in vectors and is_surely_a_leaf(class_token(vectors["leaf_view"])[0])
    if is_leaf or best_probability > MAX_NON_PLANT_PROBABILITY:
        return
    with suppress(WeightsError):
        logits = IMAGENET21K.logits(IMAGENET21K.embedding(model_input.picture)[None])
        if class_table().shares(logits)[0][0] < MIN_PLANT_LOG_ODDS:
            raise NoLeafError(NOT_A_LEAF)


def input_from_page(reader: PageReader, names: Sequence[str]) -> ModelInput:
    """Outdoors, a method that sees whole views needs no leaf cut out, unless a person chose one."""
    chosen = bool(reader.rows) or reader.source.mask is not None
    if reader.point is not None and not chosen:
        # Pointing at the leaf that is outlined anyway tells nothing new, and must not change the answer.
        unpointed = reader.without_point()
        main = unpointed.main_leaf_if_any
        if main and contains(main.scale.unflatten(main.leaf.whole), reader.point):
            return input_from_page(unpointed, names)
        chosen = True
    if WHOLE_VIEW not in names or chosen:
        return input_from_reading(reader.main_leaf, names)
    reading = None if reader.is_outdoors else reader.main_leaf_if_any
    if reading is None or Flag.NOT_LEAF_LIKE in reading.leaf.flags:
        return ModelInput(None, _whole(reader))
    is_sound = reader.segmenter.plain.is_clear and not SPOILING_FLAGS.intersection(reading.leaf.flags)
    return ModelInput(reading, None if is_sound else _whole(reader))


def input_from_reading(reading: Reading, names: Sequence[str]) -> ModelInput:
    flags = set(reading.leaf.flags)
    if WHOLE_VIEW not in names or reading.view.is_cutout:
        if Flag.NOT_LEAF_LIKE in flags:
            raise NoLeafError(NOT_A_LEAF)
        return ModelInput(reading, None)
    in_doubt = flags & {*SPOILING_FLAGS, Flag.NATURAL_BACKGROUND, Flag.NOT_LEAF_LIKE}
    return ModelInput(None if Flag.NOT_LEAF_LIKE in flags else reading, _close_view(reading) if in_doubt else None)


def _is_sharp_photo(reading: Reading, vectors: Mapping[str, Floats]) -> bool:
    is_large = reading.leaf.size / reading.leaf.pixel > _MIN_CLOSE_VIEW_LEAF_PX
    return is_large and not reading.view.is_cutout and bool(vectors["texture"][0] >= FLAT)


def _close_view(reading: Reading) -> Pixels:
    whole, margin = reading.leaf.whole, _CONTEXT * reading.leaf.size
    corners: Points = np.array([whole.min(axis=0) - margin, whole.max(axis=0) + margin])
    return reading.view.around(corners, VIEW_PX / extent(corners)).pixels


def _whole(reader: PageReader) -> Pixels:
    return reader.photo.view.picture(VIEW_PX)
