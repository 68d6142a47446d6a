"""From a picture to its leaves."""

from dataclasses import replace

import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.errors import NoLeafError
from leafkey.geometry.outline import area, contains, norm
from leafkey.reading.axis import lopsidedness
from leafkey.reading.leaf import Leaf, orient, unoriented
from leafkey.reading.segmentation.edges import refine
from leafkey.reading.segmentation.objects import Found, leaves_among, objects_among
from leafkey.reading.segmentation.plain import Scene
from leafkey.reading.touching import MAX_LOPSIDEDNESS, separate

_NO_LEAF = "no leaf was found; lay one flat on a plain background that contrasts with it"


def main_leaf(pixels: Pixels, scene: Scene, point: Points | None = None) -> Leaf:
    """The leaf under `point`, or else the most prominent one."""
    size = np.array(pixels.shape[1::-1])
    if point is not None and not ((point >= -0.5) & (point <= size - 0.5)).all():
        raise NoLeafError(f"the point is outside the image, which is {size[0]} by {size[1]} pixels")
    if not scene.is_plain:
        return _leaf_in_scene(pixels, point)
    if not scene.objects:
        raise NoLeafError(_NO_LEAF)
    found = (
        scene.objects[0] if point is None else _object_at(scene, (point + 0.5) * scene.small.shape[1] / size[0] - 0.5)
    )
    leaves = separate(refine(pixels, scene.small, found.mask))
    if point is None:
        leaf = max(leaves, key=lambda leaf: area(leaf.blade))
    else:
        leaf = min(leaves, key=lambda leaf: (not contains(leaf.blade, point), norm(leaf.blade - point).min()))
    return replace(leaf, flags=(*leaf.flags, "not_leaf_like")) if found.is_clutter else leaf


def all_leaves(pixels: Pixels, scene: Scene, all_objects: bool = False) -> list[Leaf]:
    """Every leaf in reading order; on a natural background, the most prominent one."""
    if not (scene.is_plain or all_objects):
        return [_leaf_in_scene(pixels, None)]
    leaves = []
    for found in objects_among(scene.objects) if all_objects else leaves_among(scene.objects):
        silhouette = refine(pixels, scene.small, found.mask)
        if not all_objects:
            leaves += separate(silhouette)
        else:
            leaves.append(unoriented(silhouette) if found.is_clutter else orient(silhouette))
    if not leaves:
        raise NoLeafError(_NO_LEAF + (", or use --all-objects for discs and pieces" if scene.objects else ""))
    return _in_reading_order(leaves)


def _leaf_in_scene(pixels: Pixels, point: Points | None) -> Leaf:
    from leafkey.reading.segmentation.natural import leaf_in_scene

    leaf = orient(leaf_in_scene(pixels, point))
    hidden = lopsidedness(leaf.blade, leaf.apex_index) > 1.4 * MAX_LOPSIDEDNESS
    return replace(leaf, flags=(*leaf.flags, "overlapped")) if hidden else leaf


def _object_at(scene: Scene, point: Points) -> Found:
    """The object under the point, allowing for a finger that just misses."""
    gaps = [float(norm(np.argwhere(found.mask)[:, ::-1] - point).min()) for found in scene.objects[:100]]
    if min(gaps) > 0.03 * max(scene.small.shape):
        raise NoLeafError("there is no leaf at the point; give X,Y in pixels from the top left corner")
    return scene.objects[int(np.argmin(gaps))]


def _in_reading_order(leaves: list[Leaf]) -> list[Leaf]:
    """Rows from the top, each from the left. A row holds the leaves that are level with its topmost one."""

    def middle(leaf: Leaf) -> Points:
        return np.asarray((leaf.blade.min(axis=0) + leaf.blade.max(axis=0)) / 2)

    rows: list[list[Leaf]] = []
    for leaf in sorted(leaves, key=lambda leaf: middle(leaf)[1]):
        first = rows[-1][0] if rows else None
        if first and (middle(leaf)[1] < first.blade[:, 1].max() or leaf.blade[:, 1].min() < middle(first)[1]):
            rows[-1].append(leaf)
        else:
            rows.append([leaf])
    return [leaf for row in rows for leaf in sorted(row, key=lambda leaf: middle(leaf)[0])]
