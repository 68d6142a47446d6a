"""Calibrate a network's probability by Platt scaling, and decide whether the result should be flagged."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from leafkey.arrays import Floats, sigmoid
from leafkey.terms import Flag

CONFIDENCE_FILE = Path(__file__).parent.parent / "networks/confidence.json"


@dataclass(frozen=True)
class Confidence:
    """Platt scaling, fitted by `scripts/networks/calibrate.py` on real leaves that the networks were not trained on."""

    slope: float
    offset: float
    least: float = 0.0
    """A result whose calibrated probability is below this is flagged."""

    def chance(self, probability: Floats | float) -> Floats:
        return sigmoid(self.slope * log_odds(probability) + self.offset)


def log_odds(probability: Floats | float) -> Floats:
    clipped = np.clip(probability, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)))


def is_doubtful(flag: Flag, probability: Floats | float) -> bool:
    confidence = _fitted()[flag]
    return bool(confidence.chance(probability) < confidence.least)


@cache
def _fitted() -> dict[str, Confidence]:
    return {flag: Confidence(**fitted) for flag, fitted in json.loads(CONFIDENCE_FILE.read_text()).items()}
