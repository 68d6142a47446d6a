"""One leaf's traits."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

from leafkey.arrays import Points
from leafkey.geometry.outline import simplify
from leafkey.reading.reading import Reading
from leafkey.terms import Flag, LeafType, Margin, ScaleSource
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.colour import mean_colour
from leafkey.traits.fields import COLUMNS
from leafkey.traits.outdoors import OutdoorLeaf, WholeLeaf

Record: TypeAlias = dict[str, Any]
"""Plain JSON: one line of `--format json`."""

GEOMETRY = (
    *("base", "apex", "midvein", "lobe_tips", "tooth_tips", "teeth"),
    *("outline", "restored_outline", "petiole_outline", "hole_outlines", "discoloured_outlines", "homography"),
)


@dataclass(frozen=True, repr=False)
class Measurement:
    """A measured leaf, with no pixels. Every field is an item and an attribute: `leaf["margin"]`, `leaf.margin`."""

    file: str | None
    record: Record
    sample: Hashable = None
    """The same for leaves that the metadata gives one mass."""

    @classmethod
    def of(cls, reading: Reading, with_geometry: bool = True, whole_leaf: WholeLeaf | None = None) -> "Measurement":
        """`whole_leaf` is what the whole view shows. It matters only outdoors, where the outline may be a leaflet's."""
        scale = reading.scale
        record: Record = {
            "leaf": reading.number,
            "page": reading.page.number,
            "flags": list(map(str, reading.flags)),
            "px_per_cm": scale.px_per_cm and float(f"{scale.px_per_cm:.7g}"),
            "scale_source": scale.source and str(scale.source),
            "mean_colour": mean_colour(reading),
        }
        for trait in TRAITS:
            record |= trait.values(reading)
        record |= {
            "corrected": list(reading.corrected),
            "left_out": len(reading.page.left_out),
            "scale_note": scale.note,
            "leaflet": reading.leaflet,
        }
        if with_geometry:
            record |= _geometry(reading)
        outdoors = OutdoorLeaf.of(reading, whole_leaf)
        return cls(reading.page.file, outdoors.revised(record) if outdoors else record)

    @classmethod
    def without_outline(cls, file: str | None, page: int, number: int) -> "Measurement":
        """For a photo that was named as a whole."""
        blank = dict.fromkeys(name for name in (*COLUMNS, *GEOMETRY) if name not in ("file", "error"))
        return cls(file, blank | {"leaf": number, "page": page, "flags": [str(Flag.NO_OUTLINE)], "corrected": []})

    @property
    def flags(self) -> tuple[Flag, ...]:
        return tuple(map(Flag, self.record["flags"]))

    @property
    def leaf_type(self) -> LeafType | None:
        return LeafType(term) if (term := self.record["leaf_type"]) else None

    @property
    def margin(self) -> Margin | None:
        return Margin(term) if (term := self.record["margin"]) else None

    @property
    def scale_source(self) -> ScaleSource | None:
        return ScaleSource(term) if (term := self.record["scale_source"]) else None

    def __getitem__(self, name: str) -> Any:
        return self.file if name == "file" else self.record[name]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("record", ()):
            raise AttributeError(f"a Measurement has no field '{name}'")
        return self.record[name]

    def __repr__(self) -> str:
        return f"<Measurement of {f'{self.file}, ' if self.file else ''}leaf {self.leaf}: {self.description}>"


def _geometry(reading: Reading) -> Record:
    leaf, teeth, px_per_cm = reading.leaf, reading.teeth, reading.scale.px_per_cm

    def listed(points: Points) -> Any:
        return reading.scale.unflatten(points).round(2).tolist()

    def polygon(outline: Points) -> Any:
        return listed(simplify(outline, 0.1 * leaf.pixel))

    return {
        "base": listed(leaf.base),
        "apex": listed(leaf.apex),
        "midvein": listed(leaf.midvein[::2]),
        "lobe_tips": reading.lobe_tips.round(2).tolist(),
        "tooth_tips": None if teeth is None else listed(leaf.blade[[tooth.tip for tooth in teeth]]),
        "teeth": teeth
        and [
            {
                "tip": listed(leaf.blade[tooth.tip]),
                "sinuses": listed(leaf.blade[[tooth.lower_sinus, tooth.upper_sinus]]),
                "primary": tooth.is_primary,
                "height_px": round(tooth.height, 2),
                "area_px2": round(tooth.area, 2),
                "height_cm": px_per_cm and round(tooth.height / px_per_cm, 5),
                "area_cm2": px_per_cm and round(tooth.area / px_per_cm**2, 7),
            }
            for tooth in teeth
        ],
        "outline": polygon(leaf.blade),
        "restored_outline": polygon(reading.restored_blade) if reading.is_broad else None,
        "petiole_outline": polygon(leaf.petiole.outline) if leaf.petiole else None,
        "hole_outlines": [polygon(hole) for hole in leaf.holes],
        "discoloured_outlines": reading.discolouration and list(map(listed, reading.discolouration.outlines)),
        "homography": None if reading.scale.homography is None else reading.scale.homography.tolist(),
    }
