"""A canvas on which leaves and clutter are pasted, with a label for each pixel."""

from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.outline import hull
from leafkey.geometry.raster import dilate, erode
from leafkey.reading.segmentation.network_input import COARSE_CELL_PX
from scripts.networks import clutter
from scripts.networks.noise import Bytes, apply_gain, blend, direction, fixed_point, log_uniform, noise, pick
from scripts.networks.sprite import Sprite

Box: TypeAlias = tuple[slice, slice]

# Label bits. BENEATH marks a partly occluded leaf. THIN and EDGE raise a pixel's weight in the loss.
# MAYBE_OBJECT excludes it from the object loss, and UNKNOWN from the leaf loss too.
LEAF, OBJECT, SEAM, BENEATH, THIN, MAYBE_OBJECT, UNKNOWN, EDGE = (1 << bit for bit in range(8))
_MIN_HIDDEN_SHARE = 0.05


def foreground_mask(alpha: Bytes) -> Mask:
    """The pixels labelled as the object. Faint, thin parts are included, so that a stalk stays joined to its blade."""
    solid, faint = alpha > 127, alpha > 28
    return solid | (faint & dilate(faint & ~dilate(erode(solid, 1), 2), 2))


class Scene:
    def __init__(self, rng: np.random.Generator, image: Pixels, hard_shadow_probability: float = 0.25) -> None:
        self.rng, self.image, self.shape = rng, image, image.shape[:2]
        self.size, self.side = np.array(self.shape[::-1]), max(self.shape)
        self.labels, self.instances = np.zeros(self.shape, np.uint8), np.zeros(self.shape, np.uint8)
        self.occupied, self.shaded = np.zeros((2, *self.shape), bool)
        self.sheet = np.ones(self.shape, bool)
        """Where leaves are measured: on the sheet, or everywhere if there is none."""
        self.shoots: list[int] = []
        """The instances that are shoots."""
        self.areas, self.has_pale_stalks = [0], rng.random() < 0.4
        self.bounds = np.array([[0, 0], self.size], float)
        self.shadow_strength = rng.uniform(0.1, 0.9) * (rng.random() < 0.65)
        self.shadow_offset, self.shadow_softness = (
            direction(rng.uniform(0, 7)) * log_uniform(rng, 0.004, 0.07),
            log_uniform(rng, 0.1, 1.3),
        )
        if rng.random() < hard_shadow_probability:
            # Direct sun or a single lamp casts a shadow as dark and as sharp as the leaf.
            self.shadow_strength, self.shadow_softness = rng.uniform(0.55, 0.93), log_uniform(rng, 0.02, 0.2)
            self.shadow_offset *= rng.uniform(0.015, 0.12) / np.hypot(*self.shadow_offset)

    def add_sheet(self, corners: Points, surface: Pixels) -> None:
        """Paste a sheet of paper or a board over the background, and restrict `bounds` to it."""
        alpha = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(alpha, [fixed_point(corners)], 255, cv2.LINE_AA, 4)
        self._cast_shadow(alpha, np.zeros(2), 0.2 * self.side)
        self.shaded[:] = False
        self.image = blend(self.image, surface, alpha / np.float32(255))
        self.sheet = (alpha > 127) if self.sheet.all() else self.sheet | (alpha > 127)
        self.bounds = np.percentile(corners, [20, 80], axis=0).clip(0, self.size)

    def _boxes(self, shape: tuple[int, ...], corner: Points) -> tuple[Box, Box] | None:
        """The overlap of the scene with a patch at `corner`, as slices of each; None if they do not overlap."""
        corner = np.asarray(corner).astype(int)
        low, high = corner.clip(0), np.minimum(corner + shape[1::-1], self.size)
        if (high - low < 1).any():
            return None
        in_scene, in_patch = (np.s_[a[1] : b[1], a[0] : b[0]] for a, b in ((low, high), (low - corner, high - corner)))
        return in_scene, in_patch

    def _cast_shadow(self, alpha: Bytes, corner: Points, size: float) -> None:
        if not self.shadow_strength:
            return
        offset = self.shadow_offset * size * self.rng.uniform(0.5, 1.3)
        blur = int(self.shadow_softness * np.hypot(*offset)) + 1
        # Skew the shadow, since a curled leaf lifts more on one side.
        curl = np.eye(2) + self.rng.normal(0, 0.3 * np.hypot(*self.shadow_offset), (2, 2))
        middle, pad = np.array(alpha.shape[::-1]) / 2, 2 * blur + int(0.04 * size)
        shadow = cv2.warpAffine(
            alpha, np.column_stack([curl, middle + pad - curl @ middle]), tuple((2 * middle + 2 * pad).astype(int))
        )
        shadow = cv2.blur(cv2.blur(shadow, (blur, blur)), (blur, blur))
        if boxes := self._boxes(shadow.shape, corner + offset - pad):
            in_scene, in_patch = boxes
            unshaded = self.image[in_scene]
            shaded = cv2.multiply(unshaded, (*((1 - self.shadow_strength) ** self.shadow_tint).tolist(), 0))
            self.image[in_scene] = blend(unshaded, shaded, shadow[in_patch] / np.float32(255))
            self.shaded[in_scene] |= self.shadow_strength * shadow[in_patch] > 110

    @property
    def shadow_tint(self) -> Floats:
        return np.asarray(1 + np.array([1, 0, -1]) * self.shadow_offset[0] / np.hypot(*self.shadow_offset) * 0.2)

    def _overlap(self, alpha: Mask, corner: Points, others: Mask) -> float:
        boxes = self._boxes(alpha.shape, corner)
        if not boxes:
            return 1
        return int(np.count_nonzero(others[boxes[0]] & alpha[boxes[1]])) / max(int(np.count_nonzero(alpha)), 1)

    def free_position(self, alpha: Bytes, bounds: Points, allowed: Mask | None = None) -> Points | None:
        """A top left corner at which the patch touches nothing and lies within `allowed`, or None."""
        wide = dilate(alpha > 20, pick(self.rng, [1, 2, 5]))
        taken = self.occupied if allowed is None else self.occupied | ~allowed
        for _ in range(12):
            corner = bounds[0] + self.rng.random(2) * (bounds[1] - bounds[0] - alpha.shape[::-1])
            if not self._overlap(wide, corner, taken):
                return np.asarray(corner)
        return None

    def touching_position(self, alpha: Bytes, overlap: float) -> Points | None:
        """A top left corner at which just under `overlap` of this leaf's area lies on other leaves, or None."""
        rows, columns = np.nonzero(self.instances[::4, ::4])
        at, inside, leaves = self.rng.integers(len(rows)), alpha > 60, self.instances > 0
        for _ in range(8):
            corner = 4.0 * np.array([columns[at], rows[at]]) - np.array(alpha.shape[::-1]) / 2
            step = direction(self.rng.uniform(0, 7))
            for stride in (max(alpha.shape) / 12, 1.5):
                for _ in range(40):
                    if self._overlap(inside, corner + stride * step, leaves) <= overlap:
                        break
                    corner += stride * step
            if (corner > self.bounds[0] - 0.05 * self.side).all() and (
                corner + alpha.shape[::-1] < self.bounds[1] + 0.05 * self.side
            ).all():
                return np.asarray(corner)
        return None

    def paste(self, colour: Pixels, alpha: Bytes, corner: Points | None, is_leaf: bool) -> None:
        if corner is None or not (boxes := self._boxes(alpha.shape, corner)):
            return
        in_scene, in_patch = boxes
        solid = alpha > 127
        if is_leaf or solid.mean() > 0.4:
            self._cast_shadow(alpha, corner, max(alpha.shape) * (1 if is_leaf else 0.3))
        beneath = self.image[in_scene]
        if is_leaf and self.has_pale_stalks:
            colour = colour.copy()
            colour[in_patch] = self._with_pale_stalks(colour[in_patch], solid[in_patch], beneath)
        self.image[in_scene] = blend(beneath, colour[in_patch], alpha[in_patch] / np.float32(255))
        foreground = foreground_mask(alpha)[in_patch]
        self.occupied[in_scene] |= foreground
        if is_leaf:
            self.instances[in_scene][foreground] = len(self.areas)
            self.labels[in_scene][foreground] = 0
            self.areas.append(int(np.count_nonzero(foreground)))
        else:
            self.instances[in_scene][(alpha > 200)[in_patch]] = 0
            self.labels[in_scene][foreground] = OBJECT if alpha.max() > 200 else MAYBE_OBJECT

    def paste_leaf(self, sprite: Sprite, corner: Points | None) -> None:
        number = len(self.areas)
        self.paste(sprite.colour, sprite.tissue, corner, is_leaf=True)
        if sprite.is_shoot and len(self.areas) > number:
            self.shoots.append(number)

    def paste_stray_leaf(self, sprite: Sprite) -> None:
        """Lay a leaf beside the sheet, if there is room. It is left out of the leaf loss."""
        corner = self.free_position(sprite.tissue, np.array([-0.1 * self.size, 1.1 * self.size]), ~self.sheet)
        if corner is not None and (boxes := self._boxes(sprite.tissue.shape, corner)):
            in_scene, in_patch = boxes
            alpha = sprite.tissue[in_patch]
            self.image[in_scene] = blend(self.image[in_scene], sprite.colour[in_patch], alpha / np.float32(255))
            self.labels[in_scene][dilate(alpha > 0, 2)] = UNKNOWN

    def _with_pale_stalks(self, colour: Pixels, solid: Mask, beneath: Pixels) -> Pixels:
        """Fade stretches of the stalks toward the background, as glare or backlighting does."""
        rng, radius = self.rng, int(self.rng.integers(2, 5))
        blades = dilate(erode(solid, radius), radius + 1)
        if blades.sum() < 0.6 * solid.sum():
            return colour
        pallor = rng.uniform(0.4, 0.85) + 0.25 * noise(rng, solid.shape, log_uniform(rng, 5, 50))
        straw = blend(beneath, np.array([205, 205, 140]), np.full(solid.shape, 0.6 * rng.random()))
        return blend(colour, straw, cv2.blur(pallor.clip(0, 0.95).astype(np.float32) * ~blades, (3, 3)))

    def add_clutter(self, count: int) -> None:
        rng = self.rng
        for _ in range(count):
            make = pick(rng, list(clutter.KIND_WEIGHTS), list(clutter.KIND_WEIGHTS.values()))
            colour, alpha = make(rng, self.side)
            degrees = pick(rng, [0, 0, 90, 180, 270]) + pick(rng, [0, rng.normal(0, 3), rng.uniform(0, 360)], [2, 2, 1])
            colour, alpha = clutter.seen_askew((colour, alpha), degrees, rng)
            size = alpha.shape[::-1]
            slack = (
                0.6
                * np.array(size)
                * (make is clutter.hand or (make is not clutter.plain_shape and rng.random() < 0.3))
            )
            bounds = np.array([-slack, self.size + slack])
            corner = self.free_position(alpha, bounds)
            if make is clutter.dish or (
                corner is None and make in (clutter.tape, clutter.ruler) and rng.random() < 0.3
            ):
                # Place it under the leaves.
                corner = bounds[0] + rng.random(2) * (bounds[1] - bounds[0] - size)
                if boxes := self._boxes(alpha.shape, corner):
                    alpha[boxes[1]] *= self.instances[boxes[0]] == 0
            self.paste(colour, alpha, corner, is_leaf=False)

    def add_holding_hand(self) -> None:
        """A hand that reaches onto the sheet from one side, over whatever lies there."""
        rng, side = self.rng, int(self.rng.integers(4))
        hand = clutter.hand(rng, int(np.ptp(self.bounds, axis=0).max()) + 40)
        colour, alpha = clutter.seen_askew(hand, -90 * side + rng.normal(0, 25), rng)
        axis, at = side % 2, self.bounds[0] + rng.random(2) * (self.bounds[1] - self.bounds[0])
        at[axis] = self.bounds[side // 2, axis] - (1 if side < 2 else -1) * rng.uniform(0.05, 0.33) * len(alpha)
        self.paste(colour, alpha, at - np.array(alpha.shape[::-1]) / 2, is_leaf=False)

    def add_crease(self) -> None:
        """A fold or a pencil line in the paper, which passes beneath the leaves."""
        rng, line = self.rng, np.zeros(self.shape, np.uint8)
        middle, along = rng.uniform(0.15, 0.85, 2) * self.size, direction(rng.uniform(0, 7)) * self.side
        cv2.polylines(
            line, [fixed_point([middle - along, middle + rng.random() * along])], False, 255, 1, cv2.LINE_AA, 4
        )
        line = cv2.GaussianBlur(line, (0, 0), log_uniform(rng, 0.3, 1.5)) * ~self.occupied
        self.image = apply_gain(self.image, 1 - line * np.float32(rng.uniform(0.1, 0.5) / 255))

    def erase_surroundings(self) -> None:
        """Fill the area around the objects with white or black, as rotating or cropping in an image editor does."""
        rng = self.rng
        kept: Bytes = np.zeros(self.shape, np.uint8)
        points = np.argwhere(self.occupied[::4, ::4])[:, ::-1] * 4.0
        if len(points) < 3:
            return
        rim = hull(points)
        if rng.random() < 0.3:
            rim = cv2.boxPoints(cv2.minAreaRect(rim.astype(np.float32)))
        slack = rng.normal(0, log_uniform(rng, 0.01, 0.1) * self.side, (5, *rim.shape))
        cv2.fillPoly(kept, [fixed_point(hull(np.vstack([rim, *(rim + slack)])))], 255, cv2.LINE_8, 4)
        block = int(rng.integers(1, 5))
        blocky: Bytes = cv2.resize(kept[::block, ::block], tuple(self.size), interpolation=cv2.INTER_NEAREST)
        kept = cv2.GaussianBlur(blocky | dilate(self.occupied, 2) * np.uint8(255), (0, 0), 0.6)
        self.image = blend(self.image, np.full(3, pick(rng, [255, 0], [3, 1])), 1 - kept / np.float32(255))

    def add_dust(self) -> None:
        rng, specks = self.rng, np.zeros(self.shape, np.uint8)
        for point in rng.random((int(log_uniform(rng, 3, 120)), 2)) * self.size:
            line = point + np.cumsum(rng.normal(0, log_uniform(rng, 0.3, 2), (3, 2)), axis=0)
            cv2.polylines(
                specks, [fixed_point(line)], False, int(rng.integers(40, 255)), pick(rng, [1, 1, 2]), cv2.LINE_AA, 4
            )
        self.image = blend(self.image, np.array(pick(rng, [(50, 45, 35), (200, 200, 200)])), specks / np.float32(255))

    def label_map(self) -> Bytes:
        """The bit flags of each pixel."""
        leaves, window = self.instances > 0, np.ones((5, 5), np.uint8)
        labels = np.where(leaves, np.uint8(LEAF), self.labels)
        labels |= (leaves & ~dilate(erode(leaves, 2), 3)).view(np.uint8) * np.uint8(THIN)
        labels |= ((dilate(leaves, 3) | self.shaded) & ~erode(leaves, 3)).view(np.uint8) * np.uint8(EDGE)
        if len(self.areas) > 2:
            seams = cv2.dilate(self.instances, window) > cv2.erode(self.instances | (~leaves * np.uint8(255)), window)
            labels |= seams.view(np.uint8) * np.uint8(SEAM)
            visible_areas = np.bincount(self.instances.ravel(), minlength=256)[: len(self.areas)]
            hidden = np.zeros(256, np.uint8)
            hidden[1 : len(visible_areas)] = (
                BENEATH * (visible_areas < (1 - _MIN_HIDDEN_SHARE) * np.array(self.areas))[1:]
            )
            labels |= cv2.LUT(self.instances, hidden)
        return labels

    def coarse_labels(self) -> Bytes:
        """At the network's coarse resolution, each cell's share of sheet, of shoots, and of leaves or shoots."""
        leaves = self.instances > 0
        planes = np.dstack([self.sheet | leaves, np.isin(self.instances, self.shoots), leaves]).view(np.uint8) * 255
        size = tuple(self.size // COARSE_CELL_PX)
        return cv2.resize(planes, size, interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
