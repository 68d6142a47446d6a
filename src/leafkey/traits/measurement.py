"""One leaf's traits, as a record."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import erode, fill
from leafkey.imaging.scale import Scale
from leafkey.reading.description import Description
from leafkey.reading.leaf import Leaf
from leafkey.traits.catalogue import TRAITS

Record: TypeAlias = dict[str, Any]
"""One line of `--format json`."""


@dataclass(frozen=True)
class Measurement:
    """A measured leaf. Index it by field name, as in `leaf["blade_area_cm2"]`."""

    description: Description
    """The leaf as seen from straight above; the same as in the image unless dots corrected the perspective."""
    scale: Scale | None
    mean_colour: str
    number: int = 1
    page: int = 1

    def __getitem__(self, field: str) -> Any:
        return self.record[field]

    def in_image(self, points: Points) -> Points:
        return self.scale.unflatten(points) if self.scale else points

    @cached_property
    def record(self) -> Record:
        described, px_per_cm = self.description, self.scale.px_per_cm if self.scale else None
        record: Record = {
            "leaf": self.number,
            "page": self.page,
            "flags": list(described.flags),
            "px_per_cm": px_per_cm and float(f"{px_per_cm:.7g}"),
            "scale_source": self.scale.source if self.scale else None,
            "mean_colour": self.mean_colour,
        }
        for trait in TRAITS:
            record |= trait.values(described, px_per_cm)
        return record | self._geometry()

    def _geometry(self) -> Record:
        leaf, teeth = self.description.leaf, self.description.teeth

        def listed(points: Points) -> Any:
            return self.in_image(points).round(2).tolist()

        def polygon(outline: Points) -> Any:
            return listed(simplify(outline, 0.1 * leaf.pixel))

        return {
            "base": listed(leaf.base),
            "apex": listed(leaf.apex),
            "lobe_tips": listed(self.description.lobe_tips),
            "tooth_tips": None if teeth is None else listed(leaf.blade[[tooth.tip for tooth in teeth]]),
            "teeth": teeth
            and [
                {
                    "tip": listed(leaf.blade[tooth.tip]),
                    "sinuses": listed(leaf.blade[[tooth.lower_sinus, tooth.upper_sinus]]),
                    "primary": tooth.is_primary,
                    "height_px": round(tooth.height, 2),
                    "area_px2": round(tooth.area, 2),
                    "height_cm": round(tooth.height / self.scale.px_per_cm, 5) if self.scale else None,
                    "area_cm2": round(tooth.area / self.scale.px_per_cm**2, 7) if self.scale else None,
                }
                for tooth in teeth
            ],
            "outline": polygon(leaf.blade),
            "petiole_outline": polygon(leaf.petiole.outline) if leaf.petiole else None,
            "hole_outlines": [polygon(hole) for hole in leaf.holes],
        }


def mean_colour(pixels: Pixels, leaf: Leaf) -> str:
    """From about 200 samples along the blade's length, clear of its edge."""
    stride = max(1, int(leaf.size / 200))
    low = np.maximum(leaf.blade.min(axis=0), 0).astype(int)
    high = leaf.blade.max(axis=0).astype(int) + 2
    samples = pixels[low[1] : high[1] : stride, low[0] : high[0] : stride]
    inside = fill([(leaf.blade - low) / stride], samples.shape, [(hole - low) / stride for hole in leaf.holes])
    chosen = next((mask for mask in (erode(inside, 1), inside) if mask.any()), np.ones_like(inside))
    return "#" + bytes(samples[chosen].mean(axis=0).round().astype(np.uint8)).hex()
