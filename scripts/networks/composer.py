"""Compose the scenes that the sheet network learns from."""

from dataclasses import replace

import cv2
import numpy as np

from leafkey.geometry.outline import extent, project
from leafkey.geometry.raster import border, cover
from scripts.networks.camera import photographed
from scripts.networks.deform import cut_across, distorted, with_petiole_cut
from scripts.networks.noise import flat, heading, log_uniform, pick
from scripts.networks.scene import MAYBE_OBJECT, UNKNOWN, Scene, locked_outputs
from scripts.networks.surfaces import card, paper, surface

_STOCK = 150


class Composer:
    """Leaves are dear to make, so each serves in several scenes."""

    def __init__(self, sampler):
        self.sampler, self.stock = sampler, []

    def _grown(self, rng):
        sprite = self.sampler.leaf(rng, pick(rng, [200, 330]))
        if sprite.types != ("simple",) or rng.random() > 0.24:
            return sprite
        is_grass = rng.random() < 0.3
        return cut_across(
            distorted(sprite, rng, 440, 0.3, widening=rng.uniform(0.06, 0.2)) if is_grass else sprite, rng
        )

    def _leaf(self, rng):
        return pick(rng, self.stock)

    def __call__(self, rng, shape, outdoors_share=0.0):
        """A picture, its truth, and whether it was taken outdoors."""
        self.stock = [*self.stock[-_STOCK:], self._grown(rng)]
        if rng.random() < outdoors_share:
            return self._outdoors(rng, shape), np.full(shape, UNKNOWN, np.uint8), True
        kind = pick(rng, ["composed", "real", "silhouette", "cropped"], [57, 18, 8, 17])
        scene = getattr(self, f"_{kind}")(rng, shape)
        if kind != "silhouette" and rng.random() < 0.15:
            scene.crease()
        scene.picture = photographed(scene.picture, rng, is_mild=kind != "composed")
        # Only around real paper: a green patch on white is more often a leaf.
        if kind == "real" and rng.random() < 0.3:
            scene.blank_surroundings()
        return scene.picture, scene.finished_truth(), False

    def _foliage(self, rng, shape, tiles=1):
        def tile():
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

    def _outdoors(self, rng, shape):
        scene = Scene(rng, self._foliage(rng, shape))
        if rng.random() < 0.3:
            self._lay_one(scene, self._leaf(rng))
        return photographed(scene.picture, rng, is_mild=True)

    def _real(self, rng, shape):
        specimen = pick(rng, self.sampler.photos)
        photo, (blade, petiole, *holes) = specimen.pixels, specimen.outlines
        middle, size = np.array(photo.shape[1::-1]) / 2, np.array(shape[::-1])
        zoom = min(max(shape) / max(photo.shape) * rng.uniform(0.75, 1.15), 3.5)
        degrees = 90 * (len(photo) > photo.shape[1]) + (rng.normal(0, 8) if rng.random() < 0.3 else 0)
        placing = cv2.getRotationMatrix2D(tuple(middle), degrees, zoom)
        placing[:, 2] += size / 2 - middle
        ground = np.median(border(photo), axis=0).tolist()
        scene = Scene(rng, cv2.warpAffine(photo, placing, tuple(size), flags=cv2.INTER_CUBIC, borderValue=ground))
        lines = [project((line + 0.5) * specimen.zoom - 0.5, placing) for line in (blade, petiole, *holes)]
        scene.taken = locked_outputs(255 * cover(lines[:2], shape, lines[2:], 3))
        scene.owners[scene.taken], scene.truth[:] = 1, MAYBE_OBJECT
        scene.areas.append(np.count_nonzero(scene.taken))
        scene.lay_clutter(pick(rng, [0, 0, 0, 2]))
        return scene

    def _silhouette(self, rng, shape):
        ground = pick(rng, [0, 255])
        scene = Scene(rng, flat(shape, [ground] * 3))
        scene.shade, scene.has_pale_stalks, is_crisp = 0, False, rng.random() < 0.6

        def inked():
            sprite = self._leaf(rng)
            return replace(sprite, colour=flat(sprite.colour.shape, [255 - ground] * 3))

        if rng.random() < 0.8:
            self._lay_one(scene, inked(), tight=rng.random() < 0.5)
        else:
            self._lay_several(scene, inked, may_touch=False)
        if is_crisp:
            scene.picture = cv2.threshold(scene.picture, 190 if ground else 65, 255, cv2.THRESH_BINARY)[1]
        return scene

    def _cropped(self, rng, shape):
        """One leaf that fills the frame, so that little of the background shows."""
        scene = Scene(rng, pick(rng, [paper, surface], [3, 2])(rng, shape), sunny_share=0.45)
        sprite = with_petiole_cut(self._leaf(rng), 0)
        x, y = heading(np.pi / 2 * rng.integers(4) + rng.normal(0, 0.4))
        turn = np.array([[x, -y], [y, x]])
        room = scene.size * rng.uniform(pick(rng, [0.7, 0.9]), 1.02, 2)
        sprite = sprite.turned(turn * (room / (np.ptp(sprite.edge @ turn.T, axis=0) + 1)).clip(max=5)[:, None])
        scene.lay(sprite.colour, sprite.tissue, (scene.size - sprite.tissue.shape[::-1]) / 2, is_leaf=True)
        return scene

    def _composed(self, rng, shape):
        has_sheet = rng.random() < 0.42
        ground = pick(rng, [surface, card, self._foliage], [5, 2, 2.5]) if has_sheet else surface
        scene = Scene(
            rng, ground(rng, shape, int(rng.integers(1, 4))) if ground == self._foliage else ground(rng, shape)
        )
        for _ in range(has_sheet * pick(rng, [1, 1, 1, 2])):
            scene.lay_sheet()
        if rng.random() < 0.35:
            scene.sprinkle_dust()
        ground_colour = cv2.mean(scene.picture[shape[0] // 3 : -shape[0] // 3, shape[1] // 3 : -shape[1] // 3])[:3]

        def visible():
            options = [self._leaf(rng) for _ in range(6)]
            gaps = (np.abs(np.subtract(cv2.mean(one.colour, one.tissue)[:3], ground_colour)).max() for one in options)
            return next((one for one, gap in zip(options, gaps, strict=True) if gap > 28), options[0])

        kind = pick(rng, ["one", "several", "rows", "none"], [38, 46, 13, 3])
        if kind == "one":
            self._lay_one(scene, visible(), tight=rng.random() < 0.15)
        elif kind == "several":
            self._lay_several(scene, visible, may_touch=rng.random() < 0.75)
        elif kind == "rows":
            self._lay_rows(scene, visible)
        if kind == "none" or rng.random() < 0.6:
            scene.lay_clutter(int(log_uniform(rng, 1, 9)))
        return scene

    @staticmethod
    def _sized(sprite, rng, size_px, radians=None):
        x, y = heading(rng.uniform(0, 7) if radians is None else radians) * size_px / extent(sprite.edge)
        return sprite.turned(np.array([[x, -y], [y, x]]) * [1, pick(rng, [1, -1])])

    def _lay_one(self, scene, sprite, tight=False):
        rng, room = scene.rng, scene.room[1] - scene.room[0]
        radians = pick(rng, [rng.uniform(0, 7), np.pi / 2 * rng.integers(4) + rng.normal(0, 0.1)])
        x, y = heading(radians)
        linear = np.array([[x, -y], [y, x]]) * [1, pick(rng, [1, -1])]
        share = (
            rng.uniform(0.97, 1.03)
            if tight
            else pick(rng, [rng.uniform(0.45, 0.98), log_uniform(rng, 0.08, 0.5)], [3, 1])
        )
        zoom = share * (room / (np.ptp(sprite.edge @ linear.T, axis=0) + 1)).min()
        sprite = sprite.turned(linear * min(zoom, 4))
        slack = room - sprite.tissue.shape[::-1]
        shift = rng.normal(0, 0.15, 2) * scene.size * (rng.random() < 0.07)
        scene.lay(sprite.colour, sprite.tissue, scene.room[0] + slack * rng.beta(2, 2, 2) + shift, is_leaf=True)

    def _lay_several(self, scene, source, may_touch):
        rng, count = scene.rng, int(log_uniform(scene.rng, 2, scene.side / 36))
        usual = np.sqrt(np.prod(scene.room[1] - scene.room[0]) / count) * rng.uniform(0.65, 1.3)
        first, are_alike, spread = source(), rng.random() < 0.5, pick(rng, [0.1, 0.25, 0.7])
        deepest = pick(rng, [0.01, 0.04, 0.35])
        for size in sorted(usual * np.exp(rng.normal(-spread / 2, spread, count)), reverse=True):
            sprite = self._sized(first if are_alike else source(), rng, np.clip(size, 14, 0.8 * scene.side))
            if may_touch and scene.owners[::4, ::4].any() and rng.random() < 0.8:
                corner = scene.place_against(sprite.tissue, deepest * rng.random() ** 2)
            else:
                corner = scene.free_place(sprite.tissue, scene.room)
            scene.lay(
                cv2.convertScaleAbs(sprite.colour, alpha=rng.uniform(0.9, 1.1)), sprite.tissue, corner, is_leaf=True
            )

    def _lay_rows(self, scene, source):
        rng, room = scene.rng, scene.room[1] - scene.room[0]
        cell = np.sqrt(room.prod() / log_uniform(rng, 6, scene.side / 7))
        size, radians = (
            max(cell * pick(rng, [rng.uniform(0.7, 1.1), rng.uniform(0.1, 0.6)]), 9),
            np.pi / 2 * rng.integers(4),
        )
        kinds = [source() for _ in range(pick(rng, [1, 2, 8]))]
        sprites = [
            self._sized(pick(rng, kinds), rng, size * rng.uniform(0.8, 1), radians + rng.normal(0, 0.15))
            for _ in range(8)
        ]
        pitch = (
            np.max([one.tissue.shape[::-1] for one in sprites], axis=0) * max(cell / size, 1) * rng.uniform(0.85, 1.1)
        )
        pitch = np.maximum(pitch, 0.45 * cell)
        for place in list(np.ndindex(*(room // pitch).astype(int)))[:200]:
            sprite = pick(rng, sprites)
            corner = (
                scene.room[0]
                + (np.add(place, 0.5) + rng.normal(0, 0.03, 2)) * pitch
                - np.array(sprite.tissue.shape[::-1]) / 2
            )
            scene.lay(sprite.colour, sprite.tissue, corner, is_leaf=True)
