"""What DINOv2 sees, in true colour: in one upright leaf, or in a whole photo."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.raster import dilate, erode, lightness, local_mean, shrink
from leafkey.naming.descriptors.upright_crop import SIDE_PX, coverage, upright_crop
from leafkey.networks.dinov2 import DINOV2, PATCH_PX, WIDTH
from leafkey.reading.reading import Reading

VIEW_SIZE = 6 * WIDTH
_GRID = SIDE_PX // PATCH_PX
_GREEN = np.array([70, 115, 50], np.float32)
# A blade whose lightness varies less than this is a silhouette.
FLAT = 0.012
# A blade darker than this is underexposed, and is brightened, by a factor of three at most.
_DIMMEST = 75
# The background shows through this many of the photo's own pixels along the margin.
_FRINGE_PX = 1.3


def cut_out(reading: Reading) -> tuple[Floats, Floats]:
    """The upright leaf on white, as the network is shown it; and how much of each pixel is leaf."""
    inside, picture = coverage(reading.leaf), upright_crop(reading).astype(np.float32)
    core = _core(inside)
    if _texture(picture, core) < FLAT:
        picture[:] = _GREEN
    else:
        picture = _without_fringe(picture, inside, SIDE_PX * reading.leaf.pixel / reading.leaf.size)
        picture *= np.clip(_DIMMEST / max(float(np.median(picture[core] @ [0.3, 0.6, 0.1])), 1), 1, 3)
    return 255 + (picture.clip(0, 255) - 255) * inside[..., None], inside


def leaf_view(reading: Reading) -> Floats:
    """Only the patches that hold leaf go through the network."""
    picture, inside = cut_out(reading)
    keep = cv2.resize(dilate(inside > 0.3, 4).astype(np.float32), (_GRID, _GRID), interpolation=cv2.INTER_AREA) > 0
    keep |= not keep.any()
    covered = cv2.resize(inside, (_GRID, _GRID), interpolation=cv2.INTER_AREA)[keep]
    return _pooled(picture, keep, np.array([covered, np.minimum(covered, 1 - covered)]) + 1e-3)


def whole_view(pixels: Pixels) -> Floats:
    """The picture keeps its proportions, on about as many patches as a portrait has."""
    rows = int(np.clip(round(_GRID * (pixels.shape[0] / pixels.shape[1]) ** 0.5), _GRID // 2, 2 * _GRID))
    columns = round(_GRID**2 / rows)
    size = PATCH_PX * columns, PATCH_PX * rows
    picture = cv2.resize(shrink(pixels, max(size)), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray(DINOV2.tokens(picture, np.ones((rows, columns), bool))[-1][0])


def class_token(leaf_views: Floats) -> Floats:
    """The last class token of each, which is all that a whole view consists of."""
    return leaf_views.reshape(-1, 2, 3, WIDTH)[:, -1, 0]


def texture(reading: Reading) -> Floats:
    """How much the lightness varies across the blade; 0 for a silhouette."""
    return np.array([_texture(upright_crop(reading), _core(coverage(reading.leaf)))])


def _without_fringe(picture: Floats, inside: Floats, magnification: float) -> Floats:
    """The blade's colour carried out to its outline, over the pixels that the background tints or makes a staircase."""
    depth = cv2.distanceTransform((inside > 0.5).view(np.uint8), cv2.DIST_L2, 3)
    fringe = min(max(1.5, _FRINGE_PX * magnification), float(depth.max()) / 2)
    clear = (depth - fringe).clip(0, 1)
    # A needle or a rachis is all fringe, and its darkest pixels are the least tinted.
    weights = clear + 1e-3 * (1.01 - picture.mean(axis=2) / 255).clip(0.01) ** 4 * (inside + 1e-3)
    return np.asarray(picture + (local_mean(picture, weights, max(fringe, 1)) - picture) * (1 - clear[..., None]))


def _core(inside: Floats) -> Mask:
    core = erode(inside > 0.9, 6)
    return core if core.sum() > 50 else np.asarray(inside >= inside.max() / 2)


def _texture(picture: Pixels, core: Mask) -> float:
    return float(np.ptp(np.percentile(lightness(picture[core]), [5, 95])))


def _pooled(picture: Pixels, keep: Mask, pools: Floats) -> Floats:
    pools = pools / pools.sum(axis=1, keepdims=True)
    return np.concatenate([np.append(tokens[0], pools @ tokens[1:]) for tokens in DINOV2.tokens(picture, keep)])
