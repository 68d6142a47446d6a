"""Cut a silhouette in two along a person's line, or join several into one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.geometry.outline import area, extent, nearest, norm
from leafkey.geometry.raster import cover, trace
from leafkey.reading.segmentation.holes import MIN_HOLE_PX2
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

# Twice the image's resolution keeps an outline's fractions of a pixel.
_ZOOM, _MAX_RASTER_PX, _FINENESS = 2, 2400, 3
# As a share of the object's size: a line that stops this far short of the edge is continued to it.
_MAX_SHORTFALL = 0.08
# As a share of the object's area: a line that cuts off less has only grazed it.
_MIN_PART = 0.01
# As a share of the pieces' size together: a narrower gap is a seam, such as a pale vein, and is closed.
_MAX_SEAM = 0.03


@dataclass(frozen=True)
class _Raster:
    origin: Points
    zoom: float
    shape: tuple[int, int]
    pixel: float

    @classmethod
    def around(cls, silhouettes: Sequence[Silhouette]) -> "_Raster":
        points, pixel = np.vstack([one.outline for one in silhouettes]), max(one.pixel for one in silhouettes)
        zoom = min(_ZOOM / pixel, _MAX_RASTER_PX / extent(points))
        margin = _MAX_SEAM * extent(points) + 2 / zoom
        width, height = ((np.ptp(points, axis=0) + 2 * margin) * zoom).astype(int).tolist()
        return cls(points.min(axis=0) - margin, zoom, (height, width), max(pixel, 1 / zoom))

    def placed(self, points: Points) -> Points:
        return np.asarray((points - self.origin) * self.zoom)

    def coverage(self, silhouette: Silhouette) -> Floats:
        return cover([self.placed(silhouette.outline)], self.shape, list(map(self.placed, silhouette.holes)), _FINENESS)

    def traced(self, coverage: Floats, flags: tuple[Flag, ...]) -> Silhouette:
        # Rasterising adds half a supersampled pixel all round, which would grow a leaf with each correction.
        outline, *holes = (line / self.zoom + self.origin for line in trace(coverage - np.float32(0.5 / _FINENESS)))
        kept = tuple(hole for hole in holes if area(hole) >= MIN_HOLE_PX2 * self.pixel**2)
        return Silhouette(outline, kept, self.pixel, flags)


def split(silhouette: Silhouette, line: Points, point: Points | None = None) -> tuple[Silhouette, Silhouette] | None:
    """The part that holds `point`, or else the larger, and then the other. None if the line cuts nothing off."""
    raster = _Raster.around([silhouette])
    coverage = raster.coverage(silhouette)
    inside = coverage > 0.5
    severed = inside.astype(np.uint8)
    cv2.polylines(severed, [raster.placed(_to_edges(line, silhouette)).round().astype(np.int32)], False, (0,), 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(severed, connectivity=4)
    sizes = stats[1:, cv2.CC_STAT_AREA]
    parts = [label + 1 for label in np.argsort(-sizes).tolist() if sizes[label] >= _MIN_PART * sizes.sum()]
    if len(parts) < 2:
        return None
    if point is not None:
        x, y = raster.placed(point).round().clip(0, np.array(raster.shape[::-1]) - 1).astype(int)
        parts.sort(key=lambda label: _distances_from(labels == label)[y, x])
    # Slivers that the line also cut off go with the part that they touch, so that no tissue is lost.
    _, rest = cv2.connectedComponents((inside & (labels != parts[1])).view(np.uint8), connectivity=4)
    first = rest == rest[labels == parts[0]][0]
    is_first = _distances_from(first) < _distances_from(inside & ~first)
    return raster.traced(coverage * is_first, silhouette.flags), raster.traced(coverage * ~is_first, silhouette.flags)


def _to_edges(line: Points, silhouette: Silhouette) -> Points:
    """The line, with each end that lies on the tissue continued across the nearest edge, if that is close."""
    edges = np.vstack([silhouette.outline, *silhouette.holes])

    def beyond(end: Points) -> list[Points]:
        step = edges[nearest(edges, end)] - end
        is_close = silhouette.holds(end) and norm(step) < _MAX_SHORTFALL * extent(silhouette.outline)
        return [end + step * (1 + 3 * silhouette.pixel / max(float(norm(step)), 1e-6))] if is_close else []

    return np.vstack([*beyond(line[0]), line, *beyond(line[-1])])


def joined(silhouettes: Sequence[Silhouette], flags: tuple[Flag, ...]) -> Silhouette:
    """A seam between two pieces is closed. Pieces that lie further apart are linked by a line of next to no area."""
    raster = _Raster.around(silhouettes)
    widest_seam = _MAX_SEAM * extent(np.vstack([one.outline for one in silhouettes])) * raster.zoom
    coverage, *others = map(raster.coverage, silhouettes)
    for other in others:
        inside, other_inside = coverage > 0.5, other > 0.5
        to_first, to_other = _distances_from(inside), _distances_from(other_inside)
        gap, _, start, _ = cv2.minMaxLoc(to_other, inside.view(np.uint8))
        seam = min(widest_seam, 3 * gap + 4)
        # A morphological closing, kept to where the two pieces face each other.
        is_closed = _distances_from(np.minimum(to_first, to_other) > seam / 2) > seam / 2
        coverage = np.maximum((coverage + other).clip(0, 1), is_closed & (to_first + to_other <= seam))
        pixels = np.argwhere(other_inside)[:, ::-1]
        cv2.line(coverage, start, tuple(pixels[nearest(pixels, np.array(start))].tolist()), (1,), 2)
    return raster.traced(coverage, flags)


def _distances_from(mask: Mask) -> Floats:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
