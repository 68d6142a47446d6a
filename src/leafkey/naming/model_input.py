"""What a photo offers to be named by: one leaf's reading, the view as a whole, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import NoLeafError
from leafkey.geometry.outline import extent
from leafkey.naming.descriptors.appearance import gist, whole_view
from leafkey.naming.descriptors.registry import WHOLE_VIEW, describe
from leafkey.naming.foliage import is_surely_a_leaf, shows_foliage
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS, Flag

NOT_A_LEAF = "the picture shows no leaf or foliage; photograph a leaf or a spray, large in the frame"
_VIEW_PX = 900
# How much of its surroundings is seen with a chosen leaf, as a share of its size on each side.
_CONTEXT = 0.12


@dataclass(frozen=True, eq=False)
class ModelInput:
    reading: Reading | None
    """The leaf whose outline is evidence."""
    view: Pixels | None

    def vectors(self, names: Sequence[str]) -> dict[str, Floats]:
        vectors = describe(self.reading, names) if self.reading else {}
        return vectors if self.view is None else vectors | {WHOLE_VIEW: whole_view(self.view).astype(np.float32)}


def check_foliage(model_input: ModelInput, vectors: Mapping[str, Floats]) -> None:
    """Refuse a picture with no leaf in it. A leaf is given every chance: cut out, in the whole view, and close up."""
    reading, views = model_input.reading, [vectors[WHOLE_VIEW]] if WHOLE_VIEW in vectors else []
    if reading and (reading.view.is_cutout or "leaf_view" not in vectors):
        return
    if any(map(shows_foliage, views)) or (reading and not views and is_surely_a_leaf(gist(vectors["leaf_view"])[0])):
        return
    if not (reading and shows_foliage(whole_view(_close_view(reading)))):
        raise NoLeafError(NOT_A_LEAF)


def input_from_page(reader: PageReader, names: Sequence[str]) -> ModelInput:
    """Outdoors, a method that sees whole views needs no leaf cut out, unless a person chose one."""
    chosen = reader.point is not None or bool(reader.rows) or reader.source.mask is not None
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


def _close_view(reading: Reading) -> Pixels:
    whole, margin = reading.leaf.whole, _CONTEXT * reading.leaf.size
    corners: Points = np.array([whole.min(axis=0) - margin, whole.max(axis=0) + margin])
    return reading.view.around(corners, _VIEW_PX / extent(corners)).pixels


def _whole(reader: PageReader) -> Pixels:
    return reader.photo.view.picture(_VIEW_PX)
