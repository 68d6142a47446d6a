"""Describe a leaf in one plain sentence."""

from leafkey.reading.reading import Reading
from leafkey.terms import LeafType
from leafkey.traits.blade_shape import shape_of

_BASES = {
    "cordate": "heart-shaped at the base",
    "truncate": "straight across the base",
    "rounded": "rounded at the base",
    "cuneate": "wedge-shaped at the base",
    "attenuate": "tapering to the base",
    "oblique": "lopsided at the base",
}
_TIPS = {
    "acuminate": "drawn out at the tip",
    "acute": "pointed at the tip",
    "obtuse": "blunt at the tip",
    "rounded": "rounded at the tip",
    "emarginate": "notched at the tip",
    "bristle_tipped": "with a bristle at the tip",
}
_TYPES = {
    "simple": "Simple",
    "palmately_lobed": "Palmately lobed",
    "needle": "A needle, or a spray of needles",
    "scale": "A spray of scale leaves",
    "trifoliate": "Compound, trifoliate",
    "palmately_compound": "Palmately compound",
    "pinnately_compound": "Pinnately compound",
}


def sentence(reading: Reading) -> str | None:
    if reading.leaf_type is None:
        return None
    if not reading.has_blade_terms:
        return f"{type_phrase(reading.leaf_type, leaflets=reading.leaflet_count)}."
    shape = shape_of(reading)
    if reading.is_palmate:
        blade = type_phrase(reading.leaf_type, lobes=reading.lobe_count)
    else:
        lobes = f" with {reading.pinnate_lobe_count} side lobes" if reading.pinnate_lobe_count else ""
        blade = f"Simple, {shape.term.spoken}{lobes}"
    return f"{blade}, {_BASES[shape.base]}, {_TIPS[shape.apex]}; {_margin(reading)}."


def type_phrase(leaf_type: LeafType, lobes: int | None = None, leaflets: int | None = None) -> str:
    if leaf_type is LeafType.PALMATELY_LOBED and lobes:
        return f"{_TYPES[leaf_type]} with {lobes} lobes"
    return _TYPES[leaf_type] + (f", with {leaflets} leaflets" if leaflets else "")


def _margin(reading: Reading) -> str:
    if reading.margin is None:
        return "the image is too coarse to show teeth"
    term = f"margin {reading.margin.spoken}"
    if reading.teeth is None:
        return f"{term}; the image is too coarse to count teeth"
    return f"{term} with {len(reading.teeth)} teeth" if reading.teeth else term
