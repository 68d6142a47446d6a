"""A cut-out leaf with ground-truth labels, made from a specimen or drawn synthetically."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.drawn.shapes import LeafForm, construct
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import extent, from_frame, norm, resample, smooth, solidity, to_frame
from leafkey.geometry.raster import cover, high_pass_detail, local_mean
from leafkey.reading.leaf import midvein_basis
from scripts.networks.noise import Bytes, apply_gain, fixed_point, log_uniform, noise, pick, solid_image
from scripts.networks.specimen import Specimen

MIDVEIN_STEPS = np.linspace(0, 1, 33)
TISSUE, PETIOLE, WHOLE = range(3)
GREEN = (62, 112, 48)


@dataclass(frozen=True)
class Sprite:
    colour: Pixels
    """Extends a little past the leaf's edge, so that warping leaves no halo."""
    parts: Bytes
    """Three alpha masks: all tissue, the petiole, and the blade before any damage."""
    midvein: Points
    """From base to apex."""
    types: tuple[str, ...] = ()
    label_weights: tuple[float, float] = (1.0, 1.0)
    """The weights of the base and apex labels in the loss."""
    leaflets: Points | None = None
    """Each leaflet's centre and tip, where they are known."""
    has_texture: bool = True
    is_shoot: bool = False

    @property
    def tissue(self) -> Bytes:
        return self.parts[..., TISSUE]

    @property
    def length(self) -> float:
        return max(float(norm(self.midvein[-1] - self.midvein[0])), 1.0)

    @property
    def edge(self) -> Points:
        chains, _ = cv2.findContours((self.tissue > 40).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        return np.vstack(chains)[:, 0].astype(float) if chains else self.midvein

    def to_leaf_frame(self, points: Points) -> Points:
        """To coordinates with the base at (0, 0) and the apex at (1, 0)."""
        return to_frame(points, self.midvein[0], self.midvein[-1])

    def from_leaf_frame(self, points: Points) -> Points:
        return from_frame(np.asarray(points, float), self.midvein[0], self.midvein[-1])

    def map_points(self, move: Callable[[Points], Points], colour: Pixels, parts: Bytes) -> "Sprite":
        """A copy with new images, and with `move` applied to its landmarks."""
        leaflets = None if self.leaflets is None else move(self.leaflets.reshape(-1, 2)).reshape(-1, 2, 2)
        return replace(self, midvein=move(self.midvein), leaflets=leaflets, colour=colour, parts=parts)

    def warp(self, transform: Floats, shape: tuple[int, ...]) -> "Sprite":
        """Apply an affine transform, into an image of this shape."""
        zoom = float(np.sqrt(abs(np.linalg.det(transform[:, :2]))))
        source, into = self, transform
        if zoom < 0.7:
            factor = max(1.2 * zoom, 4 / min(self.tissue.shape))
            colour, parts = (
                cv2.resize(one, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
                for one in (self.colour, self.parts)
            )
            source = replace(self, colour=colour, parts=parts)
            into = transform @ np.array([[1, 0, 0.5 - factor / 2], [0, 1, 0.5 - factor / 2], [0, 0, factor]]) / factor
        parts = cv2.warpAffine(source.parts, into, shape[1::-1])
        if zoom > 1.3:
            parts = cv2.addWeighted(parts, zoom, parts, 0, 112 * (1 - zoom))
        colour = cv2.warpAffine(source.colour, into, shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return self.map_points(lambda points: points @ transform[:, :2].T + transform[:, 2], colour=colour, parts=parts)

    def warp_and_crop(self, linear: Floats, margin: int = 2) -> "Sprite":
        """Apply a linear transform, and crop to the result."""
        corners = self.edge @ linear.T
        low = corners.min(axis=0) - margin
        width, height = (corners.max(axis=0) - low + margin + 1).astype(int)
        return self.warp(np.column_stack([linear, -low]), (height, width))


def from_outlines(
    blades: Sequence[Points],
    stalks: Sequence[Points],
    holes: Sequence[Points],
    midvein: Points,
    size_px: float,
    types: tuple[str, ...],
    label_weights: tuple[float, float] = (1.0, 1.0),
) -> tuple[Sprite, Floats]:
    """An untextured sprite, and the affine transform from the outlines' coordinates to its pixels."""
    points = np.vstack([*blades, *stalks])
    zoom = size_px / extent(np.vstack(blades))
    low = points.min(axis=0) * zoom - 4
    shape = tuple((points.max(axis=0) * zoom - low + 5).astype(int)[::-1])
    blades, stalks, holes = ([line * zoom - low for line in lines] for lines in (blades, stalks, holes))
    tissue, blade = cover([*blades, *stalks], shape, holes, 3), cover(blades, shape, holes, 3)
    is_divided = solidity(blades[0]) < 0.7 or "compound" in "".join(types)
    whole = blade if is_divided else cover(blades, shape, (), 3)
    parts = (255 * np.dstack([tissue, (tissue - blade).clip(0), whole])).astype(np.uint8)
    sprite = Sprite(solid_image(shape, GREEN), parts, midvein * zoom - low, types, label_weights, has_texture=False)
    return sprite, np.column_stack([zoom * np.eye(2), -low])


def from_specimen(specimen: Specimen) -> Sprite:
    blade, petiole, *holes = specimen.outlines
    size_px = np.clip(extent(blade) * specimen.zoom, 210, 330) if specimen.photo else 300
    midvein = _estimate_midvein(blade, np.array(specimen.apex))
    stalks = [petiole] if len(petiole) > 2 else []
    sprite, transform = from_outlines(
        [blade], stalks, holes, midvein, size_px, types=specimen.types, label_weights=specimen.label_weights
    )
    if not specimen.photo:
        return sprite
    shift = 0.5 - specimen.zoom / 2
    transform = transform @ np.array([[1, 0, shift], [0, 1, shift], [0, 0, specimen.zoom]]) / specimen.zoom
    photo = cv2.warpAffine(
        specimen.pixels, transform, sprite.tissue.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    ).astype(np.float32)
    # The old background tints the outermost pixels, and would show as a halo on a new one.
    depth = cv2.distanceTransform((sprite.tissue > 127).view(np.uint8), cv2.DIST_L2, 3)
    clear = (depth - 1.3 * max(transform[0, 0], 1)).clip(0, 1)
    weights = clear + 1e-2 * (1.02 - photo.mean(axis=2) / 255).clip(0.02) ** 3 * (sprite.tissue / 255 + 1e-4)
    colour = photo + (local_mean(photo, weights, 2.0) - photo) * (1 - clear[..., None])
    return _snap_to_vein(replace(sprite, colour=colour.clip(0, 255).astype(np.uint8), has_texture=True))


def _snap_to_vein(sprite: Sprite) -> Sprite:
    """Move the midvein onto a nearby vein in the photo, if one is clearly visible."""
    marks = high_pass_detail(sprite.colour, (sprite.tissue > 200).astype(np.float32), 3, 0.03).astype(np.float32)
    changes = np.stack(np.meshgrid(*[np.linspace(-0.2, 0.2, 21)] * 2), axis=-1).reshape(-1, 2)
    curves = sprite.from_leaf_frame(
        sprite.to_leaf_frame(sprite.midvein) + (changes @ midvein_basis(MIDVEIN_STEPS).T)[..., None] * [0, 1]
    )
    strength = np.abs(cv2.remap(marks, curves[:, 2:-4].astype(np.float32), None, cv2.INTER_LINEAR).clip(-2, 2).mean(1))
    best = (strength - 1.5 * norm(changes)).argmax()
    return replace(sprite, midvein=curves[best]) if strength[best] > 0.7 else sprite


def _estimate_midvein(blade: Points, apex: Points) -> Points:
    """The curve midway between the margins, straightened for broad blades, where that is a poor estimate."""
    framed = to_frame(resample(blade, 600), blade[0], apex)
    x = MIDVEIN_STEPS[3:-3]
    near = np.abs(framed[:, 0] - x[:, None]) < 0.03
    near[near.sum(axis=1) == 0] = True
    low, high = np.where(near, framed[:, 1], np.inf).min(axis=1), np.where(near, framed[:, 1], -np.inf).max(axis=1)
    bend = np.linalg.lstsq(midvein_basis(x), (low + high) / 2, rcond=None)[0]
    shrinkage = np.interp((high - low).max(), [0.3, 0.9], [1, 0.25]) * np.array([1, 0.5])
    return from_frame(
        np.column_stack([MIDVEIN_STEPS, midvein_basis(MIDVEIN_STEPS) @ (bend * shrinkage)]), blade[0], apex
    )


def synthetic_leaf(rng: np.random.Generator, form: LeafForm | None = None, size_px: float = 260) -> Sprite:
    """A leaf from `leafkey.drawn`. With no `form`, it is sampled from a wider range than `random_form` covers."""
    if form is None:
        form = random_form(rng)
        if form.leaflets == form.palmate_lobes == 1 and not form.pinnate_lobes and rng.random() < 0.7:
            form = _random_blade(form, rng)
        elif form.palmate_lobes > 1:
            form = replace(form, lobe_depth=rng.uniform(0.12, 0.65))
        form = replace(form, teeth=form.teeth * (form.width > 0.1), bend=0)
    leaf = construct(form)
    sprite, transform = from_outlines(
        leaf.blades, leaf.stalks, [], np.outer(MIDVEIN_STEPS, [1, 0]), size_px, types=leaf_types(form)
    )
    leaflets = None
    if form.leaflets > 1:
        blade = cover(
            [part * transform[0, 0] + transform[:, 2] for part in (*leaf.blades, *leaf.stalks[1:])], sprite.tissue.shape
        )
        parts = sprite.parts.copy()
        parts[..., PETIOLE][:, int(sprite.midvein[0, 0]) - 1 :] = 0
        parts[..., PETIOLE][blade > 0.3] = 0
        parts[..., WHOLE] = parts[..., TISSUE] - parts[..., PETIOLE]
        tips = [(part.mean(axis=0), part[norm(part - part[0]).argmax()]) for part in leaf.blades]
        sprite, leaflets = replace(sprite, parts=parts), np.array(tips) * transform[0, 0] + transform[:, 2]
    if form.leaflets == 1 and rng.random() < 0.6:
        return sprite
    veins = np.zeros_like(sprite.tissue)
    cv2.polylines(
        veins, [fixed_point(vein * transform[0, 0] + transform[:, 2]) for vein in leaf.veins], False, 255, 1, 16, 4
    )
    gain = 1 + veins * np.float32(0.3 / 255) + 0.04 * noise(rng, veins.shape, 40)
    return replace(sprite, colour=apply_gain(sprite.colour, gain), leaflets=leaflets, has_texture=True)


def _random_blade(form: LeafForm, rng: np.random.Generator) -> LeafForm:
    width = log_uniform(rng, 0.065, 1.15) if rng.random() < 0.5 else rng.uniform(0.3, 0.7)
    widest_at, base_angle, apex_angle = pick(
        rng,
        [
            (rng.uniform(0.5, 0.75), width * rng.uniform(30, 150), min(width * rng.uniform(150, 500), 215)),
            (rng.uniform(0.42, 0.58), min(width * rng.uniform(60, 330), 190), min(width * rng.uniform(90, 330), 185)),
            (rng.uniform(0.15, 0.42), min(width * rng.uniform(180, 450), 320), min(width * rng.uniform(20, 200), 170)),
        ],
    )
    petiole = log_uniform(rng, 0.03, 0.8)
    return replace(
        form, width=width, widest_at=widest_at, base_angle=base_angle, apex_angle=apex_angle, petiole=petiole
    )


def leaf_types(form: LeafForm) -> tuple[str, ...]:
    if form.leaflets == 3:
        return ("trifoliate",)
    if form.leaflets > 1:
        return ("palmately_compound" if form.leaflets_radiate else "pinnately_compound",)
    if form.palmate_lobes > 1:
        return ("palmately_lobed",) if form.lobe_depth > 0.25 else ("simple", "palmately_lobed")
    return ("simple",)


def add_veins(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """Draw primary veins (the midvein, and on palmate leaves one to each lobe) and their secondaries."""
    edge, shape = sprite.edge, sprite.tissue.shape
    framed = sprite.to_leaf_frame(edge)
    primaries = [sprite.midvein]
    if np.ptp(framed[:, 1]) > 0.75 and ("palmately_lobed" in sprite.types or framed[:, 0].min() < -0.1):
        spacing = rng.uniform(0.6, 1.0)
        for angle in spacing * np.array([1, -1, 2, -2, 3, -3])[: pick(rng, [2, 4, 4, 6])]:
            near = np.flatnonzero(np.abs(np.arctan2(framed[:, 1], framed[:, 0]) - angle) < 0.3)
            if len(near) and abs(angle) < 2.6:
                tip = edge[near[norm(framed[near]).argmax()]]
                primaries.append(sprite.midvein[0] + np.outer(MIDVEIN_STEPS, tip - sprite.midvein[0]))
    spread, count, curl = rng.uniform(0.55, 1.25), rng.integers(4, 8 if len(primaries) > 1 else 15), rng.uniform(0, 0.9)
    reach = 0.2 if len(primaries) > 1 else 0.7 * np.ptp(framed[:, 1])
    t = np.linspace(0, 1, 6)
    branches = [
        from_frame(
            to_frame(primary[int(32 * at)], primary[0], primary[-1])
            + reach * np.column_stack([t * np.cos(spread) + curl * t**2 / 2, side * t * np.sin(spread)]),
            primary[0],
            primary[-1],
        )
        for primary in primaries
        for side in (1, -1)
        for at in (np.arange(count) + rng.uniform(0, 0.6, count)) / count * 0.7 + (0.25 if len(primaries) > 1 else 0.02)
    ]
    veins = np.zeros(shape, np.uint8)
    cv2.polylines(veins, list(map(fixed_point, branches)), False, int(rng.uniform(0, 190)), 1, cv2.LINE_AA, 4)
    for share, thickness in ((33, 1), (18, int(rng.integers(1, 3)))):
        lines = [
            fixed_point(smooth(primary + rng.normal(0, 1, primary.shape) * MIDVEIN_STEPS[:, None], 1, False)[:share])
            for primary in primaries
        ]
        cv2.polylines(veins, lines, False, 255, thickness, cv2.LINE_AA, 4)
    gain = 1 + veins * np.float32(pick(rng, [1, 1, -0.7]) * rng.uniform(0.12, 0.6) / 255)
    gain *= 1 + rng.uniform(0, 0.07) * noise(rng, shape, log_uniform(rng, 1.5, 6)) + 0.07 * noise(rng, shape, 50)
    return replace(sprite, colour=apply_gain(sprite.colour, gain), has_texture=True)
