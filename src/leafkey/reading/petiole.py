"""Find stalks: narrow projections whose sides run parallel, where a long tip's sides converge."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import arc, extent, norm, perimeter, signed_area, turning
from leafkey.geometry.raster import fill

# A stalk ends where it has grown this much wider than it usually is.
_FLARE = 1.5


@dataclass(frozen=True)
class Stalk:
    """A projection, as indices into an evenly sampled outline."""

    tip: int
    before: int
    after: int
    length: float
    width: float
    parallel: float
    """Width near the free end over width near the blade: about 1 for a petiole, 0.4 for a cone."""

    def holds(self, index: int, count: int, slack: int = 0) -> bool:
        """Whether point `index`, of an outline of `count`, is on the stalk or within `slack` points of it."""
        return (index - self.before + slack) % count <= (self.after - self.before) % count + 2 * slack

    @property
    def is_stalk(self) -> bool:
        return self.parallel > 0.58 and self.length > 0.8 * self.width

    @property
    def is_unmistakable(self) -> bool:
        """Longer and more even than any drawn-out tip."""
        return self.parallel > 0.8 and self.length > 7 * self.width


def thickness(outline: Points) -> float:
    """Diameter of the largest circle inside the outline."""
    zoom = 200 / extent(outline)
    inside = fill([(outline - outline.min(axis=0)) * zoom + 2], (205, 205))
    return (2 * float(cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 5).max()) - 1) / zoom


def stalk_at(outline: Points, tip: int, leaf_thickness: float, pixel: float) -> Stalk | None:
    """Walk down both sides of the projection that ends at `tip`, until it widens into the blade."""
    count = len(outline)
    step = perimeter(outline) / count
    offsets = np.arange(1, int(0.4 * count))
    one, other = (outline[(tip + sign * offsets) % count].astype(np.float32) for sign in (1, -1))
    too_wide = min(0.55 * leaf_thickness, 0.1 * extent(outline))
    # Well past where the sides have parted, there is nothing more to compare.
    parted = np.flatnonzero(norm(one - other) > 2.5 * too_wide)
    if len(parted):
        reach = int(1.3 * parted[0]) + 8
        offsets, one, other = offsets[:reach], one[:reach], other[:reach]
    gaps = norm(one[:, None] - other)
    gaps[(offsets < 0.7 * offsets[:, None]) | (offsets > 1.4 * offsets[:, None] + 8)] = np.inf
    widths, opposite = gaps.min(axis=1), gaps.argmin(axis=1)
    wide = np.flatnonzero(widths > too_wide)
    if not len(wide) or wide[0] < 3:
        return None
    narrow = widths[: wide[0]]
    usual = float(np.percentile(narrow, 40))
    end = int(np.flatnonzero(narrow <= _FLARE * usual + 0.3 * pixel)[-1])
    if end < 2 or (end >= wide[0] - 1 and usual > 0.3 * leaf_thickness):
        return None
    width = float(np.median(narrow[: end + 1]))
    if np.percentile(narrow[: end + 1], 85) > 2.2 * width + pixel:
        # A leaflet on its stalk, not a petiole's swollen foot.
        return None
    near_tip, near_blade = (np.median(narrow[int(a * end) : int(b * end) + 1]) for a, b in ((0.15, 0.45), (0.6, 0.9)))
    return Stalk(
        tip=tip,
        before=(tip - int(offsets[opposite[end]])) % count,
        after=(tip + int(offsets[end])) % count,
        length=max((offsets[end] + offsets[opposite[end]]) / 2 * step - width / 2, 0),
        width=width,
        parallel=float(near_tip / max(near_blade, 1e-9)),
    )


def stalk_from(outline: Points, foot: int, leaf_thickness: float) -> Stalk | None:
    """The thin projection that leaves the blade at `foot`, however uneven its sides."""
    count = len(outline)
    step, thin = perimeter(outline) / count, min(0.2 * leaf_thickness, 0.05 * extent(outline))
    offsets = np.r_[-int(0.45 * count) : int(0.45 * count)]
    gaps = norm(outline[(foot + offsets) % count] - outline[foot])
    gaps[np.abs(offsets) * step < 3 * thin] = np.inf
    across = int(offsets[gaps.argmin()])
    before, after = (foot + min(across, 0)) % count, (foot + max(across, 0)) % count
    piece = arc(outline, before, after)
    reach = norm(piece - outline[foot])
    width = signed_area(piece) / max(float(reach.max()), 1e-9)
    # A tapering base is wider at its foot than on average.
    if gaps.min() > min(thin, 1.4 * width) or width > min(thin, reach.max() / 4):
        return None
    return Stalk((before + int(reach.argmax())) % count, before, after, float(reach.max()), width, parallel=1.0)


def find_stalks(outline: Points, leaf_thickness: float, pixel: float, most: int = 4) -> list[Stalk]:
    """Stalks at the outline's sharpest hairpins, longest first."""
    count = len(outline)
    reach = max(2, count // 60)
    sharpness = np.where(
        np.abs(turning(outline, reach)) > 2,
        -norm(np.roll(outline, reach, axis=0) - np.roll(outline, -reach, axis=0))
        + norm(np.roll(outline, reach, axis=0) + np.roll(outline, -reach, axis=0) - 2 * outline),
        -np.inf,
    )
    # At a hairpin the sign of the turn is unreliable; the summed small turns through it are not.
    bends = turning(outline, 1)
    sharpness[np.convolve(np.tile(bends, 3), np.ones(2 * reach + 1), "same")[count : 2 * count] < 0] = -np.inf
    stalks = []
    for _ in range(most):
        tip = int(sharpness.argmax())
        if sharpness[tip] == -np.inf:
            break
        sharpness[(tip + np.arange(-2 * reach, 2 * reach + 1)) % count] = -np.inf
        stalk = stalk_at(outline, tip, leaf_thickness, pixel)
        if stalk and stalk.is_stalk:
            stalks.append(stalk)
    return sorted(stalks, key=lambda stalk: -stalk.length)
