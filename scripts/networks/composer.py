"""Compose synthetic training scenes for the segmentation network."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import extent, project
from leafkey.geometry.raster import border, cover
from scripts.networks.camera import simulate_camera
from scripts.networks.deform import cut_across, distort, with_petiole_cut
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.noise import Bytes, direction, log_uniform, pick, solid_image
from scripts.networks.scene import MAYBE_OBJECT, UNKNOWN, Scene, foreground_mask
from scripts.networks.sprite import Sprite
from scripts.networks.surfaces import card, paper, random_surface

_POOL_SIZE = 150


class SceneComposer:
    """Generates labelled scenes. Leaves are slow to generate, so recent ones are pooled and reused."""

    def __init__(self, sampler: LeafSampler) -> None:
        self.sampler = sampler
        self.pool: list[Sprite] = []

    def _new_leaf(self, rng: np.random.Generator) -> Sprite:
        sprite = self.sampler.leaf(rng, pick(rng, [200, 330]))
        if sprite.types != ("simple",) or rng.random() > 0.24:
            return sprite
        is_grass = rng.random() < 0.3
        return cut_across(distort(sprite, rng, 440, 0.3, widening=rng.uniform(0.06, 0.2)) if is_grass else sprite, rng)

    def _pooled_leaf(self, rng: np.random.Generator) -> Sprite:
        return pick(rng, self.pool)

    def __call__(
        self, rng: np.random.Generator, shape: tuple[int, ...], outdoors_probability: float = 0.0
    ) -> tuple[Pixels, Bytes, bool]:
        """An image, its label map, and whether it is an outdoor scene."""
        self.pool = [*self.pool[-_POOL_SIZE:], self._new_leaf(rng)]
        if rng.random() < outdoors_probability:
            return self._outdoors(rng, shape), np.full(shape, UNKNOWN, np.uint8), True
        kind = pick(rng, ["composed", "real", "silhouette", "cropped"], [57, 18, 8, 17])
        builders = {
            "composed": self._composed,
            "real": self._real,
            "silhouette": self._silhouette,
            "cropped": self._cropped,
        }
        scene = builders[kind](rng, shape)
        if kind != "silhouette" and rng.random() < 0.15:
            scene.add_crease()
        scene.image = simulate_camera(scene.image, rng, is_mild=kind != "composed")
        # Real photos only: what remained of a coloured synthetic background would look like a leaf.
        if kind == "real" and rng.random() < 0.3:
            scene.erase_surroundings()
        return scene.image, scene.label_map(), False

    def _foliage(self, rng: np.random.Generator, shape: tuple[int, ...], tiles: int = 1) -> Pixels:
        """A background of `tiles` by `tiles` outdoor photos."""

        def tile() -> Pixels:
            photo = pick(rng, self.sampler.outdoors).pixels
            photo = np.rot90(photo) if (len(photo) > photo.shape[1]) != (shape[0] > shape[1]) else photo
            top, left = (rng.random(2) * 0.15 * photo.shape[:2]).astype(int)
            size = (shape[1] // tiles + 1, shape[0] // tiles + 1)
            return cv2.resize(
                photo[top : len(photo) - top // 2, left : photo.shape[1] - left // 2], size, interpolation=2
            )

        return np.vstack([np.hstack([tile() for _ in range(tiles)]) for _ in range(tiles)])[
            : shape[0], : shape[1]
        ].copy()

    def _outdoors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
        scene = Scene(rng, self._foliage(rng, shape))
        if rng.random() < 0.3:
            self._place_one(scene, self._pooled_leaf(rng))
        return simulate_camera(scene.image, rng, is_mild=True)

    def _real(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """A real photo of one leaf, rescaled and rotated."""
        specimen = pick(rng, self.sampler.photos)
        photo, (blade, petiole, *holes) = specimen.pixels, specimen.outlines
        middle, size = np.array(photo.shape[1::-1]) / 2, np.array(shape[::-1])
        zoom = min(max(shape) / max(photo.shape) * rng.uniform(0.75, 1.15), 3.5)
        degrees = 90 * (len(photo) > photo.shape[1]) + (rng.normal(0, 8) if rng.random() < 0.3 else 0)
        transform = cv2.getRotationMatrix2D(tuple(middle), degrees, zoom)
        transform[:, 2] += size / 2 - middle
        background = np.median(border(photo), axis=0).tolist()
        scene = Scene(rng, cv2.warpAffine(photo, transform, tuple(size), flags=cv2.INTER_CUBIC, borderValue=background))
        lines = [project((line + 0.5) * specimen.zoom - 0.5, transform) for line in (blade, petiole, *holes)]
        scene.occupied = foreground_mask(255 * cover(lines[:2], shape, lines[2:], 3))
        scene.instances[scene.occupied], scene.labels[:] = 1, MAYBE_OBJECT
        scene.areas.append(int(np.count_nonzero(scene.occupied)))
        scene.add_clutter(pick(rng, [0, 0, 0, 2]))
        return scene

    def _silhouette(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        background = pick(rng, [0, 255])
        scene = Scene(rng, solid_image(shape, [background] * 3))
        scene.shadow_strength, scene.has_pale_stalks, is_binary = 0, False, rng.random() < 0.6

        def silhouette_leaf() -> Sprite:
            sprite = self._pooled_leaf(rng)
            return replace(sprite, colour=solid_image(sprite.colour.shape, [255 - background] * 3))

        if rng.random() < 0.8:
            self._place_one(scene, silhouette_leaf(), tight=rng.random() < 0.5)
        else:
            self._place_several(scene, silhouette_leaf, may_touch=False)
        if is_binary:
            scene.image = cv2.threshold(scene.image, 190 if background else 65, 255, cv2.THRESH_BINARY)[1]
        return scene

    def _cropped(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """One leaf that fills the frame, so that little of the background shows."""
        scene = Scene(rng, pick(rng, [paper, random_surface], [3, 2])(rng, shape), hard_shadow_probability=0.45)
        sprite = with_petiole_cut(self._pooled_leaf(rng), 0)
        x, y = direction(np.pi / 2 * rng.integers(4) + rng.normal(0, 0.4))
        rotation = np.array([[x, -y], [y, x]])
        space = scene.size * rng.uniform(pick(rng, [0.7, 0.9]), 1.02, 2)
        sprite = sprite.warp_and_crop(
            rotation * (space / (np.ptp(sprite.edge @ rotation.T, axis=0) + 1)).clip(max=5)[:, None]
        )
        scene.paste(sprite.colour, sprite.tissue, (scene.size - sprite.tissue.shape[::-1]) / 2, is_leaf=True)
        return scene

    def _composed(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """Leaves and clutter pasted on a synthetic background."""
        has_paper = rng.random() < 0.42
        background = pick(rng, [random_surface, card, self._foliage], [5, 2, 2.5]) if has_paper else random_surface
        scene = Scene(
            rng,
            background(rng, shape, int(rng.integers(1, 4))) if background == self._foliage else background(rng, shape),
        )
        for _ in range(has_paper * pick(rng, [1, 1, 1, 2])):
            scene.add_paper()
        if rng.random() < 0.35:
            scene.add_dust()
        background_colour = cv2.mean(scene.image[shape[0] // 3 : -shape[0] // 3, shape[1] // 3 : -shape[1] // 3])[:3]

        def contrasting_leaf() -> Sprite:
            options = [self._pooled_leaf(rng) for _ in range(6)]
            contrasts = (
                np.abs(np.subtract(cv2.mean(one.colour, one.tissue)[:3], background_colour)).max() for one in options
            )
            return next((one for one, contrast in zip(options, contrasts, strict=True) if contrast > 28), options[0])

        kind = pick(rng, ["one", "several", "rows", "none"], [38, 46, 13, 3])
        if kind == "one":
            self._place_one(scene, contrasting_leaf(), tight=rng.random() < 0.15)
        elif kind == "several":
            self._place_several(scene, contrasting_leaf, may_touch=rng.random() < 0.75)
        elif kind == "rows":
            self._place_rows(scene, contrasting_leaf)
        if kind == "none" or rng.random() < 0.6:
            scene.add_clutter(int(log_uniform(rng, 1, 9)))
        return scene

    @staticmethod
    def _scale_and_rotate(
        sprite: Sprite, rng: np.random.Generator, size_px: float, radians: float | None = None
    ) -> Sprite:
        x, y = direction(rng.uniform(0, 7) if radians is None else radians) * size_px / extent(sprite.edge)
        return sprite.warp_and_crop(np.array([[x, -y], [y, x]]) * [1, pick(rng, [1, -1])])

    def _place_one(self, scene: Scene, sprite: Sprite, tight: bool = False) -> None:
        rng, space = scene.rng, scene.bounds[1] - scene.bounds[0]
        radians = pick(rng, [rng.uniform(0, 7), np.pi / 2 * rng.integers(4) + rng.normal(0, 0.1)])
        x, y = direction(radians)
        linear = np.array([[x, -y], [y, x]]) * [1, pick(rng, [1, -1])]
        share = (
            rng.uniform(0.97, 1.03)
            if tight
            else pick(rng, [rng.uniform(0.45, 0.98), log_uniform(rng, 0.08, 0.5)], [3, 1])
        )
        zoom = share * (space / (np.ptp(sprite.edge @ linear.T, axis=0) + 1)).min()
        sprite = sprite.warp_and_crop(linear * min(zoom, 4))
        slack = space - sprite.tissue.shape[::-1]
        shift = rng.normal(0, 0.15, 2) * scene.size * (rng.random() < 0.07)
        scene.paste(sprite.colour, sprite.tissue, scene.bounds[0] + slack * rng.beta(2, 2, 2) + shift, is_leaf=True)

    def _place_several(self, scene: Scene, source: Callable[[], Sprite], may_touch: bool) -> None:
        rng, count = scene.rng, int(log_uniform(scene.rng, 2, scene.side / 36))
        mean_size = np.sqrt(np.prod(scene.bounds[1] - scene.bounds[0]) / count) * rng.uniform(0.65, 1.3)
        first, are_alike, spread = source(), rng.random() < 0.5, pick(rng, [0.1, 0.25, 0.7])
        max_overlap = pick(rng, [0.01, 0.04, 0.35])
        for size in sorted(mean_size * np.exp(rng.normal(-spread / 2, spread, count)), reverse=True):
            sprite = self._scale_and_rotate(first if are_alike else source(), rng, np.clip(size, 14, 0.8 * scene.side))
            if may_touch and scene.instances[::4, ::4].any() and rng.random() < 0.8:
                corner = scene.touching_position(sprite.tissue, max_overlap * rng.random() ** 2)
            else:
                corner = scene.free_position(sprite.tissue, scene.bounds)
            scene.paste(
                cv2.convertScaleAbs(sprite.colour, alpha=rng.uniform(0.9, 1.1)), sprite.tissue, corner, is_leaf=True
            )

    def _place_rows(self, scene: Scene, source: Callable[[], Sprite]) -> None:
        rng, space = scene.rng, scene.bounds[1] - scene.bounds[0]
        cell = np.sqrt(space.prod() / log_uniform(rng, 6, scene.side / 7))
        size, radians = (
            max(cell * pick(rng, [rng.uniform(0.7, 1.1), rng.uniform(0.1, 0.6)]), 9),
            np.pi / 2 * rng.integers(4),
        )
        kinds = [source() for _ in range(pick(rng, [1, 2, 8]))]
        sprites = [
            self._scale_and_rotate(pick(rng, kinds), rng, size * rng.uniform(0.8, 1), radians + rng.normal(0, 0.15))
            for _ in range(8)
        ]
        pitch = (
            np.max([one.tissue.shape[::-1] for one in sprites], axis=0) * max(cell / size, 1) * rng.uniform(0.85, 1.1)
        )
        pitch = np.maximum(pitch, 0.45 * cell)
        for place in list(np.ndindex(*(space // pitch).astype(int)))[:200]:
            sprite = pick(rng, sprites)
            corner = (
                scene.bounds[0]
                + (np.add(place, 0.5) + rng.normal(0, 0.03, 2)) * pitch
                - np.array(sprite.tissue.shape[::-1]) / 2
            )
            scene.paste(sprite.colour, sprite.tissue, corner, is_leaf=True)
