"""Drawn leaves that several test files use."""

from dataclasses import replace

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
