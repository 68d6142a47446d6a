"""Turn scores into probabilities and verdicts that hold on leaves the classifier has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, softmax
from leafkey.species.table import genera_of

Verdict = Literal["species", "genus", "unknown"]
# Verdicts should be right 85% of the time. Species verdicts are few, so their threshold needs a margin for chance.
SPECIES_PRECISION, GENUS_PRECISION = 0.88, 0.85
MAX_STRANGER_NAMED = 0.15
_BAG = 3
_GENUS_SHARPNESSES = (0.0, 0.1, 0.2, 0.3, 0.4)


@dataclass(frozen=True)
class HeldOut:
    """Scores for leaves that were not trained on. A class that their fold lacked scores minus infinity."""

    scores: Floats
    truth: Indices
    cell: Indices
    """Leaves of one species from one source share a cell."""
    weights: Floats
    basis: str


@dataclass(frozen=True)
class Calibration:
    temperature: float
    usual_score: float
    """The median best score of a held-out leaf."""
    species_above: float
    genus_above: float
    species_score: float
    """A leaf that scores less than this on every species is too unlike them to be given one's name."""
    familiar_score: float
    """And below this, too unlike them to be given a genus."""
    pooling: float
    """Averaged scores of n leaves from one tree are multiplied by n to this power."""
    basis: str
    genus_sharpness: float = 0.0
    """At 0, a genus has the sum of its species' probabilities; above, one good match outweighs many poor ones."""

    def probabilities(self, scores: Floats, leaves: int = 1) -> Floats:
        sharpness = min(leaves, 2 * _BAG) ** self.pooling / self.temperature
        return np.asarray(softmax(_relative(scores, self.usual_score) * sharpness))

    def verdict(
        self, probabilities: Floats, best_score: float, species: Sequence[str]
    ) -> tuple[Verdict, str | None, float]:
        """The verdict, the name it stands behind, and that name's probability."""
        best = int(probabilities.argmax())
        if probabilities[best] >= self.species_above and best_score >= self.species_score:
            return "species", species[best], float(probabilities[best])
        genera, members = _genera(species)
        # Species that a checklist rules out do not make their genus a large one.
        by_genus = _by_genus(probabilities, members * (probabilities > 0)[:, None], self.genus_sharpness)
        # Where a genus is one species, naming it claims as much as naming that species.
        enough = self.familiar_score if members[:, by_genus.argmax()].sum() > 1 else self.species_score
        if by_genus.max() >= self.genus_above and best_score >= enough:
            return "genus", str(genera[by_genus.argmax()]), float(by_genus.max())
        return "unknown", None, float(probabilities[best])


def _relative(scores: Floats, usual: float) -> Floats:
    """Scores are minus distances. Far from every species, the same lead over the next one means less."""
    best = scores.max(axis=-1, keepdims=True)
    return np.asarray(scores * (1.2 * usual - 1e-6) / (best + 0.2 * usual - 1e-6))


def _genera(species: Sequence[str]) -> tuple[Indices, Floats]:
    genera, index = genera_of(species)
    return genera, np.eye(len(genera))[index]


def _by_genus(probabilities: Floats, members: Floats, sharpness: float) -> Floats:
    odds = probabilities ** (1 + sharpness) @ members / members.sum(axis=0).clip(1) ** sharpness
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def calibrate(held_out: HeldOut, species: Sequence[str]) -> Calibration:
    scores, truth = held_out.scores, held_out.truth
    weights = held_out.weights / held_out.weights.sum()
    usual = float(np.median(scores.max(axis=1)))
    temperature = _temperature(_relative(scores, usual), truth, weights)
    probabilities = softmax(_relative(scores, usual) / temperature)
    members = _genera(species)[1]
    true_genus = members.argmax(axis=1)[truth]
    best_score = scores.max(axis=1)

    species_above = _threshold(probabilities.max(axis=1), scores.argmax(axis=1) == truth, weights, SPECIES_PRECISION)
    low, middle = np.percentile(best_score, [1, 50])
    familiar_score = float(low - 0.25 * (middle - low))
    # What a leaf would score if its whole genus were missing from the model.
    strangers = np.where(members.T[true_genus] > 0, -np.inf, scores)
    strangers = strangers[np.isfinite(strangers).any(axis=1)]
    confident = softmax(_relative(strangers, usual) / temperature).max(axis=1) >= species_above
    named = np.sort(strangers.max(axis=1)[confident])[::-1]
    allowed = int(MAX_STRANGER_NAMED * len(strangers))
    cap = max(familiar_score, float(np.percentile(best_score, 15)))
    species_score = float(np.clip(named[allowed], familiar_score, cap)) if len(named) > allowed else familiar_score

    rest = (probabilities.max(axis=1) < species_above) | (best_score < species_score)
    sharpness = _genus_sharpness(probabilities, members, true_genus, weights)
    by_genus = _by_genus(probabilities[rest], members, sharpness)
    right = by_genus.argmax(axis=1) == true_genus[rest]
    genus_above = _threshold(by_genus.max(axis=1), right, weights[rest], GENUS_PRECISION)
    pooling = _pooling(held_out, temperature, usual)
    return Calibration(
        temperature,
        usual,
        species_above,
        genus_above,
        species_score,
        familiar_score,
        pooling,
        held_out.basis,
        sharpness,
    )


def _temperature(scores: Floats, truth: Indices, weights: Floats) -> float:
    """The temperature at which the first candidate's probability best predicts that it is right."""
    right = scores.argmax(axis=1) == truth
    gaps = scores.max(axis=1, keepdims=True) - scores
    unit = max(float(np.median(gaps[np.isfinite(gaps) & (gaps > 0)])), 1e-6) if (gaps > 0).any() else 1.0

    def loss(log_temperature: float) -> float:
        return _log_loss(softmax(-gaps / (unit * np.exp(log_temperature))).max(axis=1), right, weights)

    best = scipy.optimize.minimize_scalar(loss, bounds=(-7, 2), method="bounded", options={"xatol": 0.01})
    return float(unit * np.exp(best.x))


def _genus_sharpness(probabilities: Floats, members: Floats, true_genus: Indices, weights: Floats) -> float:
    def loss(sharpness: float) -> float:
        by_genus = _by_genus(probabilities, members, sharpness)
        return _log_loss(by_genus.max(axis=1), by_genus.argmax(axis=1) == true_genus, weights)

    return min(_GENUS_SHARPNESSES, key=loss)


def _log_loss(confidence: Floats, right: Floats, weights: Floats) -> float:
    # One imagined mistake keeps a small, flawless sample from promising certainty.
    target, confidence = np.where(right, 1 - 1 / (len(right) + 2), 0), confidence.clip(1e-9, 1 - 1e-9)
    return float(-weights @ (target * np.log(confidence) + (1 - target) * np.log1p(-confidence)))


def _threshold(confidence: Floats, right: Floats, weights: Floats, target: float) -> float:
    """The lowest confidence above which answers are right often enough; never under one half."""
    if len(confidence) < 30:
        return target
    order = np.argsort(-confidence)
    precision = np.cumsum((right * weights)[order]) / np.cumsum(weights[order])
    good = np.flatnonzero(precision >= target)
    return max(float(confidence[order[good[-1]]]), 0.5) if len(good) else 0.99


def _pooling(held_out: HeldOut, temperature: float, usual: float) -> float:
    rng = np.random.default_rng(0)
    cells = [np.flatnonzero(held_out.cell == cell) for cell in np.unique(held_out.cell)]
    bags = np.array([rng.choice(cell, _BAG, replace=False) for cell in cells if len(cell) >= _BAG for _ in range(4)])
    if len(bags) < 30:
        return 0.0
    pooled = _temperature(
        _relative(held_out.scores[bags].mean(axis=1), usual),
        held_out.truth[bags[:, 0]],
        np.full(len(bags), 1 / len(bags)),
    )
    return float(np.clip(np.log(temperature / pooled) / np.log(_BAG), 0, 1))


def calibration_error(confidence: Floats, right: Floats, bins: int = 10) -> float:
    """Expected calibration error of the first candidate, over bins of equal width."""
    index = (confidence * bins).astype(int).clip(max=bins - 1)
    return float(np.abs(np.bincount(index, confidence - right)).sum() / len(confidence))
