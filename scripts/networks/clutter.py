"""Distractor objects: writing, rulers, colour cards, labels, discs, tape, pens, markers and hands.

Each function returns an image and its alpha mask, sized for a scene whose longer side is `side` pixels.
"""

from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import project, smooth
from scripts.networks.augment import leaf_colour
from scripts.networks.noise import (
    Bytes,
    Colour,
    apply_gain,
    blend,
    blob,
    direction,
    fixed_point,
    hsv,
    log_uniform,
    noise,
    pick,
    solid_image,
)
from scripts.networks.surfaces import ink_colour, pale_colour, random_colour, random_text

Patch: TypeAlias = tuple[Pixels, Bytes]
"""An image and its alpha mask."""


def _rectangle(width: float, height: float, colour: Colour) -> Patch:
    shape = (max(int(height), 3), max(int(width), 3))
    return solid_image(shape, colour), np.full(shape, 255, np.uint8)


def writing(rng: np.random.Generator, side: int) -> Patch:
    height, count = log_uniform(rng, 0.018, 0.13) * side + 4, int(log_uniform(rng, 1, 14))
    image, alpha = _rectangle(
        height * (count + 1), 2.2 * height, pick(rng, [ink_colour, ink_colour, random_colour, pale_colour])(rng)
    )
    alpha[:] = 0
    thickness = max(1, int(height * log_uniform(rng, 0.04, 0.25)))
    if rng.random() < 0.5:
        # Loops and strokes of a pen, a letter at a time or joined up.
        strokes = [
            smooth(np.repeat(rng.random((rng.integers(3, 7), 2)) * [0.8, 1.3] + [n + 0.4, 0.4], 6, axis=0), 2.5, False)
            for n in range(count)
        ]
        strokes = [np.vstack(strokes)] if rng.random() < 0.3 else strokes
        cv2.polylines(
            alpha, [fixed_point(stroke * height) for stroke in strokes], False, 255, thickness, cv2.LINE_AA, 4
        )
    else:
        origin, font = (int(height / 3), int(1.5 * height)), int(rng.integers(8)) | pick(rng, [0, cv2.FONT_ITALIC])
        cv2.putText(alpha, random_text(rng, count), origin, font, height / 22, 255, min(thickness, 2), cv2.LINE_AA)
        alpha = cv2.dilate(alpha, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(thickness - 1, 1),) * 2))
    grid = np.stack(np.meshgrid(*map(np.arange, alpha.shape[::-1])), axis=-1).astype(np.float32)
    grid += np.dstack([noise(rng, alpha.shape, height / 2) for _ in "xy"]) * height * rng.uniform(0, 0.08)
    alpha = cv2.remap(alpha, grid, None, cv2.INTER_LINEAR)
    return image, cv2.GaussianBlur(alpha, (0, 0), height / 14) if rng.random() < 0.12 else alpha


def ruler(rng: np.random.Generator, side: int) -> Patch:
    colour = pick(rng, [pale_colour(rng), pale_colour(rng), hsv(38, 0.45, 0.8), random_colour(rng), np.full(3, 20)])
    image, alpha = _rectangle(rng.uniform(0.25, 1.3) * side, rng.uniform(0.03, 0.13) * side, colour)
    height, pitch, tone = len(alpha), log_uniform(rng, 1.8, 9), (20,) * 3 if colour.mean() > 90 else (235,) * 3
    ticks = [
        (x, (0.4 if n % 10 == 0 else 0.3 if n % 5 == 0 else 0.2) * height)
        for n, x in enumerate(np.arange(3, alpha.shape[1], pitch))
    ]
    cv2.polylines(image, [fixed_point([(x, 0), (x, depth)]) for x, depth in ticks], False, tone, 1, cv2.LINE_AA, 4)
    for number, (x, _) in enumerate(ticks[::10]):
        cv2.putText(image, str(number), (int(x) - 3, int(0.8 * height)), 0, height / 90, tone, 1, cv2.LINE_AA)
    if rng.random() < 0.25:
        alpha = np.where(np.abs(image - colour).max(axis=2) > 30, 255, rng.integers(40, 140)).astype(np.uint8)
    return image, alpha


def colour_card(rng: np.random.Generator, side: int) -> Patch:
    rows, columns = pick(rng, [(4, 6), (1, 9), (2, 9), (1, 16), (1, 6), (2, 2)])
    cell = rng.uniform(0.2, 1.0 if rows < 4 else 0.6) * side / max(columns, 5)
    tall, gap = cell * (rng.uniform(0.5, 2) if rows == 1 else 1), pick(rng, [0, 0.05, 0.1])
    image, alpha = _rectangle(
        cell * (columns + 2 * gap), tall * (rows + 2 * gap), pick(rng, [np.full(3, 20), pale_colour(rng)])
    )
    first, last = pick(
        rng, [(np.zeros(3), np.full(3, 255)), (leaf_colour(rng), pale_colour(rng)), (None, None), (None, None)]
    )
    for row, column in np.ndindex(rows, columns):
        colour = random_colour(rng) if first is None else first + (last - first) * column / columns
        top, left = int(tall * (row + 2 * gap)), int(cell * (column + 2 * gap))
        image[top : int(tall * (row + 1)), left : int(cell * (column + 1))] = colour
    return image, alpha


def label(rng: np.random.Generator, side: int) -> Patch:
    image, alpha = _rectangle(
        rng.uniform(0.1, 0.4) * side,
        rng.uniform(0.04, 0.2) * side,
        pick(rng, [pale_colour, pale_colour, random_colour])(rng),
    )
    height, scale, tone = len(alpha), log_uniform(rng, 0.2, 0.8), ink_colour(rng).tolist()
    for y in np.arange(26 * scale, height, 36 * scale):
        cv2.putText(
            image,
            random_text(rng, int(rng.integers(3, 20))),
            (3, int(y)),
            int(rng.integers(8)),
            scale,
            tone,
            1,
            cv2.LINE_AA,
        )
    if rng.random() < 0.3:
        size = min(alpha.shape)
        image[:size, :size] = (
            255 * cv2.resize(rng.integers(0, 2, (17, 17), np.uint8), (size, size), interpolation=0)[..., None]
        )
    return image, alpha


def plain_shape(rng: np.random.Generator, side: int) -> Patch:
    """A disc, rectangle or triangle of one colour, such as a coin, a scale marker or a cut piece of leaf."""
    size = pick(rng, [log_uniform(rng, 0.012, 0.3), rng.uniform(0.2, 0.6)], [3, 1]) * side + 3
    colour = pick(rng, [random_colour(rng), leaf_colour(rng), hsv(0, 0.85, 0.8), np.full(3, 40 * rng.random())])
    kind = pick(rng, ["disc", "square", "oblong", "triangle"], [5, 3, 2, 1])
    image, alpha = _rectangle(size, size * (rng.uniform(0.15, 0.8) if kind == "oblong" else 1), colour)
    if kind in ("disc", "triangle"):
        alpha[:] = 0
        corners = direction(np.linspace(0, 2 * np.pi, 60 if kind == "disc" else 3, endpoint=False)).T
        cv2.fillPoly(alpha, [fixed_point((corners + 1) * (len(alpha) - 1) / 2)], 255, cv2.LINE_AA, 4)
    return apply_gain(image, 1 + 0.2 * rng.random() ** 3 * noise(rng, alpha.shape, log_uniform(rng, 2, 20))), alpha


def pen(rng: np.random.Generator, side: int) -> Patch:
    """A thin bar: a pen, a scale bar or a ruled line."""
    image, alpha = _rectangle(
        rng.uniform(0.1, 0.8) * side, log_uniform(rng, 0.004, 0.035) * side, pick(rng, [ink_colour, random_colour])(rng)
    )
    if rng.random() < 0.6:
        image[:, : int(rng.uniform(0.1, 0.5) * alpha.shape[1])] = pick(rng, [pale_colour, random_colour])(rng)
    alpha[: pick(rng, [0, 2])] = 0
    return image, alpha


def tape(rng: np.random.Generator, side: int) -> Patch:
    colour = pick(rng, [hsv(42, rng.uniform(0.15, 0.5), 0.85), pale_colour(rng), random_colour(rng)], [3, 2, 1])
    image, alpha = _rectangle(log_uniform(rng, 0.06, 0.9) * side, rng.uniform(0.025, 0.08) * side, colour)
    torn = noise(rng, (len(alpha), 2), 4)[:, :1] * 2 + 3
    alpha = (np.arange(alpha.shape[1]) > torn) * rng.integers(110, 256)
    return apply_gain(image, 1 + 0.04 * noise(rng, alpha.shape, 8)), alpha.astype(np.uint8)


def hand(rng: np.random.Generator, side: int) -> Patch:
    """A thumb or some fingers with nails, pointing right, and the hand that they belong to."""
    width, count = rng.uniform(0.035, 0.14) * side, pick(rng, [1, 1, 2, 3, 4])
    skin = hsv(rng.uniform(-8, 30), rng.uniform(0.2, 0.65), rng.uniform(0.25, 0.98))
    image, alpha = _rectangle(7 * width, 7 * width, skin)
    shading, alpha[:] = np.ones(alpha.shape, np.float32), 0
    palm = np.zeros_like(alpha)
    cv2.ellipse(palm, ((0.3 * width, 3.5 * width), (4.5 * width, (count + 1.6) * width), 0), 255, -1, cv2.LINE_AA)
    parts = [palm] if rng.random() < 0.7 else []
    for offset in np.arange(count) - (count - 1) / 2:
        tip = np.array([rng.uniform(4, 6.3), 3.5 + offset * rng.uniform(1, 1.5)])
        line = (
            np.array([[0, 3.5 + 0.85 * offset], np.add(tip, [0, 3.5 + offset]) / 2 + rng.normal(0, 0.15, 2), tip])
            * width
        )
        parts.append(cv2.polylines(0 * alpha, [fixed_point(line)], False, 255, int(width), cv2.LINE_AA, 4))
        if rng.random() < 0.7:
            nail = np.add(skin, [235, 195, 190]) / 2 * rng.uniform(0.8, 1.1)
            cv2.ellipse(image, (tuple(line[-1]), (0.75 * width, 0.6 * width), 0), nail.tolist(), -1, cv2.LINE_AA)
    for part in parts:
        rounded = cv2.blur(part, (int(width / 2) + 1,) * 2) / np.float32(255)
        shading, alpha = np.where(part > alpha, 0.25 + 0.75 * rounded, shading), np.maximum(alpha, part)
    shading += 0.06 * noise(rng, alpha.shape, width / 2) + 0.04 * noise(rng, alpha.shape, width / 3, 0.15)
    return apply_gain(cv2.GaussianBlur(image, (0, 0), 0.03 * width), shading), alpha


def marker(rng: np.random.Generator, side: int) -> Patch:
    """A printed square code, such as an ArUco marker or an AprilTag."""
    size, cells = log_uniform(rng, 0.02, 0.13) * side + 4, int(rng.integers(4, 8))
    image, alpha = _rectangle(size, size, np.full(3, rng.uniform(10, 90)))
    ink = np.pad(rng.integers(0, 2, (cells, cells), np.uint8) * np.uint8(255), 1, constant_values=255)
    ink = cv2.resize(ink.repeat(8, axis=0).repeat(8, axis=1), alpha.shape[::-1], interpolation=cv2.INTER_AREA)
    return blend(image, pale_colour(rng), 1 - ink / np.float32(255)), alpha


def logo(rng: np.random.Generator, side: int) -> Patch:
    """A printed emblem or a rubber stamp: rings, patches and letters in a few flat colours."""
    size = int(log_uniform(rng, 0.04, 0.18) * side) + 4
    image, alpha = _rectangle(size, size, random_colour(rng))
    middle, alpha[:] = np.full(2, size / 2), 0
    is_stamp = rng.random() < 0.3
    cv2.circle(alpha, (size // 2,) * 2, size // 2 - 1, 255, 1 + size // 30 if is_stamp else -1, cv2.LINE_AA)
    for radius in np.sort(rng.uniform(0.05, 0.42, 0 if is_stamp else rng.integers(1, 6)))[::-1] * size:
        patch = blob(rng, middle + rng.normal(0, 0.05 * size, 2), radius, 0.25 * rng.random())
        cv2.fillPoly(image, [fixed_point(patch)], random_colour(rng).tolist(), cv2.LINE_AA, 4)
    letters = cv2.putText(0 * alpha, random_text(rng, 4), (size // 8, int(0.6 * size)), 0, size / 90, 255, 1, 16)
    return image if is_stamp else blend(image, pale_colour(rng), letters / np.float32(255)), np.maximum(alpha, letters)


def clip(rng: np.random.Generator, side: int) -> Patch:
    """The wire clip of a clipboard."""
    length = rng.uniform(0.15, 0.4) * side
    image, alpha = _rectangle(length, rng.uniform(0.15, 0.35) * length, np.full(3, rng.uniform(30, 190)))
    wire = int(0.03 * length) + 1
    alpha[wire : -wire * pick(rng, [1, 3]), wire:-wire] = 0
    return apply_gain(image, np.exp(0.5 * noise(rng, alpha.shape, wire, 5))), alpha


def dish(rng: np.random.Generator, side: int) -> Patch:
    """The translucent rim of a Petri dish."""
    radius = rng.uniform(0.1, 0.3) * side
    image, alpha = _rectangle(2 * radius + 8, 2 * radius + 8, np.full(3, pick(rng, [70, 240])))
    alpha[:] = 0
    for ring in (1, rng.uniform(0.88, 0.97)):
        cv2.circle(
            alpha, (int(radius) + 4,) * 2, int(radius * ring), int(rng.integers(30, 110)), int(rng.integers(1, 4)), 16
        )
    return image, alpha


def seen_askew(patch: Patch, degrees: float, rng: np.random.Generator) -> Patch:
    """Turned anticlockwise, and in mild perspective or stretched, as an image is to fit the network's input."""
    colour, alpha = patch
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * alpha.shape[::-1]
    moved = corners * [1, rng.uniform(0.92, 1.08)] + rng.normal(0, 0.07 * (rng.random() < 0.25), (4, 2)) * corners[2]
    moved = project(moved, cv2.getRotationMatrix2D((0, 0), degrees, 1))
    moved += 1 - moved.min(axis=0)
    homography = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    size = tuple((moved.max(axis=0) + 2).astype(int))
    return cv2.warpPerspective(colour, homography, size, borderMode=1), cv2.warpPerspective(alpha, homography, size)


KIND_WEIGHTS = {
    writing: 9,
    ruler: 3,
    colour_card: 2.5,
    label: 2.5,
    plain_shape: 5,
    pen: 1.5,
    tape: 2,
    hand: 1.5,
    marker: 1.5,
    logo: 1.5,
    clip: 0.6,
    dish: 0.7,
}
