"""Closed polygons. All wind clockwise on screen, where y points down, and do not repeat their first point."""

from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Points

Item = TypeVar("Item")


def cross(a: Points, b: Points) -> Floats:
    """The z component of a x b; positive where b is clockwise of a on screen."""
    product: Floats = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    return product


def norm(vectors: Points) -> Floats:
    x, y = vectors[..., 0], vectors[..., 1]
    lengths: Floats = np.sqrt(x * x + y * y)
    return lengths


def unit(vectors: Points) -> Points:
    directions: Points = vectors / np.maximum(norm(vectors), 1e-12)[..., None]
    return directions


def angle_between(a: Points, b: Points) -> Floats:
    """The signed angle from a to b in radians."""
    angles: Floats = np.arctan2(cross(a, b), (a * b).sum(axis=-1))
    return angles


def signed_area(outline: Points) -> float:
    spokes = as_complex(outline) - complex(*outline[0])
    return float(np.vdot(spokes[:-1], spokes[1:]).imag) / 2


def area(outline: Points) -> float:
    return abs(signed_area(outline))


def clockwise(outline: Points) -> Points:
    return outline if signed_area(outline) >= 0 else outline[::-1]


def _from_first(points: Points) -> Points:
    """As float32 for OpenCV, relative to the first point so that little precision is lost."""
    numbers = as_complex(points)
    return np.asarray((numbers - numbers[0]).astype(np.complex64).view(np.float32).reshape(-1, 2))


def centroid(outline: Points) -> Points:
    moments = cv2.moments(_from_first(outline))
    if moments["m00"] == 0:
        return np.asarray(outline.mean(axis=0))
    return np.asarray(outline[0] + np.array([moments["m10"], moments["m01"]]) / moments["m00"])


def close(outline: Points) -> Points:
    """The outline as a path that returns to its start."""
    return np.concatenate([outline, outline[:1]])


def as_complex(path: Points) -> Floats:
    return np.ascontiguousarray(path, float).view(complex)[:, 0]


def as_points(numbers: Floats) -> Points:
    return numbers.view(float).reshape(-1, 2)


def rolled(values: Floats, shift: int) -> Floats:
    """As `np.roll` along the first axis, which takes five times as long on an outline."""
    start = -shift % len(values)
    return np.concatenate([values[start:], values[:start]])


def step_lengths(path: Points) -> Floats:
    points = as_complex(path)
    return np.asarray(np.abs(points[1:] - points[:-1]))


def distances_along(path: Points) -> Floats:
    along = np.zeros(len(path))
    step_lengths(path).cumsum(out=along[1:])
    return along


def perimeter(outline: Points) -> float:
    return float(step_lengths(close(outline)).sum())


def resample_path(path: Points, count: int) -> Points:
    """`count` evenly spaced points on an open path, both ends included."""
    along = distances_along(path)
    return as_points(np.interp(np.arange(count) / max(count - 1, 1) * along[-1], along, as_complex(path)))


def resample(outline: Points, count: int) -> Points:
    """`count` evenly spaced points around an outline, from its first point."""
    return resample_path(close(outline), count + 1)[:-1]


def smooth(values: Floats, sigma: float, closed: bool = True) -> Floats:
    """Gaussian smoothing of points, or of numbers that lie along an outline; `sigma` counts points."""
    # SciPy has this, but importing it takes longer than measuring a scan.
    reach = int(4 * sigma + 0.5)
    kernel = cv2.getGaussianKernel(2 * reach + 1, sigma).ravel()
    padded = values.take(np.arange(-reach, len(values) + reach), axis=0, mode="wrap" if closed else "clip")
    if padded.ndim == 1:
        return np.convolve(padded, kernel, "valid")
    return np.column_stack([np.convolve(column, kernel, "valid") for column in padded.T])


def smooth_path(path: Points, sigma: float) -> Points:
    """Gaussian smoothing of an open path that keeps its end points fixed."""
    reach = int(4 * sigma + 1)
    padded = np.pad(path, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return smooth(padded, sigma, closed=False)[reach:-reach]


def turning(outline: Points, reach: int) -> Floats:
    """The turn at each point between chords `reach` points long, in radians; positive where convex."""
    return angle_between(outline - rolled(outline, reach), rolled(outline, -reach) - outline)


def hull(points: Points) -> Points:
    corners = cv2.convexHull(_from_first(points), returnPoints=False)
    return np.asarray(points[np.asarray(corners, np.intp).ravel()])


def solidity(outline: Points) -> float:
    return area(outline) / max(area(hull(outline)), 1e-12)


def extent(points: Points) -> float:
    """The diameter of the smallest enclosing circle: a rotation-invariant size."""
    return max(2 * float(cv2.minEnclosingCircle(_from_first(points))[1]), 1e-6)


def feret_diameters(outline: Points) -> tuple[float, float]:
    """The maximum and minimum Feret (caliper) diameters."""
    corners = hull(outline) - outline[0]
    following = rolled(corners, -1)
    sides = unit(following - corners)
    across = corners @ np.array([-sides[:, 1], sides[:, 0]])
    # Rotating calipers: the furthest pair is a hull edge's end point and the vertex furthest from that edge.
    far = corners[np.abs(across - np.diagonal(across)).argmax(axis=0)]
    greatest = max(norm(far - ends).max() for ends in (corners, following))
    return float(greatest), float(np.ptp(across, axis=0).min())


def nearest(points: Points, target: Points) -> int:
    return int(np.abs(as_complex(points) - complex(*target)).argmin())


def arc(outline: Points, start: int, end: int) -> Points:
    """The points from `start` to `end`, both included, wrapping round if necessary."""
    return rolled(outline, -start)[: (end - start) % len(outline) + 1]


def contains(outline: Points, point: Points) -> bool:
    return cv2.pointPolygonTest(np.asarray(outline, np.float32), (float(point[0]), float(point[1])), False) >= 0


def distance_to(outline: Points, point: Points) -> float:
    """The distance from a point to the polygon; 0 inside it."""
    return max(-cv2.pointPolygonTest(outline.astype(np.float32), (float(point[0]), float(point[1])), True), 0.0)


def closest(point: Points, outlines: Mapping[Item, Points], slack: float) -> Item | None:
    """The item whose outline holds the point, the smallest if several do; or else the nearest within `slack`."""
    gaps = {item: distance_to(outline, point) for item, outline in outlines.items()}
    near = [item for item, gap in gaps.items() if gap <= slack]
    return min(near, key=lambda item: (gaps[item], area(outlines[item])), default=None)


def gaps_between(points: Points, others: Points) -> Floats:
    """The distance from each of the points (rows) to each of the others (columns)."""
    return np.asarray(np.abs(as_complex(points)[:, None] - as_complex(others)))


def bounds(points: Points) -> Points:
    """The least x and y, and the greatest. NumPy is slow to reduce along the long axis of such a narrow array."""
    columns = points.T.copy()
    return np.array([columns.min(axis=1), columns.max(axis=1)])


def signed_distances(outline: Points, points: Points) -> Floats:
    """The distance from each point to the outline; positive inside."""
    polygon = outline.astype(np.float32)
    return np.array([cv2.pointPolygonTest(polygon, point, True) for point in points.tolist()])


def runs(marked: Mask) -> list[Indices]:
    """The indices of each run of consecutive marked points on a closed outline."""
    order = rolled(np.arange(len(marked)), -int(marked.argmin()))
    padded = np.concatenate([[False], marked[order], [False]])
    return [order[start:end] for start, end in (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()]


def side_indices(count: int, end: int) -> tuple[Indices, Indices]:
    """The two ways round an outline from its first point to point `end`: the left side, then the right."""
    return np.arange(end + 1), np.arange(count, end - 1, -1) % count


def two_sides(outline: Points, end: int) -> tuple[Points, Points]:
    left, right = side_indices(len(outline), end)
    return outline[left], outline[right]


def project(points: Points, homography: Floats) -> Points:
    """Points under a 3 by 3 homography or a 2 by 3 affine map."""
    if len(homography) == 2 or not points.size:
        return np.asarray(points @ homography[:2, :2].T + homography[:2, 2])
    return cv2.perspectiveTransform(points.astype(float).reshape(1, -1, 2), homography).reshape(points.shape)


def to_frame(points: Points, origin: Points, target: Points) -> Points:
    """Coordinates in which `origin` is (0, 0) and `target` is (1, 0); y is positive on the right."""
    x, y = (target - origin).tolist()
    framed: Points = (points - origin) @ (np.array([[x, -y], [y, x]]) / max(x * x + y * y, 1e-12))
    return framed


def from_frame(points: Points, origin: Points, target: Points) -> Points:
    """The inverse of `to_frame`."""
    axis = target - origin
    placed: Points = points @ np.array([[axis[0], axis[1]], [-axis[1], axis[0]]]) + origin
    return placed


def simplify(outline: Points, tolerance: float) -> Points:
    """Douglas-Peucker simplification, to within `tolerance`."""
    kept = cv2.approxPolyDP(outline.astype(np.float32), tolerance, True).reshape(-1, 2)
    return kept.astype(float) if len(kept) >= 3 else outline
