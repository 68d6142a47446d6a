"""Write the drawn leaves that the manual's examples of a study and of training use.

python -m scripts.draw_samples FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafkey.arrays import Floats, Pixels
from leafkey.drawn.painting import PAPER, lay_out, paint
from leafkey.drawn.shapes import LeafForm

SHEET_PX = (1782, 1260)
"""The width and height of an A4 sheet at 60 pixels per cm."""
SPECIES = {
    "Acer campestre": LeafForm(palmate_lobes=5, lobe_depth=0.35, petiole=0.5),
    "Carpinus betulus": LeafForm(width=0.5, base_angle=150, teeth=14, tooth_form="doubly_serrate", petiole=0.15),
    "Fagus sylvatica": LeafForm(width=0.62, widest_at=0.48, base_angle=120, apex_angle=85, petiole=0.12),
}
# The file, its light, its tree, the leaves' dry mass in g, their length in pixels and the radius of a bite in pixels.
_STUDY = (
    ("IMG_0412.jpg", "sun", 1, 0.72, 440, 40),
    ("IMG_0413.jpg", "sun", 2, 0.83, 460, 50),
    ("IMG_0420.jpg", "shade", 3, 0.54, 520, 85),
    ("IMG_0421.jpg", "shade", 4, 0.61, 540, 75),
)


def leaf_picture(form: LeafForm, length_px: float, degrees: float, bite_px: float = 0) -> Pixels:
    """One leaf on paper. With `bite_px`, it has a round bite of that radius in its margin, and a smaller hole."""
    leaf, shape = lay_out(form, length_px, degrees)
    blade, turns = leaf.blades[0], np.linspace(0, 2 * np.pi, 60)
    circle = bite_px * np.column_stack([np.cos(turns), np.sin(turns)])
    bite, hole = blade[len(blade) // 4], 0.7 * blade.mean(axis=0) + 0.3 * blade[3 * len(blade) // 4]
    return paint([leaf], shape, shadow=0.1, eaten=[bite + circle, hole + 0.3 * circle] if bite_px else [])


def sheet_with(leaves: list[tuple[Pixels, tuple[int, int]]], label: str) -> Floats:
    """A labelled sheet of paper, with each picture of a leaf centred on its (x, y)."""
    sheet = np.full((*SHEET_PX[::-1], 3), PAPER, np.float32)
    for picture, centre in leaves:
        # The top row shows only the picture's own paper, so dividing by it leaves the leaf and its shadow.
        tint = (picture / picture[:1]).astype(np.float32)
        shift = np.column_stack([np.eye(2), np.subtract(centre, np.array(picture.shape[1::-1]) // 2)])
        sheet *= cv2.warpAffine(tint, shift, SHEET_PX, borderValue=(1, 1, 1))
    ink = np.zeros(sheet.shape[:2], np.uint8)
    cv2.putText(ink, label, (90, SHEET_PX[1] - 80), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 2, (255,), 3, cv2.LINE_AA)
    return np.asarray(sheet * (1 - ink[..., None] / 300))


def photo_of(sheet: Floats) -> Pixels:
    """The sheet on a dark table, as a slightly tilted camera sees it."""
    width, height = SHEET_PX
    size, focal_px, tilt = (2000, 1440), 2400, np.radians(12)
    camera = np.array([[focal_px, 0, size[0] / 2], [0, focal_px, size[1] / 2], [0, 0, 1]])
    pose = np.array([[1, 0, 0], [0, np.cos(tilt), -25], [0, -np.sin(tilt), 2450]])
    centring = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    photo = cv2.warpPerspective(sheet, camera @ pose @ centring, size, borderValue=(84, 72, 64))
    return np.asarray(photo.clip(0, 255), np.uint8)


def study_photo(tree: int) -> Pixels:
    """Three leaves of one tree, of which the second is bitten."""
    *_, length_px, bite_px = _STUDY[tree - 1]
    form = LeafForm(width=0.6, teeth=16, tooth_height=0.022)
    leaves = [
        (leaf_picture(form, length_px * size, degrees, bite), (x, 580))
        for size, degrees, bite, x in ((1, -14, 0, 370), (1.15, 5, bite_px, 890), (0.92, 18, 0, 1410))
    ]
    return photo_of(sheet_with(leaves, f"Tree {tree}"))


def training_leaves(species: str, count: int, seed: int = 0) -> list[Pixels]:
    rng, form = np.random.default_rng([seed, list(SPECIES).index(species)]), SPECIES[species]
    return [
        leaf_picture(
            replace(
                form,
                width=form.width * rng.uniform(0.85, 1.15),
                lobe_depth=form.lobe_depth * rng.uniform(0.85, 1.15),
                bend=rng.normal(0, 0.015),
            ),
            rng.uniform(380, 440),
            rng.uniform(-50, 50),
        )
        for _ in range(count)
    ]


def write_samples(folder: Path) -> None:
    pictures = {f"photos/{file}": study_photo(tree) for file, _, tree, *_ in _STUDY}
    for species in SPECIES:
        leaves = enumerate(training_leaves(species, 6), 1)
        pictures |= {f"my-leaves/{species}/{number}.jpg": leaf for number, leaf in leaves}
    pictures["new-leaf.jpg"] = training_leaves("Carpinus betulus", 1, seed=1)[0]
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / name, quality=92)
    rows = ["file,light,tree,dry_mass_g", *(",".join(map(str, row[:4])) for row in _STUDY)]
    (folder / "trees.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_samples(Path(sys.argv[1]))
