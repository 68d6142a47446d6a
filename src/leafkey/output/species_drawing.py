"""A drawing of a species' typical leaf, from measurements of its training leaves, where those are reliable."""

from dataclasses import replace

import numpy as np

from leafkey.arrays import Points
from leafkey.drawn.shapes import LeafForm, ToothForm, construct
from leafkey.drawn.svg import leaf_svg
from leafkey.geometry.outline import distances_along, resample_path, smooth_path
from leafkey.naming.descriptors.profile_traits import NUMBERS, TERMS
from leafkey.naming.explanation import usual_range, usual_terms
from leafkey.naming.model import Model
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, LeafType, Margin

# The share of measured leaves that must have the species' leaf type. Some data sets show only a leaflet.
_MIN_SHARE_OF_TYPE = 0.7
# For each term: the teeth's form, their height over their spacing, and the fewest and most on a side.
_TEETH: dict[str, tuple[ToothForm, float, int, int]] = {
    Margin.SERRATE: ("serrate", 0.3, 16, 40),
    Margin.DOUBLY_SERRATE: ("doubly_serrate", 0.3, 9, 16),
    Margin.DENTATE: ("dentate", 0.35, 7, 20),
    Margin.DENTICULATE: ("dentate", 0.22, 25, 50),
    Margin.CRENATE: ("crenate", 0.25, 16, 30),
    Margin.SPINY: ("spiny", 0.4, 5, 10),
}
_POINTS = 400


def species_svg(model: Model, label: int) -> str | None:
    plan = drawing_plan(model, label)
    return plan and leaf_svg(construct(*plan))


def drawing_plan(model: Model, label: int) -> tuple[LeafForm, Points | None] | None:
    """The arguments for `construct`."""
    allowed, shares = usual_terms(model, label, "leaf_type"), model.profiles.leaf_type[label]
    measured = {term: share for term, share in zip(TERMS["leaf_type"], shares, strict=True) if term in allowed}
    if not sum(measured.values()) >= _MIN_SHARE_OF_TYPE:
        return None
    leaf_type, margin = max(measured, key=measured.__getitem__), _usual_margin(model, label)
    usual = dict(zip(NUMBERS, model.profiles.ranges[label, :, 1].tolist(), strict=True))
    if leaf_type in COMPOUND_TYPES:
        # Leaflets' shapes are not measured, so this shows only their number, their arrangement and their margin.
        if not usual_range(model, label, "leaflet_count") or not usual["leaflet_count"] % 2:
            return None
        count, radiate = int(usual["leaflet_count"]), leaf_type != LeafType.PINNATELY_COMPOUND
        width = 0.55 if count == 3 else 0.34
        form = LeafForm(width, 0.45, 80, 45, leaflets=count, leaflets_radiate=radiate, petiole=0.3, petiole_width=0.01)
        return _toothed(form, margin, 0, 1.1), None
    side = model.profiles.half_outline[label].reshape(-1, 2).astype(float)
    if leaf_type not in BLADE_TYPES or not np.isfinite(side).all():
        return None
    side = resample_path(side * [1, np.sign(side[:, 1].sum())], _POINTS)
    is_palmate = leaf_type == LeafType.PALMATELY_LOBED
    form = LeafForm(petiole=0.12, petiole_width=0.014, palmate_lobes=3 if is_palmate else 1)
    if is_palmate or usual["pinnate_lobe_count"] > 0:
        return _toothed(form, margin, 0, 0.5, fewer=2.5) if is_palmate else form, smooth_path(side, 1.5)
    side = smooth_path(side, 12 if margin in (*_TEETH, Margin.ENTIRE) else 2)
    return _toothed(form, margin, np.nan_to_num(usual["tooth_count"]) / 2, distances_along(side)[-1]), side


def _usual_margin(model: Model, label: int) -> str | None:
    """Of the margin terms that the species may have, the one that was measured most often."""
    shares = dict(zip(TERMS["margin"], np.nan_to_num(model.profiles.margin[label]), strict=True))
    return max(usual_terms(model, label, "margin"), key=shares.__getitem__, default=None)


def _toothed(form: LeafForm, margin: str | None, count: float, length: float, fewer: float = 1) -> LeafForm:
    if margin not in _TEETH:
        return form
    tooth_form, steepness, fewest, most = _TEETH[margin]
    teeth = round(np.clip(count / (1 + (tooth_form == "doubly_serrate")), fewest, most) / fewer)
    return replace(form, teeth=teeth, tooth_form=tooth_form, tooth_height=steepness * 0.8 * length / teeth)
