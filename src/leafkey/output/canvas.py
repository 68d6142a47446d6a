"""Draw annotations on a resized image, in the coordinates of the original."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Indices, Points
from leafkey.geometry.outline import project
from leafkey.geometry.raster import fill
from leafkey.imaging.colour_profile import in_srgb
from leafkey.imaging.view import View

Colour: TypeAlias = tuple[int, int, int]
INK: Colour = (20, 20, 20)
PAPER: Colour = (255, 255, 255)
_FIXED_POINT_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_MARKERS = {
    "square": 0.8 * np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]),
    "triangle": np.array([1.2, -0.7 + 0.9j, -0.7 - 0.9j]),
}


class Canvas:
    def __init__(self, view: View, weight: int) -> None:
        self.pixels, self.placing, self.weight = view.pixels, view.placing, weight
        self.zoom = float(np.sqrt(abs(np.linalg.det(view.placing))))

    @classmethod
    def of(cls, view: View, long_side: int) -> "Canvas":
        """A canvas on a resized copy of the view."""
        zoom = long_side / max(view.pixels.shape[:2])
        enlarged = cv2.resize(view.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC) if zoom > 1 else None
        pixels = view.reduced(long_side).copy() if enlarged is None else enlarged
        resizing = np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2], [0, 0, 1]])
        return cls(View(in_srgb(pixels, view.profile), resizing @ view.placing), max(1, round(long_side / 900)))

    def _fixed(self, points: Points) -> Indices:
        return np.asarray(np.round(project(points, self.placing) * 2**_FIXED_POINT_BITS).astype(np.int32))

    def line(self, points: Points, colour: Colour, closed: bool = False, size: float = 1) -> None:
        thickness = max(1, round(self.weight * size))
        cv2.polylines(self.pixels, [self._fixed(points)], closed, colour, thickness, cv2.LINE_AA, _FIXED_POINT_BITS)

    def bordered_line(self, points: Points, colour: Colour, closed: bool = False, size: float = 1) -> None:
        """A line with a dark border, so that it shows on any colour."""
        self.line(points, INK, closed, 3 * size)
        self.line(points, colour, closed, size)

    def patches(self, outlines: Sequence[Points], colour: Colour, size: float = 1) -> None:
        """The edge of the area that the outlines cover together, without the cuts that join a patch to its holes."""
        if not outlines:
            return
        placed = [project(outline, self.placing) for outline in outlines]
        low, high = (end(np.vstack(placed), axis=0).clip(0, self.pixels.shape[1::-1]) for end in (np.min, np.max))
        corner = low.astype(int)
        covered = fill([outline - corner for outline in placed], tuple((high - corner + 2).astype(int)[::-1]))
        edges, _ = cv2.findContours(
            covered.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner.tolist()
        )
        cv2.polylines(self.pixels, edges, True, colour, max(1, round(self.weight * size)), cv2.LINE_AA)

    def dots(self, points: Points, colour: Colour, radius: float) -> None:
        for x, y in self._fixed(points.reshape(-1, 2)).tolist():
            cv2.circle(
                self.pixels,
                (x, y),
                round(radius * self.weight * 2**_FIXED_POINT_BITS),
                colour,
                -1,
                cv2.LINE_AA,
                _FIXED_POINT_BITS,
            )

    def marker(self, point: Points, heading: Points, kind: str, colour: Colour, radius: float) -> None:
        turned = _MARKERS[kind] * complex(*heading) * radius * self.weight / self.zoom
        corners = point + np.column_stack([turned.real, turned.imag])
        cv2.fillConvexPoly(self.pixels, self._fixed(corners), colour, cv2.LINE_AA, _FIXED_POINT_BITS)
        self.line(corners, INK, closed=True, size=0.4)

    def box(self, points: Points, colour: Colour) -> None:
        """A bounding box with a diagonal, padded so that it does not touch the points."""
        (left, top), (right, bottom) = (
            end + side * 4 * self.weight / self.zoom
            for end, side in ((points.min(axis=0), -1), (points.max(axis=0), 1))
        )
        self.line(
            np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top], [right, bottom]]), colour
        )

    def text(self, words: str, corner: Points, colour: Colour) -> None:
        """`corner` is the start of the baseline, in pixels of the canvas."""
        cv2.putText(
            self.pixels, words, corner.astype(int).tolist(), _FONT, 0.48 * self.weight, colour, self.weight, cv2.LINE_AA
        )

    def number(self, labels: Sequence[tuple[str, Points]], others: Sequence[Points]) -> None:
        """Write each label beside its outline, where it covers least; or inside the outline if that is large."""
        taken = np.zeros(self.pixels.shape[:2], np.uint8)
        for outline in (*(outline for _, outline in labels), *others):
            cv2.fillPoly(taken, [self._fixed(outline)], (1,), shift=_FIXED_POINT_BITS)
        room = np.array(taken.shape[::-1])
        for words, outline in labels:
            placed = project(outline, self.placing)
            size = np.array(cv2.getTextSize(words, _FONT, 0.48 * self.weight, self.weight)[0]) + 2 * self.weight
            low, high = placed.min(axis=0), placed.max(axis=0)
            middle = (low + high) / 2
            if (high - low).min() > 8 * size.max():
                spots = [middle]
            else:
                reach = (high - low + size) / 2 + 2
                spots = [
                    middle + reach * step
                    for step in ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))
                ]
            corners = [(spot - size / 2).clip(0, np.maximum(room - size, 0)).astype(int) for spot in spots]
            x, y = min(corners, key=lambda at: int(taken[at[1] : at[1] + size[1], at[0] : at[0] + size[0]].sum()))
            box = np.s_[y : y + size[1], x : x + size[0]]
            self.pixels[box], taken[box] = INK, 1
            self.text(words, np.array([x + self.weight, y + size[1] - 3 * self.weight]), PAPER)
