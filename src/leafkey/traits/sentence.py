"""Say a description in one plain sentence."""

from leafkey.reading.description import Description

_BASES = {
    "cordate": "heart-shaped at the base",
    "truncate": "straight across the base",
    "rounded": "rounded at the base",
    "cuneate": "wedge-shaped at the base",
    "attenuate": "tapering to the base",
}
_TIPS = {
    "acuminate": "drawn out at the tip",
    "acute": "pointed at the tip",
    "obtuse": "blunt at the tip",
    "rounded": "rounded at the tip",
    "emarginate": "notched at the tip",
}
_WITHOUT_BLADE = {
    "needle": "A needle, or a spray of needles",
    "scale": "A spray of scale leaves",
    "trifoliate": "Compound, trifoliate",
    "palmately_compound": "Palmately compound",
    "pinnately_compound": "Pinnately compound",
}


def sentence(described: Description) -> str | None:
    if described.leaf_type is None:
        return None
    if not described.has_blade_terms:
        leaflets = f", with {described.leaflet_count} leaflets" if described.leaflet_count else ""
        return f"{_WITHOUT_BLADE[described.leaf_type]}{leaflets}."
    form = described.form
    if described.is_palmate:
        blade = f"Palmately lobed with {described.lobe_count} lobes"
    else:
        lobes = f" with {described.pinnate_lobe_count} side lobes" if described.pinnate_lobe_count else ""
        blade = f"Simple, {form.shape}{lobes}"
    return f"{blade}, {_BASES[form.base]}, {_TIPS[form.apex]}; {_margin(described)}."


def _margin(described: Description) -> str:
    if described.margin is None:
        return "the image is too coarse to show teeth"
    term = f"margin {described.margin.replace('_', ' ')}"
    if described.teeth is None:
        return f"{term}; the image is too coarse to count teeth"
    return f"{term} with {len(described.teeth)} teeth" if described.teeth else term
