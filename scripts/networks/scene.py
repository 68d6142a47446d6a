"""A picture that things are laid on, with the truth about each pixel."""

import cv2
import numpy as np

from leafkey.geometry.outline import hull, project, resample, smooth
from leafkey.geometry.raster import dilate, erode
from scripts.networks import clutter
from scripts.networks.noise import blend, blob, fixed, heading, lit, log_uniform, noise, pick
from scripts.networks.surfaces import paper, surface

# The bits of a pixel's truth.
LEAF, OBJECT, SEAM, BENEATH, THIN, MAYBE_OBJECT, UNKNOWN, EDGE = (1 << bit for bit in range(8))
_HIDDEN = 0.05


def locked_outputs(alpha):
    """The pixels that count as a thing's. A stalk thinner than a pixel still joins what hangs on it."""
    solid, faint = alpha > 127, alpha > 28
    return solid | (faint & dilate(faint & ~dilate(erode(solid, 1), 2), 2))


class Scene:
    def __init__(self, rng, picture, sunny_share=0.25):
        self.rng, self.picture, self.shape = rng, picture, picture.shape[:2]
        self.size, self.side = np.array(self.shape[::-1]), max(self.shape)
        self.truth, self.owners = np.zeros(self.shape, np.uint8), np.zeros(self.shape, np.uint8)
        self.taken, self.shaded = np.zeros((2, *self.shape), bool)
        self.areas, self.has_pale_stalks = [0], rng.random() < 0.4
        self.room = np.array([[0, 0], self.size], float)
        self.shade = rng.uniform(0.1, 0.9) * (rng.random() < 0.65)
        self.sun, self.softness = heading(rng.uniform(0, 7)) * log_uniform(rng, 0.004, 0.07), log_uniform(rng, 0.1, 1.3)
        if rng.random() < sunny_share:
            # Direct sun, or one lamp: the shadow is as dark and as sharp as the leaf.
            self.shade, self.softness = rng.uniform(0.55, 0.93), log_uniform(rng, 0.02, 0.2)
            self.sun *= rng.uniform(0.015, 0.12) / np.hypot(*self.sun)

    def lay_sheet(self):
        """Paper or a board, on whatever is there."""
        rng = self.rng
        insets = rng.uniform(-0.12, 0.22, (2, 2)) if rng.random() < 0.7 else rng.uniform(-0.03, 0.04, (2, 2))
        (left, top), (right, bottom) = self.room = (insets * [[1], [-1]] + [[0], [1]]) * self.size
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        corners += rng.normal(0, 0.03 * rng.random() ** 2 * self.side, (4, 2))
        if rng.random() < 0.12:
            corners = smooth(resample(hull(blob(rng, self.size / 2, 1, 0.15) - self.size / 2), 60), rng.uniform(0.3, 2))
            corners = (corners * 0.55 + 0.5) * self.size
        alpha = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(alpha, [fixed(corners)], 255, cv2.LINE_AA, 4)
        self._cast_shadow(alpha, (0, 0), 0.2 * self.side)
        self.shaded[:] = False
        self.picture = blend(self.picture, pick(rng, [paper, paper, surface])(rng, self.shape), alpha / np.float32(255))
        self.room = self.room.clip(0, self.size)

    def _boxes(self, shape, corner):
        """Where a patch with this corner meets the scene, in the scene and in the patch; None if it does not."""
        corner = np.asarray(corner).astype(int)
        low, high = corner.clip(0), np.minimum(corner + shape[1::-1], self.size)
        if (high - low < 1).any():
            return None
        return tuple(np.s_[a[1] : b[1], a[0] : b[0]] for a, b in ((low, high), (low - corner, high - corner)))

    def _cast_shadow(self, alpha, corner, size):
        if not self.shade:
            return
        offset = self.sun * size * self.rng.uniform(0.5, 1.3)
        blur = int(self.softness * np.hypot(*offset)) + 1
        # A curled leaf lifts more at one side.
        curl = np.eye(2) + self.rng.normal(0, 0.3 * np.hypot(*self.sun), (2, 2))
        middle, pad = np.array(alpha.shape[::-1]) / 2, 2 * blur + int(0.04 * size)
        shadow = cv2.warpAffine(
            alpha, np.column_stack([curl, middle + pad - curl @ middle]), tuple((2 * middle + 2 * pad).astype(int))
        )
        shadow = cv2.blur(cv2.blur(shadow, (blur, blur)), (blur, blur))
        if boxes := self._boxes(shadow.shape, corner + offset - pad):
            here, own = boxes
            darkest = self.picture[here]
            shaded = cv2.multiply(darkest, (*((1 - self.shade) ** self.tint).tolist(), 0))
            self.picture[here] = blend(darkest, shaded, shadow[own] / np.float32(255))
            self.shaded[here] |= self.shade * shadow[own] > 110

    @property
    def tint(self):
        return 1 + np.array([1, 0, -1]) * self.sun[0] / np.hypot(*self.sun) * 0.2

    def _overlap(self, alpha, corner, others):
        boxes = self._boxes(alpha.shape, corner)
        return np.count_nonzero(others[boxes[0]] & alpha[boxes[1]]) / max(np.count_nonzero(alpha), 1) if boxes else 1

    def free_place(self, alpha, room):
        """A corner at which a patch touches nothing, or None."""
        wide = dilate(alpha > 20, pick(self.rng, [1, 2, 5]))
        for _ in range(12):
            corner = room[0] + self.rng.random(2) * (room[1] - room[0] - alpha.shape[::-1])
            if not self._overlap(wide, corner, self.taken):
                return corner
        return None

    def place_against(self, alpha, overlap):
        """A corner at which a leaf has slid off the others until this share of it lies on them."""
        rows, columns = np.nonzero(self.owners[::4, ::4])
        at, inside, leaves = self.rng.integers(len(rows)), alpha > 60, self.owners > 0
        for _ in range(8):
            corner = 4.0 * np.array([columns[at], rows[at]]) - np.array(alpha.shape[::-1]) / 2
            step = heading(self.rng.uniform(0, 7))
            for stride in (max(alpha.shape) / 12, 1.5):
                for _ in range(40):
                    if self._overlap(inside, corner + stride * step, leaves) <= overlap:
                        break
                    corner += stride * step
            if (corner > self.room[0] - 0.05 * self.side).all() and (
                corner + alpha.shape[::-1] < self.room[1] + 0.05 * self.side
            ).all():
                return corner
        return None

    def lay(self, colour, alpha, corner, is_leaf):
        if corner is None or not (boxes := self._boxes(alpha.shape, corner)):
            return
        here, own = boxes
        solid = alpha > 127
        if is_leaf or solid.mean() > 0.4:
            self._cast_shadow(alpha, corner, max(alpha.shape) * (1 if is_leaf else 0.3))
        beneath = self.picture[here]
        if is_leaf and self.has_pale_stalks:
            colour = colour.copy()
            colour[own] = self._with_pale_stalks(colour[own], solid[own], beneath)
        self.picture[here] = blend(beneath, colour[own], alpha[own] / np.float32(255))
        mine = locked_outputs(alpha)[own]
        self.taken[here] |= mine
        if is_leaf:
            self.owners[here][mine] = len(self.areas)
            self.truth[here][mine] = 0
            self.areas.append(np.count_nonzero(mine))
        else:
            self.owners[here][(alpha > 200)[own]] = 0
            self.truth[here][mine] = OBJECT if alpha.max() > 200 else MAYBE_OBJECT

    def _with_pale_stalks(self, colour, solid, beneath):
        """Glare, or light from behind, leaves stretches of a stalk nearly the colour of what it lies on."""
        rng, radius = self.rng, int(self.rng.integers(2, 5))
        blades = dilate(erode(solid, radius), radius + 1)
        if blades.sum() < 0.6 * solid.sum():
            return colour
        pallor = rng.uniform(0.4, 0.85) + 0.25 * noise(rng, solid.shape, log_uniform(rng, 5, 50))
        straw = blend(beneath, np.array([205, 205, 140]), np.full(solid.shape, 0.6 * rng.random()))
        return blend(colour, straw, cv2.blur(pallor.clip(0, 0.95).astype(np.float32) * ~blades, (3, 3)))

    def lay_clutter(self, count):
        rng = self.rng
        for _ in range(count):
            make = pick(rng, list(clutter.KINDS), list(clutter.KINDS.values()))
            colour, alpha = make(rng, self.side)
            degrees = pick(rng, [0, 0, 90, 180, 270]) + pick(rng, [0, rng.normal(0, 3), rng.uniform(0, 360)], [2, 2, 1])
            # A picture is stretched a little to fit the network.
            turn = cv2.getRotationMatrix2D((0, 0), degrees, 1) * [[1], [rng.uniform(0.92, 1.08)]]
            corners = project(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * alpha.shape[::-1], turn)
            turn[:, 2] = 1 - corners.min(axis=0)
            size = tuple((np.ptp(corners, axis=0) + 3).astype(int))
            colour, alpha = cv2.warpAffine(colour, turn, size, borderMode=1), cv2.warpAffine(alpha, turn, size)
            slack = (
                0.6 * np.array(size) * (make is clutter.fingers or (make is not clutter.token and rng.random() < 0.3))
            )
            room = np.array([-slack, self.size + slack])
            corner = self.free_place(alpha, room)
            if make is clutter.dish or (
                corner is None and make in (clutter.tape, clutter.ruler) and rng.random() < 0.3
            ):
                # Beneath the leaves.
                corner = room[0] + rng.random(2) * (room[1] - room[0] - size)
                if boxes := self._boxes(alpha.shape, corner):
                    alpha[boxes[1]] *= self.owners[boxes[0]] == 0
            self.lay(colour, alpha, corner, is_leaf=False)

    def crease(self):
        """A fold or a pencil line in the paper, which passes beneath the leaves."""
        rng, line = self.rng, np.zeros(self.shape, np.uint8)
        middle, along = rng.uniform(0.15, 0.85, 2) * self.size, heading(rng.uniform(0, 7)) * self.side
        cv2.polylines(line, [fixed([middle - along, middle + rng.random() * along])], False, 255, 1, cv2.LINE_AA, 4)
        line = cv2.GaussianBlur(line, (0, 0), log_uniform(rng, 0.3, 1.5)) * ~self.taken
        self.picture = lit(self.picture, 1 - line * np.float32(rng.uniform(0.1, 0.5) / 255))

    def blank_surroundings(self):
        """As when a picture is turned or cut out roughly in an editor, which fills the rest with white or black."""
        rng, kept = self.rng, np.zeros(self.shape, np.uint8)
        points = np.argwhere(self.taken[::4, ::4])[:, ::-1] * 4.0
        if len(points) < 3:
            return
        rim = hull(points)
        if rng.random() < 0.3:
            rim = cv2.boxPoints(cv2.minAreaRect(rim.astype(np.float32)))
        slack = rng.normal(0, log_uniform(rng, 0.01, 0.1) * self.side, (5, *rim.shape))
        cv2.fillPoly(kept, [fixed(hull(np.vstack([rim, *(rim + slack)])))], 255, cv2.LINE_8, 4)
        block = int(rng.integers(1, 5))
        kept = cv2.resize(kept[::block, ::block], tuple(self.size), interpolation=cv2.INTER_NEAREST)
        kept = cv2.GaussianBlur(kept | dilate(self.taken, 2) * np.uint8(255), (0, 0), 0.6)
        self.picture = blend(self.picture, np.full(3, pick(rng, [255, 0], [3, 1])), 1 - kept / np.float32(255))

    def sprinkle_dust(self):
        rng, specks = self.rng, np.zeros(self.shape, np.uint8)
        for point in rng.random((int(log_uniform(rng, 3, 120)), 2)) * self.size:
            line = point + np.cumsum(rng.normal(0, log_uniform(rng, 0.3, 2), (3, 2)), axis=0)
            cv2.polylines(
                specks, [fixed(line)], False, int(rng.integers(40, 255)), pick(rng, [1, 1, 2]), cv2.LINE_AA, 4
            )
        self.picture = blend(
            self.picture, np.array(pick(rng, [(50, 45, 35), (200, 200, 200)])), specks / np.float32(255)
        )

    def finished_truth(self):
        leaves, window = self.owners > 0, np.ones((5, 5), np.uint8)
        truth = np.where(leaves, np.uint8(LEAF), self.truth)
        truth |= (leaves & ~dilate(erode(leaves, 2), 3)).view(np.uint8) * np.uint8(THIN)
        truth |= ((dilate(leaves, 3) | self.shaded) & ~erode(leaves, 3)).view(np.uint8) * np.uint8(EDGE)
        if len(self.areas) > 2:
            meeting = cv2.dilate(self.owners, window) > cv2.erode(self.owners | (~leaves * np.uint8(255)), window)
            truth |= meeting.view(np.uint8) * np.uint8(SEAM)
            seen = np.bincount(self.owners.ravel(), minlength=256)[: len(self.areas)]
            hidden = np.zeros(256, np.uint8)
            hidden[1 : len(seen)] = BENEATH * (seen < (1 - _HIDDEN) * np.array(self.areas))[1:]
            truth |= cv2.LUT(self.owners, hidden)
        return truth
