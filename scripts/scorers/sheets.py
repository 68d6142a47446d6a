"""Composed sheets: real and drawn leaves of any colour and size, among the things that people lay beside them."""

import io
import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leafkey.drawn.painting import lay_out, paint
from leafkey.drawn.shapes import LeafForm
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import smooth
from leafkey.geometry.raster import cover, rotate, shrink

PAPERS = [(250, 250, 250), (235, 234, 226), (255, 255, 255), (190, 190, 195), (150, 160, 185), (128, 128, 128)]
CARDS = [(0, 0, 0), (15, 15, 18), (240, 110, 160), (70, 130, 210), (200, 180, 140)]
LEAF_COLOURS = [
    (62, 112, 48), (40, 60, 30), (110, 200, 90), (215, 190, 50), (150, 40, 35), (130, 85, 45), (200, 110, 40),
    (160, 168, 155), (195, 203, 192), (210, 192, 155), (40, 35, 30), (70, 35, 70), (90, 30, 110), (100, 135, 135),
    (0, 0, 0), (255, 255, 255),
]  # fmt: skip
INKS = [(15, 15, 15), (15, 15, 15), (80, 80, 85), (30, 50, 150), (30, 160, 230), (190, 30, 40), (20, 110, 60)]


def pick(rng, options):
    return options[rng.integers(len(options))]


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sprite(colours, inside):
    """RGBA, cropped."""
    left, top, width, height = cv2.boundingRect((inside > 0.05).view(np.uint8))
    whole = np.dstack([np.broadcast_to(colours, (*inside.shape, 3)), 255 * inside]).clip(0, 255).astype(np.uint8)
    return whole[top : top + height + 1, left : left + width + 1]


def drawn_leaf(rng):
    kind = rng.random()
    if kind < 0.15:
        oval = cv2.ellipse(np.zeros((300, 300), np.float32), ((150, 150), (280, rng.uniform(50, 230)), 0), 1, -1)
        return sprite(np.array(LEAF_COLOURS[0]), oval)
    form = LeafForm(width=rng.uniform(0.02, 0.12), petiole=0) if kind < 0.25 else random_form(rng)
    leaf, shape = lay_out(form, 260, 0)
    parts = [*leaf.blades, *(leaf.stalks if form.leaflets > 1 or rng.random() < 0.6 else ())]
    return sprite(paint([leaf], shape, background=LEAF_COLOURS[0]), cover(parts, shape))


def recoloured(leaf, colour):
    light = leaf[..., :3].mean(axis=2) + 20
    return sprite(np.array(colour) * (light / np.median(light[leaf[..., 3] > 0]))[..., None] ** 0.6, leaf[..., 3] / 255)


def damaged(leaf, rng):
    leaf = leaf.copy()
    height, width = leaf.shape[:2]
    if rng.random() < 0.35:
        return leaf[: int(height * rng.uniform(0.5, 0.8)) + 1]
    alpha = leaf[..., 3].copy()
    for _ in range(rng.integers(1, 25)):
        centre = rng.integers(width), rng.integers(height)
        cv2.circle(alpha, centre, int(log_uniform(rng, 0.02, 0.16) * min(height, width)), 0, -1)
    leaf[..., 3] = alpha
    return leaf


def writing(rng):
    """A word or a few lines, printed or in a wavering hand."""
    letters = list(string.ascii_letters + 3 * string.digits + "  -./#")
    lines = ["".join(rng.choice(letters, rng.integers(1, 12))) + "a" for _ in range(rng.choice([1, 1, 2, 4]))]
    ink = np.zeros((70 * len(lines) + 30, 620), np.uint8)
    if rng.random() < 0.5:
        page = Image.fromarray(ink)
        font = ImageFont.load_default(54)
        ImageDraw.Draw(page).text((10, 5), "\n".join(lines), 255, font, stroke_width=int(rng.integers(4)))
        ink = np.array(page)
    else:
        for number, line in enumerate(lines):
            cv2.putText(ink, line, (10, 65 + 70 * number), int(rng.integers(8)), 1.9, 255, int(rng.integers(1, 7)))
    drift = cv2.resize(rng.normal(0, rng.uniform(0, 6), (len(ink) // 22, 28, 2)), ink.shape[::-1])
    grid = np.dstack(np.meshgrid(np.arange(620), np.arange(len(ink))))
    ink = cv2.remap(ink, (grid + drift).astype(np.float32), None, cv2.INTER_LINEAR)
    return sprite(np.array(pick(rng, INKS)), ink / 255)


def card(rng):
    """A label, a strip of tape, a ruler or a colour chart."""
    kind = pick(rng, ["blank", "label", "label", "ruler", "chart", "wedge"])
    width, height = 480, int(480 / (rng.uniform(5, 14) if kind == "ruler" else log_uniform(rng, 1, 6)))
    colour = pick(rng, [(250, 250, 245), (230, 215, 150), (190, 160, 110), (25, 25, 25), rng.integers(0, 256, 3)])
    face = np.full((height, width, 3), colour, np.float32)
    if kind == "label":
        words = cv2.resize(writing(rng), (width - 60, height - 30), interpolation=cv2.INTER_AREA)
        face[15:-15, 30:-30] += (words[..., :3] - face[15:-15, 30:-30]) * (words[..., 3:] / 255)
    elif kind == "ruler":
        for number, x in enumerate(range(4, width - 4, rng.integers(3, 9))):
            face[: height // (2 if number % 5 == 0 else 4), x : x + 2] = 255 if sum(colour) < 200 else 20
    elif kind == "chart":
        for x in range(8, width - 70, 78):
            for y in range(8, height - 70, 78):
                face[y : y + 66, x : x + 66] = rng.integers(0, 256, 3)
    elif kind == "wedge":
        face[:] = (np.linspace(0, 255, width) // 14 * 14)[:, None]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) + rng.normal(
        0, rng.uniform(0, 0.06 * height), (4, 2)
    )
    return sprite(face, cover([corners], (height, width), fineness=1))


def disc(rng):
    """A coin, a sticker, a printed dot, a ring or a punched piece."""
    inside = cv2.ellipse(np.zeros((204, 204), np.float32), ((102, 102), (200, rng.uniform(188, 200)), 0), 1, -1)
    if rng.random() < 0.2:
        cv2.circle(inside, (102, 102), int(rng.uniform(50, 92)), 0, -1)
    face = np.full((204, 204, 3), pick(rng, [*INKS, (170, 130, 60), (62, 112, 48), rng.integers(0, 256, 3)]), np.uint8)
    if rng.random() < 0.3:
        cv2.putText(face, str(rng.integers(100)), (45, 130), 0, 3, (face[0, 0] * 0.6).tolist(), 6)
    return sprite(face, inside)


def smudge(rng):
    """A shadow, a stain or a streak of glare."""
    blot = cv2.resize(speck(rng)[..., 3], (120, int(log_uniform(rng, 8, 120)))) / np.float32(255)
    soft = cv2.GaussianBlur(np.pad(blot, 30), (0, 0), rng.uniform(2, 9))
    tone = pick(rng, [(30, 30, 35), (30, 30, 35), (90, 60, 30), (255, 255, 255), (255, 245, 200)])
    return sprite(np.array(tone), soft / max(soft.max(), 1e-6) * rng.uniform(0.15, 0.7))


def speck(rng):
    """Soil, a crumb or a hair."""
    outline = smooth(rng.normal(0, 1, (60, 2)), rng.uniform(2, 8))
    outline = (outline - outline.min(axis=0)) / np.ptp(outline, axis=0).max() * 70 + 4
    inside = cover([outline], (80, 80), fineness=1)
    if rng.random() < 0.3:
        inside = cv2.polylines(inside * 0, [outline[:25].astype(np.int32)], False, 1, 3)
    return sprite(np.array(pick(rng, [(70, 60, 30), (40, 40, 40), (120, 110, 90), (150, 150, 150)])), inside)


class Sheet:
    def __init__(self, shape, paper):
        self.pixels = np.full((*shape, 3), paper, np.float32)
        self.taken, self.leaves = np.zeros(shape, bool), np.zeros(shape, bool)

    def lay(self, thing, length, degrees, rng, is_leaf=False, shadow=0.0, overhang=0.0):
        """Put a sprite on a free spot, if one is found."""
        thing = (
            shrink(thing, round(length))
            if length < max(thing.shape)
            else cv2.resize(thing, None, None, *[length / max(thing.shape)] * 2)
        )
        alpha = thing[..., 3:] / np.float32(255)
        thing = np.pad(rotate(np.dstack([thing[..., :3] * alpha, alpha]), degrees), ((8, 8), (8, 8), (0, 0)))
        size, room = np.array(thing.shape[:2]), np.array(self.taken.shape)
        for _ in range(12):
            corner = (-overhang * size + rng.random(2) * (room - size * (1 - 2 * overhang))).astype(int)
            low, high = np.maximum(corner, 0), np.minimum(corner + size, room)
            box = np.s_[low[0] : high[0], low[1] : high[1]]
            part = thing[low[0] - corner[0] : high[0] - corner[0], low[1] - corner[1] : high[1] - corner[1]]
            inside = part[..., 3] > 0.2
            if inside.any() and not (self.taken[box] & inside).any():
                cast = cv2.GaussianBlur(np.roll(part[..., 3], (3, 2), (0, 1)), (0, 0), 2.5)
                self.pixels[box] = (
                    self.pixels[box] * ((1 - shadow * cast) * (1 - part[..., 3]))[..., None] + part[..., :3]
                )
                self.taken[box] |= cv2.dilate(inside.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool)
                self.leaves[box][inside] = is_leaf
                return

    def photographed(self, rng):
        shape = self.taken.shape
        light = (
            1
            - cv2.resize(rng.random((3, 3), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
            * 0.3
            * rng.random() ** 2
        )
        blurred = cv2.GaussianBlur(self.pixels * light[..., None], (0, 0), rng.uniform(0.2, 1.1))
        return compressed(
            blurred + rng.standard_normal((*shape, 1), np.float32) * rng.uniform(0, 3), rng.integers(65, 98)
        )


def compressed(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=int(quality))
    return np.asarray(Image.open(file))


def compose(cutouts, rng):
    """A picture, and where its leaves are."""
    shape = pick(rng, [(640, 452), (640, 480), (480, 640), (640, 640), (320, 640)])
    paper = np.array(pick(rng, PAPERS if rng.random() < 0.75 else CARDS))
    sheet, shadow = Sheet(shape, paper), rng.choice([0, 0, 0.15, 0.4])
    count = rng.choice([0, 0, 1, 1, 2, 5, 10, 25, 60])
    usual, mixed = log_uniform(rng, 45, 620) / max(count, 1) ** 0.3, rng.random() < 0.5
    visible = [colour for colour in LEAF_COLOURS if np.abs(paper - colour).max() > 40]
    leaf = tint = None
    for number in range(count):
        if mixed or not number:
            leaf = pick(rng, cutouts) if rng.random() < 0.7 else drawn_leaf(rng)
            tint = (
                pick(rng, visible) * rng.normal(1, 0.05, 3)
                if rng.random() < 0.5 or not np.ptp(leaf[leaf[..., 3] > 250, :3])
                else None
            )
        shown = damaged(leaf, rng) if rng.random() < 0.15 else leaf
        length = max(
            9, usual * (log_uniform(rng, 0.05, 1) if mixed and number and rng.random() < 0.5 else rng.uniform(0.7, 1))
        )
        sheet.lay(
            shown if tint is None or not shown[..., 3].any() else recoloured(shown, tint),
            length,
            rng.uniform(0, 360),
            rng,
            True,
            shadow,
            0.3 * (rng.random() < 0.1),
        )
    for _ in range(rng.integers(0 if count else 1, 5)):
        make, low, high = pick(
            rng,
            [
                (writing, 40, 560),
                (writing, 40, 400),
                (card, 30, 520),
                (card, 30, 520),
                (disc, 6, 300),
                (smudge, 20, 300),
            ],
        )
        degrees = rng.uniform(0, 360) if rng.random() < 0.3 else rng.normal(90 * rng.integers(4), 2) * rng.integers(2)
        sheet.lay(
            make(rng),
            log_uniform(rng, low, high),
            degrees,
            rng,
            shadow=shadow * (make in (card, disc)),
            overhang=0.3 * (rng.random() < 0.3),
        )
    for _ in range(rng.choice([0, 2, 10])):
        sheet.lay(speck(rng), log_uniform(rng, 3, 12), 0, rng)
    return sheet.photographed(rng), sheet.leaves
