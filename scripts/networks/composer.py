"""Compose synthetic training scenes for the segmentation network."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import extent, project
from leafkey.geometry.raster import border, cover, shrink
from scripts.networks.augment import add_blemishes, recolour
from scripts.networks.camera import simulate_camera
from scripts.networks.deform import cut_across, with_petiole_cut
from scripts.networks.leaf_sampler import LeafSampler
from scripts.networks.linear import grass_blade
from scripts.networks.noise import Bytes, blend, direction, log_uniform, noise, pick, solid_image
from scripts.networks.scene import MAYBE_OBJECT, UNKNOWN, Scene, foreground_mask
from scripts.networks.sheets import add_board, add_loose_paper
from scripts.networks.specimen import Specimen
from scripts.networks.sprite import Sprite
from scripts.networks.surfaces import card, paper, random_surface, stone

_POOL_SIZE = 60


class SceneComposer:
    """Generates labelled scenes. Leaves are slow to generate, so recent ones are pooled and reused."""

    WEIGHTS: ClassVar = {
        "composed": 40,
        "board": 16,
        "real": 15,
        "cropped": 12,
        "silhouette": 5,
        "card": 2,
        "outdoors": 11,
    }

    def __init__(self, sampler: LeafSampler) -> None:
        self.sampler = sampler
        self.pool: list[Sprite] = []

    def _new_leaf(self, rng: np.random.Generator) -> Sprite:
        if rng.random() < 0.07:
            return self.sampler.real(rng, "outdoors")
        sprite = self.sampler.leaf(rng, pick(rng, [200, 330]))
        return cut_across(sprite, rng) if sprite.types == ("simple",) and rng.random() < 0.17 else sprite

    def _pooled_leaf(self, rng: np.random.Generator) -> Sprite:
        return pick(rng, self.pool)

    def __call__(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        self.pool = [*self.pool[-_POOL_SIZE:], self._new_leaf(rng)]
        kind = pick(rng, list(self.WEIGHTS), list(self.WEIGHTS.values()))
        builders = {
            "composed": self._composed,
            "board": self._board,
            "real": self._real,
            "cropped": self._cropped,
            "silhouette": self._silhouette,
            "card": self._card_behind_leaf,
            "outdoors": self._outdoors,
        }
        scene = builders[kind](rng, shape)
        self._finish(scene, kind)
        scene.image = simulate_camera(scene.image, rng, is_mild=kind not in ("composed", "board"))
        # Real photos only: what remained of a coloured synthetic background would look like a leaf.
        if kind == "real" and rng.random() < 0.3:
            scene.erase_surroundings()
        return scene

    def _finish(self, scene: Scene, kind: str) -> None:
        """The last additions before the scene is photographed."""
        if kind in ("composed", "real", "cropped") and scene.rng.random() < 0.15:
            scene.add_crease()

    def _foliage(self, rng: np.random.Generator, shape: tuple[int, ...], tiles: int = 1) -> Pixels:
        """A background of `tiles` by `tiles` outdoor photos."""

        def tile() -> Pixels:
            photo = pick(rng, self.sampler.outdoors).pixels
            photo = np.rot90(photo) if (len(photo) > photo.shape[1]) != (shape[0] > shape[1]) else photo
            top, left = (rng.random(2) * 0.15 * photo.shape[:2]).astype(int)
            size = (shape[1] // tiles + 1, shape[0] // tiles + 1)
            photo = photo[top : len(photo) - top // 2, left : photo.shape[1] - left // 2]
            return cv2.resize(shrink(photo, int(1.5 * max(size))), size)

        mosaic = np.vstack([np.hstack([tile() for _ in range(tiles)]) for _ in range(tiles)])
        return mosaic[: shape[0], : shape[1]].copy()

    def _outdoors(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        scene = Scene(rng, self._foliage(rng, shape))
        if rng.random() < 0.25:
            self._place_one(scene, self._pooled_leaf(rng))
        scene.instances[:], scene.labels[:], scene.sheet[:] = 0, UNKNOWN, False
        return scene

    def _placed_photo(
        self, specimen: Specimen, rng: np.random.Generator, shape: tuple[int, ...], zoom: float
    ) -> tuple[Pixels, Bytes]:
        """A real photo, rescaled and rotated, and its leaf's alpha mask. At a `zoom` of 1 it just fits the frame."""
        photo, (blade, petiole, *holes) = specimen.pixels, specimen.outlines
        middle, size = np.array(photo.shape[1::-1]) / 2, np.array(shape[::-1])
        degrees = 90 * (len(photo) > photo.shape[1]) + (rng.normal(0, 8) if rng.random() < 0.3 else 0)
        transform = cv2.getRotationMatrix2D(tuple(middle), degrees, min(max(shape) / max(photo.shape) * zoom, 3.5))
        transform[:, 2] += size / 2 - middle
        padding = cv2.BORDER_REFLECT if specimen.is_outdoors else cv2.BORDER_CONSTANT
        background = np.median(border(photo), axis=0).tolist()
        image = cv2.warpAffine(photo, transform, tuple(size), None, cv2.INTER_CUBIC, padding, background)
        lines = [project((line + 0.5) * specimen.zoom - 0.5, transform) for line in (blade, petiole, *holes)]
        return image, (255 * cover(lines[:2], shape, lines[2:], 3)).astype(np.uint8)

    def _real(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """A real photo of one leaf on a plain background."""
        image, alpha = self._placed_photo(pick(rng, self.sampler.photos), rng, shape, rng.uniform(0.75, 1.15))
        scene = Scene(rng, image)
        scene.occupied = foreground_mask(alpha)
        scene.instances[scene.occupied], scene.labels[:] = 1, MAYBE_OBJECT
        scene.areas.append(int(np.count_nonzero(scene.occupied)))
        scene.add_clutter(pick(rng, [0, 0, 0, 2]))
        return scene

    def _card_behind_leaf(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """A real leaf that is still on its plant, with a card put between it and the foliage."""
        image, alpha = self._placed_photo(pick(rng, self.sampler.outlined_outdoors), rng, shape, rng.uniform(0.5, 1))
        scene = Scene(rng, image.copy())
        left, top, width, height = cv2.boundingRect(alpha)
        add_board(scene, around=np.array([[left, top], [left + width + 1, top + height + 1]]))
        scene.paste(image, alpha, np.zeros(2), is_leaf=True)
        self._add_field_clutter(scene)
        return scene

    def _board(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """Leaves on a board that lies on the ground, or is held among foliage."""
        ground = self._foliage(rng, shape, pick(rng, [1, 1, 2, 3]))
        if rng.random() < 0.35:
            ground = blend(ground, stone(rng, shape), (2 * noise(rng, shape, max(shape) / 3) + 0.5).clip(0, 1))
        # The camera exposes for the white board, which often leaves the ground dark.
        scene = Scene(rng, cv2.convertScaleAbs(ground, alpha=pick(rng, [1, log_uniform(rng, 0.15, 1)])))
        add_board(scene)
        self._place_leaves(scene, pick(rng, ["one", "several", "rows"], [30, 50, 20]), may_overhang=True)
        self._add_stray_leaves(scene)
        self._add_field_clutter(scene)
        return scene

    def _add_stray_leaves(self, scene: Scene) -> None:
        rng = scene.rng
        for _ in range(pick(rng, [0, 0, 2, 6])):
            size_px = scene.side * log_uniform(rng, 0.05, 0.3)
            scene.paste_stray_leaf(self._scale_and_rotate(self._pooled_leaf(rng), rng, size_px))

    @staticmethod
    def _add_field_clutter(scene: Scene) -> None:
        scene.add_clutter(int(scene.rng.integers(5)))
        if scene.rng.random() < 0.4:
            scene.add_holding_hand()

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
        scene.paste_leaf(sprite, (scene.size - sprite.tissue.shape[::-1]) / 2)
        return scene

    def _composed(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Scene:
        """Leaves and clutter pasted on a synthetic background."""
        has_paper = rng.random() < 0.33
        scene = Scene(rng, (pick(rng, [random_surface, card], [5, 2]) if has_paper else random_surface)(rng, shape))
        for _ in range(has_paper * pick(rng, [1, 1, 1, 2])):
            add_loose_paper(scene)
        if has_paper and rng.random() < 0.15:
            # Leaves that are spread over a table and the papers on it all count.
            scene.sheet[:], scene.bounds = True, np.array([[0, 0], scene.size], float)
        if rng.random() < 0.35:
            scene.add_dust()
        kind = pick(rng, ["one", "several", "rows", "none"], [37, 45, 13, 5])
        self._place_leaves(scene, kind)
        if has_paper and kind != "none" and rng.random() < 0.3:
            self._add_stray_leaves(scene)
        if kind == "none" or rng.random() < 0.6:
            scene.add_clutter(int(log_uniform(rng, 1, 9)))
        if rng.random() < 0.05:
            scene.add_holding_hand()
        return scene

    def _place_leaves(self, scene: Scene, kind: str, may_overhang: bool = False) -> None:
        rng, (left, top), (right, bottom) = scene.rng, *scene.bounds.astype(int)
        background_colour = cv2.mean(scene.image[top:bottom, left:right])[:3]

        def contrasting_leaf() -> Sprite:
            options = [self._pooled_leaf(rng) for _ in range(6)]
            contrasts = (
                np.abs(np.subtract(cv2.mean(one.colour, one.tissue)[:3], background_colour)).max() for one in options
            )
            return next((one for one, contrast in zip(options, contrasts, strict=True) if contrast > 20), options[0])

        if kind == "one":
            overhang = pick(rng, [0, 0.2], [2, 1] if may_overhang else [9, 1])
            self._place_one(scene, contrasting_leaf(), rng.random() < 0.15, overhang)
        elif kind == "several":
            self._place_several(scene, contrasting_leaf, may_touch=rng.random() < 0.7)
        elif kind == "rows":
            self._place_rows(scene, contrasting_leaf)

    @staticmethod
    def _scale_and_rotate(
        sprite: Sprite, rng: np.random.Generator, size_px: float, radians: float | None = None
    ) -> Sprite:
        x, y = direction(rng.uniform(0, 7) if radians is None else radians) * size_px / extent(sprite.edge)
        return sprite.warp_and_crop(np.array([[x, -y], [y, x]]) * [1, pick(rng, [1, -1])])

    def _place_one(self, scene: Scene, sprite: Sprite, tight: bool = False, overhang: float = 0) -> None:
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
        scene.paste_leaf(sprite, scene.bounds[0] + slack * rng.beta(2, 2, 2) + rng.normal(0, overhang, 2) * space)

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
            scene.paste_leaf(
                replace(sprite, colour=cv2.convertScaleAbs(sprite.colour, alpha=rng.uniform(0.9, 1.1))), corner
            )

    def _place_rows(self, scene: Scene, source: Callable[[], Sprite]) -> None:
        rng, space = scene.rng, scene.bounds[1] - scene.bounds[0]
        cell = np.sqrt(space.prod() / log_uniform(rng, 6, scene.side / 7))
        size, radians = (
            max(cell * pick(rng, [rng.uniform(0.7, 1.1), rng.uniform(0.1, 0.6)]), 9),
            np.pi / 2 * rng.integers(4),
        )
        kinds = [source() for _ in range(pick(rng, [1, 2, 8]))]
        is_grass = rng.random() < 0.15
        if is_grass:
            kinds = [add_blemishes(recolour(grass_blade(rng, 400), rng), rng) for _ in range(3)]
            size, cell = (
                space[round(2 * radians / np.pi) % 2] * rng.uniform(0.5, 0.95),
                rng.uniform(0.04, 0.2) * space.min(),
            )
        sprites = [
            self._scale_and_rotate(
                pick(rng, kinds), rng, size * rng.uniform(0.8, 1), radians + rng.normal(0, 0.02 if is_grass else 0.15)
            )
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
            scene.paste_leaf(sprite, corner)
