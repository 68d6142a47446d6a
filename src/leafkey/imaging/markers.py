"""Find four ArUco or AprilTag markers at the corners of a rectangle."""

from functools import cache
from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, contains, cross, extent, project
from leafkey.imaging.rectangle import Rectangle, Sides, homography_between, upright_corners
from leafkey.imaging.view import View

# Each of ArUco's smaller dictionaries is the start of the one of 1000.
_DICTIONARIES = (
    *("APRILTAG_36h11", "APRILTAG_36h10", "ARUCO_MIP_36h12", "APRILTAG_25h9", "APRILTAG_16h5"),
    *("7X7_1000", "6X6_1000", "5X5_1000", "4X4_1000", "ARUCO_ORIGINAL"),
)
_SEARCH_PX = 2600
_MAX_MARKERS = 16
# Area over squared diameter. A square has 0.5, and 0.25 at a tilt of 60 degrees.
_MIN_COMPACTNESS = 0.24
# Seen from above, the four markers are equal squares. These are the most that they may be stretched on average, and
# differ in size, as shares.
_MAX_STRETCH, _MAX_SIZE_RANGE = 0.06, 0.2


def find_markers(view: View) -> Points:
    """The four corners of each marker in the image, as an array of shape (markers, 4, 2)."""
    pixels = view.halved(int(np.ceil(np.log2(max(view.pixels.shape) / _SEARCH_PX))))
    found = _detector().detectMarkersMultiDict(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))[0]
    markers = (np.reshape(found, (-1, 4, 2)).astype(float) + 0.5) * len(view.pixels) / len(pixels) - 0.5
    # A dark leaf with a hole can pass for a code, but it is seldom as compact as a square seen askew.
    markers = markers[np.array([area(one) > _MIN_COMPACTNESS * extent(one) ** 2 for one in markers], bool)]
    # A code that is in two dictionaries is reported twice.
    is_first = [not any(contains(other, one.mean(axis=0)) for other in markers[:at]) for at, one in enumerate(markers)]
    return np.asarray(markers[np.array(is_first, bool)])


def centres_of(markers: Points) -> Points:
    """Where the diagonals cross, which perspective preserves."""
    first, second = markers[:, 2] - markers[:, 0], markers[:, 3] - markers[:, 1]
    along = cross(markers[:, 1] - markers[:, 0], second) / cross(first, second)
    return np.asarray(markers[:, 0] + along[:, None] * first)


def rectangle_of_markers(markers: Points, sides: Sides) -> Rectangle:
    """The largest rectangle of these proportions that has a marker's centre at each corner.

    The markers' own shapes show the proportions and which side is which, so nothing is assumed of the camera.
    """
    if not 4 <= len(markers) <= _MAX_MARKERS:
        advice = "keep all four in the frame, sharp and uncovered" if len(markers) < 4 else "show only the corners' own"
        raise ScaleError(f"four markers are needed, and the picture shows {len(markers)}; {advice}")
    centres, stated = centres_of(markers), np.log(sides[0] / sides[1])
    seen, fitting = list[float](), list[tuple[set[int], Rectangle]]()
    for four in map(np.array, combinations(range(len(markers)), 4)):
        four = four[cv2.convexHull(centres[four].astype(np.float32), returnPoints=False).ravel()]
        if len(four) == 4 and (ratio := _log_ratio(centres[four], markers[four])) is not None:
            seen.append(abs(ratio))
            if abs(abs(ratio) - abs(stated)) < _MAX_STRETCH:
                fitting.append((set(four), Rectangle(centres[four], sides if ratio * stated > 0 else sides[::-1])))
    if not seen:
        raise ScaleError("no four markers of one size lie flat in a rectangle; keep all four uncovered")
    if not fitting:
        nearest = min(seen, key=lambda ratio: abs(ratio - abs(stated)))
        raise ScaleError(
            f"the markers' centres make a rectangle of 1 to {np.exp(nearest):.2f}, not {sides[0]:g} by {sides[1]:g}; "
            "measure from centre to centre"
        )
    chosen, largest = max(fitting, key=lambda one: area(one[1].corners))
    if any(own != chosen and own & chosen for own, _ in fitting):
        raise ScaleError("the markers make several rectangles of this shape; show only one set of four")
    return largest


def _log_ratio(centres: Points, markers: Points) -> float | None:
    """The log of the first side over the second, if some such rectangle makes the markers equal squares."""
    flat = project(markers, homography_between(centres, upright_corners((1, 1))))
    flat -= flat.mean(axis=1, keepdims=True)
    # A square's second moments are the same in every direction, however it is turned.
    moments: Floats = flat.transpose(0, 2, 1) @ flat
    log_sizes = np.log(np.linalg.det(moments).clip(1e-30)) / 4
    (across, skew), (_, down) = moments.mean(axis=0)
    is_rectangle = np.ptp(log_sizes) < _MAX_SIZE_RANGE and abs(skew) < _MAX_STRETCH * np.sqrt(across * down)
    return float(np.log(down / across) / 2) if is_rectangle else None


@cache
def _detector() -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_CONTOUR
    dictionaries = [cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in _DICTIONARIES]
    return cv2.aruco.ArucoDetector(dictionaries, parameters)
