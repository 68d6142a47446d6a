"""One leaf through the paper's steps."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import resample
from leafkey.papers.cerutti.contour_parts import partition, salient_ends
from leafkey.papers.cerutti.end_curves import end_curves, end_parameters
from leafkey.papers.cerutti.margin_structures import MarginStructures, matched_across
from leafkey.papers.cerutti.polygon import PolygonModel, fit_polygon
from leafkey.papers.cerutti.scale_space import VERTICES, scale_space
from leafkey.reading.reading import Reading


@dataclass(frozen=True)
class Analysis:
    polygon: PolygonModel
    structures: MarginStructures
    end_parameters: Floats


# Several descriptors ask for one leaf in a row.
@lru_cache(maxsize=1)
def analysed(reading: Reading) -> Analysis:
    """The paper starts its polygon from a stroke that the user draws along the leaf; the reading's axis stands in."""
    leaf = reading.leaf
    side, lobes = max(zip(reading.sides, reading.side_lobes, strict=True), key=lambda pair: len(pair[1]))
    polygon = fit_polygon(leaf.framed, side.path[[lobe.tip for lobe in lobes if reading.is_palmate]])
    outline = resample(leaf.framed, VERTICES)
    parts = partition(outline, round(leaf.apex_index * VERTICES / len(leaf.blade)), polygon)
    space = scale_space(outline)
    base, apex = salient_ends(parts, space)
    ends = end_curves(np.roll(outline, -base, axis=0), (apex - base) % VERTICES)
    return Analysis(
        polygon, MarginStructures(outline, parts, space, matched_across(outline, parts, space)), end_parameters(ends)
    )
