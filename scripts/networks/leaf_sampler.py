"""An endless supply of leaves, real and drawn, each changed at random."""

from collections import Counter
from multiprocessing import get_context

import numpy as np

from leafkey.drawn.shapes import LeafForm
from scripts.networks.augment import backlit, chewed, marked, recoloured
from scripts.networks.compound import assembled, comb, compound, spray
from scripts.networks.deform import distorted, with_blunt_tip, with_new_petiole, with_petiole_cut
from scripts.networks.noise import log_uniform, pick
from scripts.networks.sprite import PETIOLE, drawn, from_specimen, veined


class LeafSampler:
    def __init__(self, specimens, jobs):
        leaves = [one for one in specimens if one.packed]
        self.outdoors = [one for one in specimens if not one.packed]
        self.photos = [one for one in leaves if one.photo and one.is_alone]
        with get_context("fork").Pool(jobs) as pool:
            self.sprites = pool.map(from_specimen, leaves, 32)
        sizes = Counter(one.species for one in leaves)
        sharpness = np.array([np.clip(one.size_px / 220, 0.35, 1) for one in leaves])
        odds = sharpness / np.sqrt([sizes[one.species] + 4 for one in leaves])
        sure = np.array([one.trust[1] > 0 for one in leaves])
        breadths = np.array([np.ptp(one.framed(one.edge)[:, 1]) for one in self.sprites])
        simple = np.array([one.types == ("simple",) for one in leaves])
        unlobed = np.array([not {"lobate", "pinnatifid", "angular"} & set(one.margins) for one in leaves])
        lobed = np.array(["palmately_lobed" in one.types for one in leaves])
        self._odds = {
            "any": np.cumsum(odds * (0.4 + sure)),
            "leaflet": np.cumsum(odds * sure * simple * unlobed * (breadths < 0.7)),
            "broad": np.cumsum(odds * sure * (simple + 3 * lobed) * (breadths > 0.85)),
        }

    def _real(self, rng, kind):
        return self.sprites[np.searchsorted(self._odds[kind], rng.random() * self._odds[kind][-1])]

    def leaf(self, rng, size_px, painted=1.0, eaten=0.15):
        """`painted` is the chance that a silhouette is given veins, and `eaten` that the leaf is chewed."""
        sprite = self._shaped(rng, size_px, is_painted=rng.random() < painted)
        if sprite.is_painted:
            sprite = marked(recoloured(sprite, rng), rng)
        return chewed(sprite, rng) if rng.random() < eaten / (1 if sprite.leaflets is None else 3) else sprite

    def _shaped(self, rng, size_px, is_painted):
        def finished(sprite):
            return veined(sprite, rng) if is_painted and not sprite.is_painted else sprite

        kind = pick(rng, ["real", "drawn", "compound", "closed", comb, spray], [43, 12, 29, 13, 1.7, 1.3])
        if callable(kind):
            form, plan = kind(rng)
            sprite = distorted(assembled(finished(drawn(rng, form, 120)), plan, rng, size_px), rng, size_px, 0.6)
            return with_new_petiole(sprite, rng) if rng.random() < 0.6 else sprite
        if kind == "compound":
            if rng.random() < 0.4:
                leaflet = self._real(rng, "leaflet")
            else:
                leaflet = distorted(drawn(rng, _leaflet_form(rng), 180), rng, 180, 0, sweep=rng.uniform(0, 1.2))
            sprite = distorted(compound(finished(leaflet), rng, size_px), rng, size_px, 0.6)
            return with_new_petiole(sprite, rng) if rng.random() < 0.45 else sprite
        if kind == "closed":
            sprite = with_petiole_cut(self._real(rng, "broad"), 0)
            edge = sprite.framed(sprite.edge)
            widest = np.abs(np.arctan2(edge[:, 1], edge[:, 0]))[np.hypot(*edge.T) > 0.25].max()
            closing = float(np.clip(np.pi / widest * rng.uniform(0.9, 1.25), 1.01, 1.9))
            # Only its veins show where the base of such a leaf is.
            sprite = distorted(sprite, rng, size_px, closing=closing)
            sprite = veined(sprite, rng) if not sprite.is_painted or rng.random() < 0.4 else sprite
            sprite = backlit(sprite, rng) if rng.random() < 0.5 else sprite
            return with_new_petiole(sprite, rng, pick(rng, [0.15, 0.9])) if rng.random() < 0.35 else sprite
        sprite = self._real(rng, "any") if kind == "real" else drawn(rng)
        # Few of these trees have the blunt, wedge-shaped leaves that are common among shrubs and in warm lands.
        is_plain = sprite.types == ("simple",) and sprite.trust[1]
        wedge = rng.uniform(0.2, 0.7) * (is_plain and rng.random() < 0.22)
        sprite = distorted(sprite, rng, size_px, pick(rng, [0.3, 1]), wedge=wedge)
        if is_plain and rng.random() < (0.65 if wedge else 0.15):
            sprite = with_blunt_tip(sprite, rng)
        sprite = finished(sprite)
        if not sprite.trust[0] or "needle" in sprite.types:
            return sprite
        fate = pick(
            rng,
            ["kept", "short", "gone", "new"],
            [3, 2.5, 3, 1.5] if sprite.parts[..., PETIOLE].any() else [3, 0, 0, 1],
        )
        if fate == "new":
            return with_new_petiole(sprite, rng)
        return sprite if fate == "kept" else with_petiole_cut(sprite, log_uniform(rng, 0.012, 0.25) * (fate == "short"))


def _leaflet_form(rng):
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
