"""Temperature scaling and verdict thresholds, fitted on held-out leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Mask, softmax
from leafkey.species.table import genera_of
from leafkey.terms import Verdict

# The target precision of verdicts. It has a margin, so that they are still 90% right on a new source.
PRECISION = 0.92
# For a name with no training image, the allowed probability of error is multiplied by this.
UNSEEN_ERROR_FACTOR = 0.25
# The target for the greatest share of leaves from genera outside the model that get a species verdict.
_MAX_UNKNOWN_GENUS_NAMED = 0.15
# The pooling exponent is fitted on random bags of this many leaves.
_POOLING_BAG_SIZE = 3
# More leaves than this make an answer no surer.
MOST_POOLED = 2 * _POOLING_BAG_SIZE
_GENUS_SHARPNESSES = (0.0, 0.1, 0.2, 0.3, 0.4)


@dataclass(frozen=True)
class HeldOut:
    """Scores of held-out leaves. A class that was absent from a fold's training data scores minus infinity."""

    scores: Floats
    truth: Indices
    cell: Indices
    """Leaves of one species from one source share a cell."""
    weights: Floats
    basis: str


@dataclass(frozen=True)
class Unlisted:
    """Scores of plants that are none of the species. A verdict of their genus is right, and any other is wrong."""

    scores: Floats
    genus: Indices
    """The index among the species' genera, or -1."""
    share: float
    """Of all the photos that users are expected to bring."""


@dataclass(frozen=True)
class Calibration:
    temperature: float
    usual_score: float
    """The median best score of a held-out leaf."""
    species_above: float
    genus_above: float
    species_score: float
    """The least best score for a species verdict. Below it, the leaf is too unlike every known species."""
    familiar_score: float
    """The least best score for a genus verdict."""
    pooling: float
    """The mean logits of n leaves from one tree are multiplied by n to this power."""
    basis: str
    genus_sharpness: float = 0.0
    """At 0, a genus has the sum of its species' probabilities; above, one good match outweighs many poor ones."""

    def logits(self, scores: Floats) -> Floats:
        """Temperature-scaled scores (logits). They are comparable between calibrations, and so can be averaged."""
        return _relative(scores, self.usual_score) / self.temperature

    def probabilities(self, logits: Floats, prior: Floats | None = None, leaves: int = 1) -> Floats:
        """The posterior over species, from the mean logits of `leaves` leaves of one tree."""
        return softmax(logits * min(leaves, MOST_POOLED) ** self.pooling + (0 if prior is None else np.log(prior)))

    def verdict(
        self, probabilities: Floats, best_score: float, species: Sequence[str], unseen: Mask | None = None
    ) -> tuple[Verdict, str | None, float]:
        """The verdict, the species or genus that it names, and that name's probability."""

        def needed(usual: float, labels: Indices | int) -> float:
            return 1 - UNSEEN_ERROR_FACTOR * (1 - usual) if unseen is not None and unseen[labels].all() else usual

        best = int(probabilities.argmax())
        if probabilities[best] >= needed(self.species_above, best) and best_score >= self.species_score:
            return Verdict.SPECIES, species[best], float(probabilities[best])
        genera, members = _genera(tuple(species))
        # Species that a checklist excludes do not count toward the size of their genus.
        by_genus = _by_genus(probabilities, members * (probabilities > 0)[:, None], self.genus_sharpness)
        own = np.flatnonzero(members[:, by_genus.argmax()])
        # Naming a genus that has only one species amounts to naming that species, so it needs the same score.
        enough = self.familiar_score if len(own) > 1 else self.species_score
        if by_genus.max() >= needed(self.genus_above, own) and best_score >= enough:
            return Verdict.GENUS, str(genera[by_genus.argmax()]), float(by_genus.max())
        return Verdict.UNKNOWN, None, float(probabilities[best])


def _relative(scores: Floats, usual: float) -> Floats:
    """Rescale scores (negated distances) by the best one, so that a lead counts for less far from every species."""
    best = scores.max(axis=-1, keepdims=True)
    gain, offset = relative_terms(usual)
    return np.asarray(scores * gain / (best + offset))


def relative_terms(usual: float) -> tuple[float, float]:
    """Scores are multiplied by the first, and divided by the best score plus the second."""
    return 1.2 * usual - 1e-6, 0.2 * usual - 1e-6


@lru_cache(maxsize=4)
def _genera(species: tuple[str, ...]) -> tuple[Indices, Floats]:
    genera, index = genera_of(species)
    return genera, np.eye(len(genera))[index]


def _by_genus(probabilities: Floats, members: Floats, sharpness: float) -> Floats:
    totals = probabilities ** (1 + sharpness) @ members / members.sum(axis=0).clip(1) ** sharpness
    return np.asarray(totals / totals.sum(axis=-1, keepdims=True))


def calibrate(
    held_out: HeldOut,
    species: Sequence[str],
    prior: Floats | None = None,
    unlisted: Unlisted | None = None,
    precision: float = PRECISION,
) -> Calibration:
    log_prior = np.zeros(len(species)) if prior is None else np.log(prior)
    scores, truth = held_out.scores, held_out.truth
    weights = held_out.weights / held_out.weights.sum()
    usual = float(np.median(scores.max(axis=1)))
    temperature = _temperature(_relative(scores, usual), log_prior, truth, weights)
    probabilities = softmax(_relative(scores, usual) / temperature + log_prior)
    members = _genera(tuple(species))[1]
    true_genus = members.argmax(axis=1)[truth]
    best_score = scores.max(axis=1)

    sharpness, own_genus = _genus_sharpness(probabilities, members, true_genus, weights), true_genus
    low, middle = np.percentile(best_score, [1, 50])
    familiar_score = float(low - 0.25 * (middle - low))
    own_best = best_score
    if unlisted:
        # Probabilities assume that the plant is listed. Verdicts must allow for those that are not.
        count = len(unlisted.genus)
        others = softmax(_relative(unlisted.scores, usual) / temperature + log_prior)
        probabilities, best_score = np.vstack([probabilities, others]), np.r_[best_score, unlisted.scores.max(axis=1)]
        truth, true_genus = np.r_[truth, np.full(count, -1)], np.r_[true_genus, unlisted.genus]
        weights = np.r_[weights * (1 - unlisted.share), np.full(count, unlisted.share / count)]
    species_above = _threshold(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth, weights, precision)
    # Simulate unknown trees: score each leaf as if its whole genus were missing from the model.
    unknowns = np.where(members.T[own_genus] > 0, -np.inf, scores)
    unknowns = unknowns[np.isfinite(unknowns).any(axis=1)]
    confident = softmax(_relative(unknowns, usual) / temperature + log_prior).max(axis=1) >= species_above
    named = np.sort(unknowns.max(axis=1)[confident])[::-1]
    allowed = int(_MAX_UNKNOWN_GENUS_NAMED * len(unknowns))
    cap = max(familiar_score, float(np.percentile(own_best, 15)))
    species_score = float(np.clip(named[allowed], familiar_score, cap)) if len(named) > allowed else familiar_score

    rest = (probabilities.max(axis=1) < species_above) | (best_score < species_score)
    by_genus = _by_genus(probabilities[rest], members, sharpness)
    right = by_genus.argmax(axis=1) == true_genus[rest]
    genus_above = _threshold(by_genus.max(axis=1), right, weights[rest], precision)
    pooling = _pooling_exponent(held_out, log_prior, temperature, usual)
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


def _temperature(scores: Floats, log_prior: Floats, truth: Indices, weights: Floats) -> float:
    """The temperature at which the first candidate's probability best predicts that it is right."""
    gaps = scores.max(axis=1, keepdims=True) - scores
    unit = max(float(np.median(gaps[np.isfinite(gaps) & (gaps > 0)])), 1e-6) if (gaps > 0).any() else 1.0

    def loss(log_temperature: float) -> float:
        probabilities = softmax(log_prior - gaps / (unit * np.exp(log_temperature)))
        return _log_loss(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth, weights)

    best = scipy.optimize.minimize_scalar(loss, bounds=(-7, 1), method="bounded", options={"xatol": 0.01})
    return float(unit * np.exp(best.x))


def _genus_sharpness(probabilities: Floats, members: Floats, true_genus: Indices, weights: Floats) -> float:
    def loss(sharpness: float) -> float:
        by_genus = _by_genus(probabilities, members, sharpness)
        return _log_loss(by_genus.max(axis=1), by_genus.argmax(axis=1) == true_genus, weights)

    return min(_GENUS_SHARPNESSES, key=loss)


def _log_loss(confidence: Floats, right: Floats, weights: Floats) -> float:
    # Label smoothing keeps a small sample with no errors from being calibrated to certainty.
    target, confidence = np.where(right, 1 - 1 / (len(right) + 2), 0), confidence.clip(1e-9, 1 - 1e-9)
    return float(-weights @ (target * np.log(confidence) + (1 - target) * np.log1p(-confidence)))


def _threshold(confidence: Floats, right: Floats, weights: Floats, target: float) -> float:
    """The lowest confidence threshold at which the weighted precision reaches `target`; at least 0.5."""
    if len(confidence) < 30:
        return target
    order = np.argsort(-confidence)
    precision = np.cumsum((right * weights)[order]) / np.cumsum(weights[order])
    good = np.flatnonzero(precision >= target)
    return max(float(confidence[order[good[-1]]]), 0.5) if len(good) else 0.99


def _pooling_exponent(held_out: HeldOut, log_prior: Floats, temperature: float, usual: float) -> float:
    rng = np.random.default_rng(0)
    cells = [np.flatnonzero(held_out.cell == cell) for cell in np.unique(held_out.cell)]
    bags = np.array(
        [
            rng.choice(cell, _POOLING_BAG_SIZE, replace=False)
            for cell in cells
            if len(cell) >= _POOLING_BAG_SIZE
            for _ in range(4)
        ]
    )
    if len(bags) < 30:
        return 0.0
    pooled = _temperature(
        _relative(held_out.scores[bags].mean(axis=1), usual),
        log_prior,
        held_out.truth[bags[:, 0]],
        np.full(len(bags), 1 / len(bags)),
    )
    return float(np.clip(np.log(temperature / pooled) / np.log(_POOLING_BAG_SIZE), 0, 1))


def calibration_error(confidence: Floats, right: Floats, bins: int = 10) -> float:
    """Expected calibration error of the first candidate, over bins of equal width."""
    index = (confidence * bins).astype(int).clip(max=bins - 1)
    return float(np.abs(np.bincount(index, confidence - right)).sum() / len(confidence))
