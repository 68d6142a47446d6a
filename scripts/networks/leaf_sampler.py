"""Sample real and synthetic leaves, with random augmentation."""

from collections import Counter
from collections.abc import Sequence
from multiprocessing import get_context

import numpy as np

from leafkey.drawn.shapes import LeafForm
from scripts.networks.augment import add_backlighting, add_blemishes, add_damage, recolour
from scripts.networks.compound import assemble, compound_leaf, needle_shoot, pinnatisect_leaf
from scripts.networks.deform import distort, with_blunt_tip, with_new_petiole, with_petiole_cut
from scripts.networks.noise import log_uniform, pick
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import PETIOLE, Sprite, add_veins, from_specimen, synthetic_leaf


class LeafSampler:
    def __init__(self, specimens: Sequence[Specimen], jobs: int) -> None:
        leaves = [one for one in specimens if one.packed_outlines]
        self.outdoors = [one for one in specimens if not one.packed_outlines]
        self.photos = [one for one in leaves if one.photo and one.is_alone]
        with get_context("fork").Pool(jobs) as pool:
            self.sprites = pool.map(from_specimen, leaves, 32)
        sizes = Counter(one.species for one in leaves)
        sharpness = np.array([np.clip(one.size_px / 220, 0.35, 1) for one in leaves])
        weights = sharpness / np.sqrt([sizes[one.species] + 4 for one in leaves])
        has_apex = np.array([one.label_weights[1] > 0 for one in leaves])
        breadths = np.array([np.ptp(one.to_leaf_frame(one.edge)[:, 1]) for one in self.sprites])
        simple = np.array([one.types == ("simple",) for one in leaves])
        unlobed = np.array([not {"lobate", "pinnatifid", "angular"} & set(one.margins) for one in leaves])
        lobed = np.array(["palmately_lobed" in one.types for one in leaves])
        self._cumulative = {
            "any": np.cumsum(weights * (0.4 + has_apex)),
            "leaflet": np.cumsum(weights * has_apex * simple * unlobed * (breadths < 0.7)),
            "broad": np.cumsum(weights * has_apex * (simple + 3 * lobed) * (breadths > 0.85)),
        }

    def _real(self, rng: np.random.Generator, kind: str) -> Sprite:
        cumulative = self._cumulative[kind]
        return self.sprites[int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))]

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
        return (
            add_damage(sprite, rng)
            if rng.random() < damage_probability / (1 if sprite.leaflets is None else 3)
            else sprite
        )

    def _random_shape(self, rng: np.random.Generator, size_px: float, has_texture: bool) -> Sprite:
        def with_texture(sprite: Sprite) -> Sprite:
            return add_veins(sprite, rng) if has_texture and not sprite.has_texture else sprite

        kind = pick(
            rng, ["real", "drawn", "compound", "closed", pinnatisect_leaf, needle_shoot], [43, 12, 29, 13, 1.7, 1.3]
        )
        if callable(kind):
            form, arrangement = kind(rng)
            sprite = distort(
                assemble(with_texture(synthetic_leaf(rng, form, 120)), arrangement, rng, size_px), rng, size_px, 0.6
            )
            return with_new_petiole(sprite, rng) if rng.random() < 0.6 else sprite
        if kind == "compound":
            if rng.random() < 0.4:
                leaflet = self._real(rng, "leaflet")
            else:
                leaflet = distort(synthetic_leaf(rng, _leaflet_form(rng), 180), rng, 180, 0, sweep=rng.uniform(0, 1.2))
            sprite = distort(compound_leaf(with_texture(leaflet), rng, size_px), rng, size_px, 0.6)
            return with_new_petiole(sprite, rng) if rng.random() < 0.45 else sprite
        if kind == "closed":
            sprite = with_petiole_cut(self._real(rng, "broad"), 0)
            edge = sprite.to_leaf_frame(sprite.edge)
            widest = np.abs(np.arctan2(edge[:, 1], edge[:, 0]))[np.hypot(*edge.T) > 0.25].max()
            closing = float(np.clip(np.pi / widest * rng.uniform(0.9, 1.25), 1.01, 1.9))
            # With the basal lobes overlapping, only the veins show where the base is.
            sprite = distort(sprite, rng, size_px, closing=closing)
            sprite = add_veins(sprite, rng) if not sprite.has_texture or rng.random() < 0.4 else sprite
            sprite = add_backlighting(sprite, rng) if rng.random() < 0.5 else sprite
            return with_new_petiole(sprite, rng, pick(rng, [0.15, 0.9])) if rng.random() < 0.35 else sprite
        sprite = self._real(rng, "any") if kind == "real" else synthetic_leaf(rng)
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
