"""Drawn leaves that several test files use."""

from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

import leafkey
from leafkey.drawn.painting import lay_out, paint
from leafkey.drawn.shapes import LeafForm, construct

ENTIRE = LeafForm()
SERRATE = LeafForm(teeth=16)
PALMATE = LeafForm(palmate_lobes=5, petiole=0.4)
OAK = LeafForm(width=0.62, widest_at=0.6, base_angle=80, apex_angle=150, pinnate_lobes=4, petiole=0.08)
SPECIES = {"Alpha serrata": SERRATE, "Alpha integra": ENTIRE, "Beta palmata": PALMATE, "Gamma lobata": OAK}


def drawn(form=SERRATE, length=500, degrees=20, **painting):
    """The picture, and the truth."""
    leaf, shape = lay_out(form, length, degrees)
    return paint([leaf], shape, **painting), leaf


def only_leaf(picture, **settings):
    (leaf,) = leafkey.measure(picture, **settings)
    return leaf


def upright_at(x, y, length=260, form=ENTIRE):
    return construct(form).placed(np.array([x, y], float), np.array([x, y - length], float))


def circle(x, y, radius):
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def exif(**tags):
    numbers = {"orientation": 274, "make": 271, "model": 272, "software": 305}
    details = {"exposure": 33434, "width": 40962, "height": 40963}
    block = Image.Exif()
    for name, value in tags.items():
        if name == "position":
            sides = {1: "NS"[value[0] < 0], 3: "EW"[value[1] < 0]}
            block.get_ifd(0x8825).update(sides | {2: (abs(value[0]), 0.0, 0.0), 4: (abs(value[1]), 0.0, 0.0)})
        elif name in details:
            block.get_ifd(0x8769)[details[name]] = value
        else:
            block[numbers[name]] = value
    return block


def field_label():
    picture = np.full((600, 800, 3), (120, 125, 135), np.uint8)
    picture[150:450, 130:670] = (245, 240, 215)
    for number, line in enumerate(["Plot 7, tree 12", "51.507 N 0.128 W", "3 May"]):
        cv2.putText(picture, line, (160, 230 + 85 * number), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (25, 25, 60), 4)
    return picture


def write_species_folders(root, each=6):
    rng = np.random.default_rng(0)
    for name, form in SPECIES.items():
        (root / name).mkdir(parents=True)
        for number in range(each):
            varied = replace(
                form,
                width=form.width * rng.uniform(0.93, 1.07),
                lobe_depth=form.lobe_depth * rng.uniform(0.93, 1.07),
                bend=rng.normal(0, 0.008),
            )
            Image.fromarray(drawn(varied, rng.uniform(360, 420), rng.uniform(0, 360))[0]).save(
                root / name / f"{number}.png"
            )
    return root
