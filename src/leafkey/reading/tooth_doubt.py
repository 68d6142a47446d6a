"""Judge whether a sharper image would give another tooth count.

Teeth that are lost leave traces: those that remain are low and uneven, with shallow notches between them. A logistic
regression on these, fitted by `scripts/fit_tooth_doubt.py`, decides.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from leafkey.arrays import Floats
from leafkey.reading.leaf import Leaf
from leafkey.reading.sides import Side
from leafkey.reading.teeth import MANY_TEETH, Tooth

WEIGHTS_FILE = Path(__file__).parent.parent / "networks/tooth_doubt.json"
_SHALLOW_NOTCH_PX = 1.5


def is_count_doubtful(leaf: Leaf, sides: tuple[Side, Side], teeth: list[Tooth], candidates: list[Tooth]) -> bool:
    """`teeth` were counted, out of the tooth-shaped `candidates`."""
    if not teeth:
        # A margin that looks smooth, yet has this many bumps, may have teeth that are nearly blurred away.
        return len(candidates) >= MANY_TEETH
    return bool(doubt_features(leaf, sides, teeth) @ _weights() > 0)


def doubt_features(leaf: Leaf, sides: tuple[Side, Side], teeth: list[Tooth]) -> Floats:
    heights = np.sort(np.log([tooth.height / leaf.pixel + 0.1 for tooth in teeth]))
    depths = np.concatenate([side.notch_depths for side in sides]) * leaf.axis_length / leaf.pixel
    return np.array(
        [
            heights[len(teeth) // 4],
            heights.std(),
            (depths < _SHALLOW_NOTCH_PX).sum() / (len(depths) + 1),
            len(teeth) / (len(depths) + 1),
            np.mean([not tooth.is_primary for tooth in teeth]),
            np.log(len(teeth)),
            np.log(leaf.size / leaf.pixel),
            1,
        ]
    )


@cache
def _weights() -> Floats:
    return np.array(json.loads(WEIGHTS_FILE.read_text()))
