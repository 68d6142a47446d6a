"""Sample real and synthetic leaves, with random augmentation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from leafkey.drawn.shapes import LeafForm
from leafkey.geometry.outline import to_frame
from scripts.networks.augment import add_backlighting, add_blemishes, add_damage, recolour
from scripts.networks.compound import (
    assemble,
    compound_leaf,
    feathery_leaf,
    leaf_with_lobed_leaflets,
    lyrate_leaf,
    needle_shoot,
    pinnatisect_leaf,
    twice_divided_leaf,
)
from scripts.networks.deform import distort, with_blunt_tip, with_new_petiole, with_petiole_cut
from scripts.networks.linear import grass_blade, needle
from scripts.networks.noise import log_uniform, pick
from scripts.networks.shoot import leafy_shoot
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import PETIOLE, Sprite, add_veins, from_specimen, synthetic_leaf

FIRST_STAGE_SHAPES: Mapping[str, float] = {
    "real": 39,
    "drawn": 10,
    "compound": 25,
    "lobed leaflets": 4,
    "twice divided": 3,
    "closed": 11,
    "grass": 4,
    "needle": 0.7,
    "shoot": 4,
    "pinnatisect": 1.5,
    "needle shoot": 1.1,
}
"""The weight with which each kind of leaf is drawn."""
SECOND_STAGE_SHAPES = {
    **FIRST_STAGE_SHAPES,
    **{"real": 48, "drawn": 8, "grass": 5.5, "lobed leaflets": 3, "lyrate": 3.5, "feathery": 2},
}
_COMPOUND_BUILDERS = {
    "lyrate": lyrate_leaf,
    "feathery": feathery_leaf,
    "compound": compound_leaf,
    "lobed leaflets": leaf_with_lobed_leaflets,
    "twice divided": twice_divided_leaf,
}


class LeafSampler:
    def __init__(self, specimens: Sequence[Specimen], shapes: Mapping[str, float] = FIRST_STAGE_SHAPES) -> None:
        self._shapes = shapes
        leaves = [one for one in specimens if one.packed_outlines]
        self.outdoors = [one for one in specimens if one.is_outdoors]
        self.outlined_outdoors = [one for one in leaves if one.is_outdoors]
        self.photos = [one for one in leaves if one.photo and one.is_alone and not one.is_outdoors]
        self._sprite = cache(lambda number: from_specimen(leaves[number]))
        sizes = Counter(one.species for one in leaves)
        sharpness = np.array([np.clip(one.size_px / 220, 0.35, 1) for one in leaves])
        weights = sharpness / np.sqrt([sizes[one.species] + 4 for one in leaves])
        has_apex = np.array([one.label_weights[1] > 0 for one in leaves])
        breadths = np.array(list(map(_breadth, leaves)))
        simple = np.array([one.types == ("simple",) for one in leaves])
        unlobed = np.array([not {"lobate", "pinnatifid", "angular"} & set(one.margins) for one in leaves])
        lobed = np.array(["palmately_lobed" in one.types for one in leaves])
        # An outline outdoors may have a neighbour's shape cut out of it, so it must not teach what a whole blade is.
        is_plain = np.array([not one.is_outdoors for one in leaves])
        self._cumulative = {
            "any": np.cumsum(weights * (0.4 + has_apex) * is_plain),
            "leaflet": np.cumsum(weights * has_apex * simple * unlobed * (breadths < 0.7)),
            "lobed leaflet": np.cumsum(weights * has_apex * simple * ~unlobed * (breadths < 0.9)),
            "broad": np.cumsum(weights * has_apex * (simple + 3 * lobed) * (breadths > 0.85)),
            "blade": np.cumsum(weights * has_apex * (simple | lobed)),
            "outdoors": np.cumsum(~is_plain),
        }

    def real(self, rng: np.random.Generator, kind: str) -> Sprite:
        cumulative = self._cumulative[kind]
        return self._sprite(int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right")))

    def leaf(
        self,
        rng: np.random.Generator,
        size_px: float,
        texture_probability: float = 1.0,
        damage_probability: float = 0.15,
    ) -> Sprite:
        """A random augmented leaf. `texture_probability` applies to silhouettes, which get synthetic veins."""
        sprite = self._random_shape(rng, size_px, has_texture=rng.random() < texture_probability)
        if sprite.has_texture:
            sprite = add_blemishes(recolour(sprite, rng), rng)
        if sprite.is_shoot:
            return sprite
        return (
            add_damage(sprite, rng)
            if rng.random() < damage_probability / (1 if sprite.leaflets is None else 3)
            else sprite
        )

    def _random_shape(self, rng: np.random.Generator, size_px: float, has_texture: bool) -> Sprite:
        def with_texture(sprite: Sprite) -> Sprite:
            return add_veins(sprite, rng) if has_texture and not sprite.has_texture else sprite

        kind = pick(rng, list(self._shapes), list(self._shapes.values()))
        if kind == "grass":
            return replace(grass_blade(rng, 1.6 * size_px), has_texture=has_texture)
        if kind == "needle":
            return with_texture(needle(rng, 1.6 * size_px))
        if kind == "shoot":
            return leafy_shoot(with_texture(self.real(rng, "blade")), rng, 1.2 * size_px)
        if kind in ("pinnatisect", "needle shoot"):
            form, arrangement = (pinnatisect_leaf if kind == "pinnatisect" else needle_shoot)(rng)
            sprite = distort(
                assemble(with_texture(synthetic_leaf(rng, form, 120)), arrangement, rng, size_px), rng, size_px, 0.6
            )
            return with_new_petiole(sprite, rng) if rng.random() < 0.6 else sprite
        if kind in _COMPOUND_BUILDERS:
            is_lobed = kind == "lobed leaflets" or (kind == "lyrate" and rng.random() < 0.7)
            if rng.random() < 0.45:
                leaflet = self.real(rng, "lobed leaflet" if is_lobed else "leaflet")
            else:
                form = _lobed_leaflet_form(rng) if is_lobed else _leaflet_form(rng)
                leaflet = distort(
                    synthetic_leaf(rng, form, 180), rng, 180, 0, sweep=rng.uniform(0, 1.2 - 0.6 * is_lobed)
                )
            sprite = distort(_COMPOUND_BUILDERS[kind](with_texture(leaflet), rng, size_px), rng, size_px, 0.6)
            return with_new_petiole(sprite, rng) if rng.random() < 0.55 else sprite
        if kind == "closed":
            sprite = with_petiole_cut(self.real(rng, "broad"), 0)
            edge = sprite.to_leaf_frame(sprite.edge)
            widest = np.abs(np.arctan2(edge[:, 1], edge[:, 0]))[np.hypot(*edge.T) > 0.25].max()
            closing = float(np.clip(np.pi / widest * rng.uniform(0.9, 1.25), 1.01, 1.9))
            # With the basal lobes overlapping, only the veins show where the base is.
            sprite = distort(sprite, rng, size_px, closing=closing)
            sprite = add_veins(sprite, rng) if not sprite.has_texture or rng.random() < 0.4 else sprite
            sprite = add_backlighting(sprite, rng) if rng.random() < 0.5 else sprite
            return with_new_petiole(sprite, rng, pick(rng, [0.15, 0.9])) if rng.random() < 0.35 else sprite
        sprite = self.real(rng, "any") if kind == "real" else synthetic_leaf(rng)
        # Blunt, wedge-shaped leaves are rare in the training data, but common in shrubs and in the tropics.
        is_plain = sprite.types == ("simple",) and sprite.label_weights[1]
        wedge = rng.uniform(0.2, 0.7) * (is_plain and rng.random() < 0.22)
        sprite = distort(sprite, rng, size_px, pick(rng, [0.3, 1]), wedge=wedge)
        if is_plain and rng.random() < (0.65 if wedge else 0.15):
            sprite = with_blunt_tip(sprite, rng)
        sprite = with_texture(sprite)
        if not sprite.label_weights[0] or "needle" in sprite.types:
            return sprite
        petiole = pick(
            rng,
            ["kept", "short", "gone", "new"],
            [3, 2.5, 3, 1.5] if sprite.parts[..., PETIOLE].any() else [3, 0, 0, 1],
        )
        if petiole == "new":
            return with_new_petiole(sprite, rng)
        return (
            sprite
            if petiole == "kept"
            else with_petiole_cut(sprite, log_uniform(rng, 0.012, 0.25) * (petiole == "short"))
        )


def _leaflet_form(rng: np.random.Generator) -> LeafForm:
    teeth = int(rng.integers(5, 18)) * (rng.random() < 0.85)
    return LeafForm(
        width=rng.uniform(0.15, 0.35),
        widest_at=rng.uniform(0.3, 0.55),
        base_angle=rng.uniform(12, 70),
        apex_angle=rng.uniform(8, 60),
        teeth=teeth,
        tooth_height=rng.uniform(0.15, 0.5) / max(teeth, 9),
        petiole=0,
    )


def _lobed_leaflet_form(rng: np.random.Generator) -> LeafForm:
    form = replace(_leaflet_form(rng), width=rng.uniform(0.45, 0.7), base_angle=rng.uniform(70, 190))
    if rng.random() < 0.4:
        return replace(form, teeth=int(rng.integers(2, 7)), tooth_height=rng.uniform(0.03, 0.09))
    return replace(form, teeth=0, pinnate_lobes=int(rng.integers(2, 5)), lobe_depth=rng.uniform(0.2, 0.65))


def _breadth(specimen: Specimen) -> float:
    blade = specimen.outlines[0]
    return float(np.ptp(to_frame(blade, blade[0], np.add(specimen.apex, 1e-3))[:, 1]))
