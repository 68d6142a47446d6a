"""Scenes for the segmentation network's later stages: pale leaves, stains, dappled light and leaf-coloured objects."""

from dataclasses import replace
from typing import ClassVar

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.raster import lightness
from leafkey.reading.segmentation.network_input import reference_pixels
from scripts.networks import clutter
from scripts.networks.augment import leaf_colour
from scripts.networks.composer import SceneComposer
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.noise import apply_gain, blend, hsv, log_uniform, noise, pick, solid_image
from scripts.networks.scene import Scene
from scripts.networks.sprite import Sprite
from scripts.networks.surfaces import ink_colour, random_colour, random_text


class HardSceneComposer(SceneComposer):
    WEIGHTS: ClassVar = {**SceneComposer.WEIGHTS, "board": 22, "real": 17, "cropped": 10, "outdoors": 8}

    def __init__(self, sampler: LeafSampler, pale_share: float = 0.1) -> None:
        super().__init__(sampler)
        self._pale_share = pale_share

    def _new_leaf(self, rng: np.random.Generator) -> Sprite:
        sprite = super()._new_leaf(rng)
        if rng.random() > self._pale_share:
            return sprite
        # The underside of a hairy or waxy leaf is hardly darker than paper.
        pale = hsv(rng.uniform(70, 165), rng.uniform(0.06, 0.28), rng.uniform(0.5, 0.8))
        light = lightness(sprite.colour)
        gain = np.exp(rng.uniform(0.2, 0.7) * (light - cv2.mean(light, sprite.tissue)[0]))
        return replace(sprite, colour=apply_gain(solid_image(gain.shape, pale), gain))

    def _finish(self, scene: Scene, kind: str) -> None:
        super()._finish(scene, kind)
        rng = scene.rng
        if kind not in ("composed", "board", "real", "card"):
            return
        if rng.random() < 0.3:
            self._add_stains(scene)
        if rng.random() < 0.18:
            make = pick(rng, [_coloured_label, _glossy_card])
            degrees = pick(rng, [0, 90]) + rng.normal(0, pick(rng, [3, 30]))
            colour, alpha = clutter.seen_askew(make(rng, scene.side), degrees, rng)
            scene.paste(colour, alpha, scene.free_position(alpha, scene.bounds), is_leaf=False)
        if rng.random() < 0.12:
            self._add_dappled_light(scene)

    def _blurred_foliage(self, scene: Scene, blur_px: float) -> Floats:
        """Blotches with the statistics of a real photo, at unit variance."""
        light = cv2.GaussianBlur(lightness(self._foliage(scene.rng, scene.shape)), (0, 0), blur_px)
        return np.asarray((light - light.mean()) / (light.std() + 1e-3))

    def _add_stains(self, scene: Scene) -> None:
        rng, shape = scene.rng, scene.shape
        roughness = rng.uniform(0, 0.5)
        dirt = sum(noise(rng, shape, grain) * grain**roughness for grain in (1.5, 4, 10, 25, 60))
        dirt = dirt / np.std(dirt) + rng.uniform(0, 1) * self._blurred_foliage(scene, rng.uniform(2, 5))
        dirt = np.maximum(dirt, pick(rng, [-9, 0, 1])) * log_uniform(rng, 0.015, 0.09)
        dirt *= 1 - cv2.blur(scene.occupied.astype(np.float32), (3, 3))
        scene.image = apply_gain(scene.image, np.exp(-dirt[..., None] * rng.normal([0.8, 1, 1.35], 0.12)))

    def _add_dappled_light(self, scene: Scene) -> None:
        """Shade is lit by the sky, so it is bluer than the sunflecks."""
        rng = scene.rng
        canopy = self._blurred_foliage(scene, log_uniform(rng, 2.5, 8)) - rng.uniform(-0.3, 1)
        sun = (canopy * log_uniform(rng, 0.6, 3)).clip(0, 1) - rng.uniform(0.5, 1)
        tint = 1 + np.array([1, 0, -1]) * rng.uniform(0, 0.3)
        scene.image = apply_gain(scene.image, np.exp(rng.uniform(0.25, 0.9) * sun[..., None] * tint))


def _coloured_label(rng: np.random.Generator, side: int) -> clutter.Patch:
    height, letters = int(log_uniform(rng, 0.02, 0.1) * side) + 4, int(rng.integers(2, 9))
    colour = pick(rng, [random_colour(rng), leaf_colour(rng), hsv(rng.uniform(-15, 60), 0.8, rng.uniform(0.5, 1))])
    image = solid_image((height, int(height * (1 + 0.5 * letters))), colour)
    origin, ink = (height // 2, int(0.75 * height)), ink_colour(rng).tolist()
    cv2.putText(image, random_text(rng, letters), origin, 0, height / 45, ink, 1, cv2.LINE_AA)
    return image, np.full(image.shape[:2], 255, np.uint8)


def _glossy_card(rng: np.random.Generator, side: int) -> clutter.Patch:
    """A square of known area, of the kind that people cut from green or black card to check a scale."""
    size = int(log_uniform(rng, 0.08, 0.55) * side)
    colour = pick(rng, [leaf_colour(rng), np.full(3, 50 * rng.random())], [2, 1])
    image = solid_image((size, int(size * rng.uniform(0.7, 1.4))), colour)
    glare = noise(rng, image.shape, size * rng.uniform(0.3, 0.9)) + 0.15 * noise(rng, image.shape, 2) - 0.4
    image = blend(image, np.full(3, 230), glare.clip(0, 1) * rng.uniform(0, 0.6))
    return image, np.full(image.shape[:2], 255, np.uint8)


def misleading_references(scene: Scene, rng: np.random.Generator) -> list[Pixels]:
    """The samples for the contrast channels, each sometimes replaced by another colour.

    A scene is small. In a large photo, the border and the commonest colour may be far from any one leaf's surroundings.
    """
    edge, whole = reference_pixels(scene.image)
    if rng.random() < 0.25:
        edge = (random_colour(rng) * rng.random()).astype(np.uint8)[None]
    if rng.random() < 0.2:
        whole = pick(rng, [edge, whole[rng.integers(len(whole))][None]])
    return [edge, whole]
