"""Tell leaves from rulers, colour cards, tape, labels, dust and the edges of the sheet."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.geometry.outline import centroid, extent, norm
from leafkey.geometry.raster import dilate, pixel_outline
from leafkey.reading.segmentation.colour import YELLOW, leaf_hue, magnitude

# Rounder than any leaf: a coin or a punched disc.
_DISC = 0.96
_MOST_OBJECTS = 5000
# An object is dust if it is smaller than this share of the frame, or of the largest leaf.
_DUST_OF_FRAME, _DUST_OF_LEAF = 1e-4, 0.012


@dataclass(frozen=True)
class Found:
    """One connected object on the reduced image."""

    labels: Floats
    label: int
    area: float
    """Share of the frame."""
    contrast: float
    chroma: float
    foreign_colour: float
    """Share of pixels that no leaf has: blue, violet or cyan."""
    on_frame: float
    """Share of the outline that runs along the frame."""
    boxiness: float
    """Area over that of the smallest rectangle around it."""
    straightness: float
    """Share of the outline that runs along that rectangle."""
    slenderness: float
    off_centre: float
    clear_around: float
    """Share of its surroundings that are of one colour, as a sheet is and the rest of a colour card is not."""
    centre: Points
    roundness: float
    """Area over that of the smallest circle around it."""

    @property
    def mask(self) -> Mask:
        return np.asarray(self.labels == self.label)

    @property
    def is_frame(self) -> bool:
        """A scanner's edge or the table beside the paper."""
        return self.on_frame > 0.3 or (self.on_frame > 0.1 and self.straightness > 0.6)

    @property
    def is_made(self) -> bool:
        """Shaped or coloured like something manufactured."""
        return (
            self.boxiness > 0.9 and self.straightness > 0.75 and self.slenderness < 40
        ) or self.foreign_colour > 0.25

    @property
    def is_dot(self) -> bool:
        """A printed scale mark or a punched hole."""
        return self.roundness > 0.7 and self.area < 0.003 and self.chroma < 0.15

    @property
    def is_clutter(self) -> bool:
        return self.is_frame or self.is_made or self.is_dot or self.roundness > _DISC

    @property
    def prominence(self) -> float:
        """How likely this is the object that the picture is of."""
        score = np.sqrt(self.area) * min(self.contrast, 0.4) * (0.03 + min(self.chroma, 0.15))
        score *= np.exp(-6 * self.on_frame - 2.5 * self.off_centre**2 - 5 * self.foreign_colour)
        return float(score * (0.1 if self.is_clutter else 1))


def find_objects(mask: Mask, colours: Floats, difference: Floats) -> list[Found]:
    """Every object above the size of dust, most prominent first."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    size = np.array(mask.shape[::-1])
    objects = []
    for label in 1 + np.argsort(-areas, kind="stable")[:_MOST_OBJECTS]:
        left, top, width, height, count = stats[label]
        if count < max(10, _DUST_OF_FRAME * mask.size):
            break
        box = np.s_[top : top + height, left : left + width]
        inside = labels[box] == label
        wider = np.s_[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4]
        around = labels[wider] == label
        stride = 1 + count // 3000
        sample = np.divmod(np.flatnonzero(inside)[::stride], width)
        own, against = colours[box][sample], difference[box][sample]
        outline = pixel_outline(inside) + np.array([left, top])
        boxiness, straightness, slenderness = _box_fit(outline, count)
        objects.append(
            Found(
                labels,
                label,
                area=count / mask.size,
                contrast=float(np.median(magnitude(against))),
                chroma=float(np.median(np.minimum(magnitude(own[:, 1:]), magnitude(against[:, 1:])))),
                foreign_colour=float(((own[:, YELLOW] < -0.2) & (leaf_hue(against) < -0.15)).mean()),
                on_frame=float(((outline < 1.5) | (outline > size - 2.5)).any(axis=1).mean()),
                boxiness=boxiness,
                straightness=straightness,
                slenderness=slenderness,
                off_centre=float(norm(2 * centroid(outline) / size - 1)),
                clear_around=_evenness(colours[wider][np.nonzero(dilate(around, 4) & ~dilate(around, 2))]),
                centre=centres[label],
                roundness=count / (np.pi * (extent(outline) / 2 + 0.5) ** 2),
            )
        )
    return sorted(objects, key=lambda found: -found.prominence)


def _evenness(colours: Floats) -> float:
    return float((magnitude(colours - np.median(colours, axis=0)) < 0.12).mean()) if len(colours) else 1.0


def _box_fit(outline: Floats, count: int) -> tuple[float, float, float]:
    centre, sides, degrees = cv2.minAreaRect(outline.astype(np.float32))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    half = np.array(sides) / 2
    gaps = half - np.abs((outline - centre) @ np.array([[cos, -sin], [sin, cos]]))
    along_box = gaps.min(axis=1) < 0.8 + 0.06 * half.min()
    filled = cv2.contourArea(outline.astype(np.float32)) / max(sides[0] * sides[1], 1)
    # A few pixels across, every needle is a rectangle.
    return (filled if min(sides) > 6 else 0.0), float(along_box.mean()), max(sides) / max(min(sides), 1)


def objects_among(objects: list[Found]) -> list[Found]:
    """Everything that lies on the sheet, leaf or not, other than its edges and faint smudges."""
    lying = [found for found in objects if not found.is_frame]
    return [found for found in lying if found.contrast >= 0.3 * lying[0].contrast and found.area >= 2 * _DUST_OF_FRAME]


def leaves_among(objects: list[Found]) -> list[Found]:
    """The objects that are leaves, judged beside the most prominent one."""
    plausible = [found for found in objects if not found.is_clutter]
    if not plausible:
        return []
    best = plausible[0]
    return [
        found
        for found in plausible
        if found.area >= _DUST_OF_LEAF * best.area
        and found.contrast >= 0.3 * best.contrast
        and found.chroma >= min(0.35 * best.chroma, 0.12)
        and found.clear_around >= min(0.8, 0.9 * best.clear_around)
        and found.foreign_colour < best.foreign_colour + 0.08
        and (found is best or found.on_frame < 0.03 or found.area > (0.1 if found.on_frame < 0.15 else 0.3) * best.area)
    ]
