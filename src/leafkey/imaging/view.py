"""An image together with the mapping from leaf coordinates to its pixels."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import bounds, project
from leafkey.geometry.raster import halved, shrink
from leafkey.imaging.colour_profile import in_srgb


@dataclass(frozen=True, eq=False)
class View:
    pixels: Pixels
    placing: Floats = field(default_factory=lambda: np.eye(3))
    """The homography from the leaves' coordinates to `pixels`."""
    profile: bytes | None = None
    is_cutout: bool = False
    """Whether everything but one leaf has been painted white."""
    _halves: dict[int, Pixels] = field(default_factory=dict)

    def halved(self, times: int) -> Pixels:
        """A level of the image pyramid. It is cached, so that no stage has to downsample the whole scan again."""
        if times > 0 and times not in self._halves:
            self._halves[times] = halved(self.halved(times - 1))
        return self._halves[times] if times > 0 else self.pixels

    def reduced(self, long_side: int) -> Pixels:
        """The whole image, averaged down to at most `long_side` pixels."""
        return shrink(self.halved(int(np.log2(max(self.pixels.shape[:2]) / long_side))), long_side)

    def picture(self, long_side: int) -> Pixels:
        """A reduced copy in sRGB."""
        return in_srgb(self.reduced(long_side).copy(), self.profile)

    def around(self, points: Points, zoom: float) -> "View":
        """An sRGB crop around the points, averaged down to at most `zoom` pixels per unit of leaf coordinates."""
        pixels = self.halved(int(np.log2(_linear_scale(self.placing) / zoom)))
        placing = _resizing(self.pixels, pixels) @ self.placing
        least, greatest = bounds(project(points, placing))
        low = np.minimum(np.maximum(least - 2, 0), np.array(pixels.shape[1::-1]) - 1).astype(int)
        high = np.maximum(greatest.astype(int), low) + 4
        crop = pixels[low[1] : high[1], low[0] : high[0]]
        reduced = shrink(crop, max(8, round(zoom / _linear_scale(placing) * max(crop.shape[:2]))))
        return View(in_srgb(reduced.copy(), self.profile), _resizing(crop, reduced, *low) @ placing)

    def warped(self, transform: Floats, side: int) -> Pixels:
        """A square, anti-aliased sRGB image under an affine map from leaf coordinates."""
        back = np.linalg.inv(np.vstack([transform, [0, 0, 1]]))
        corners = project(np.array([[0, 0], [side, 0], [0, side], [side, side]]), back)
        source = self.around(corners, 1.2 * float(np.linalg.norm(transform[:, :2], axis=1).min()))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        border = cv2.BORDER_CONSTANT if self.is_cutout else cv2.BORDER_REPLICATE
        return _warp(source.pixels, source.placing @ back, (side, side), flags, border)

    def sampled(self, transform: Floats, shape: tuple[int, int]) -> Pixels:
        """Like `warped`, but quicker and of any shape: it interpolates in the nearest level of the pyramid."""
        back = self.placing @ np.linalg.inv(np.vstack([transform, [0, 0, 1]]))
        pixels = self.halved(int(np.log2(_linear_scale(back)) + 0.1))
        back, flags = _resizing(self.pixels, pixels) @ back, cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return in_srgb(_warp(pixels, back, shape[::-1], flags, cv2.BORDER_REPLICATE), self.profile)

    def transformed(self, homography: Floats | None) -> "View":
        """The same pixels, for leaves whose coordinates have been mapped by `homography`."""
        return self if homography is None else replace(self, placing=self.placing @ np.linalg.inv(homography))


def _warp(pixels: Pixels, homography: Floats, size: tuple[int, int], flags: int, border: int) -> Pixels:
    if homography[2, :2].any():
        return cv2.warpPerspective(pixels, homography, size, None, flags, border, (255,) * 3)
    return cv2.warpAffine(pixels, homography[:2] / homography[2, 2], size, None, flags, border, (255,) * 3)


def _linear_scale(placing: Floats) -> float:
    return float(abs(cv2.determinant(placing)) ** 0.5)


def _resizing(crop: Pixels, resized: Pixels, left: int = 0, top: int = 0) -> Floats:
    x, y = np.array(resized.shape[1::-1]) / crop.shape[1::-1]
    return np.array([[x, 0, (0.5 - left) * x - 0.5], [0, y, (0.5 - top) * y - 0.5], [0, 0, 1]])
