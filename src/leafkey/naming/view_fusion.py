"""Join the built-in model's scores with a second opinion.

For a whole view that is the ImageNet-21k classifier's. That adds nothing for a leaf on paper, whose second opinion is
the model's own on the uncut photo, since most species were learnt from photos that were not cut out.
`scripts/fit_view_fusion.py` fits the weights and the calibration on photos from sources left out of the model.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, sigmoid, softmax
from leafkey.estimator import Classifier
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.imagenet_classes import class_table
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.species.table import DATA_FOLDER
from leafkey.terms import MethodName

FUSION_FILE = DATA_FOLDER / "view_fusion.npz"
# A further crop is looked at only while the first candidate is less likely than this.
SURE_PROBABILITY = 0.9
_ARRAYS = ("class_bias", "weights", "unlisted_weights")
_CALIBRATIONS = ("calibration", "on_paper", "uncut_on_paper")


@dataclass(frozen=True)
class FusedView:
    scores: Floats
    unlisted: float
    """The probability that the plant is none of the table's species."""


@dataclass(frozen=True, eq=False)
class ViewFusion:
    class_bias: Floats
    """Taken off each plant class's logit, since some classes are high for all foliage."""
    weights: Floats
    """Those of the classifier's features, and then that for a species with no image, in units of log distance."""
    unlisted_weights: Floats
    """A logistic regression's, on `unlisted_features`."""
    calibration: Calibration
    close_view_share: float
    """For a leaf on paper, the uncut view's share of the log distance."""
    on_paper: Calibration
    uncut_on_paper: Calibration
    """For a whole photo of a leaf on paper, where nothing cuts the leaf out, as in the offline app."""

    def fused(self, scores: Floats, crops: Iterable[Floats], model: Model) -> FusedView:
        """`scores` are the model's own, and `crops` the classifier's embeddings of the same view."""
        seen: list[Floats] = []
        for crop in crops:
            seen.append(crop)
            logits = IMAGENET21K.logits(np.mean(seen, axis=0)[None])
            joint = self._of_model(scores, logits, model)
            if softmax(self.calibration.logits(joint) + np.log(model.prior(None))).max() > SURE_PROBABILITY:
                break
        # The classifier knows nothing of the species that a user added, so it cannot rule them out.
        if model.species[joint.argmax()] in model.added:
            return FusedView(joint, 0)
        return FusedView(joint, float(self.unlisted_probability(joint[None], logits)[0]))

    def features(self, logits: Floats, unseen: Mask) -> Floats:
        """Of shape (pictures, the table's species, weights)."""
        return _features(self._taxon_logits(logits), unseen)

    def support(self, taxon_logits: Floats, model: Model) -> Floats:
        """Of shape (pictures, the model's species), and affine in `taxon_logits`."""
        columns, is_own = table_columns(tuple(model.species), model.added)
        unseen = np.zeros(len(class_table().species), bool)
        unseen[columns[is_own]] = model.profiles.leaves[is_own] == 0
        return np.asarray((_features(taxon_logits, unseen) @ self.weights)[:, columns])

    def unlisted_probability(self, joint: Floats, logits: Floats) -> Floats:
        return sigmoid(unlisted_features(joint, logits) @ self.unlisted_weights)

    def _taxon_logits(self, logits: Floats) -> Floats:
        return class_table().taxon_logits(class_table().plant_logits(logits) - self.class_bias)

    def _of_model(self, scores: Floats, logits: Floats, model: Model) -> Floats:
        is_own = table_columns(tuple(model.species), model.added)[1]
        support = self.support(self._taxon_logits(logits), model)[0]
        # Species that a user added get the support of the likeliest other species, so that their own images decide.
        support[~is_own] = support[is_own][(support - np.log(-scores))[is_own].argmax()]
        return joint_scores(scores, support)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in (*_ARRAYS, "close_view_share")}
        calibrations = {name: json.dumps(asdict(getattr(self, name))) for name in _CALIBRATIONS}
        np.savez_compressed(path, allow_pickle=False, **calibrations, **arrays)


def view_scores(classifier: Classifier, class_tokens: Iterable[Floats]) -> Floats:
    """The model's scores for whole views alone."""
    return classifier.decision_function(METHODS[MethodName.FUSED].features([{WHOLE_VIEW: one} for one in class_tokens]))


def with_close_view(scores: Floats, close: Floats, share: float) -> Floats:
    """The weighted geometric mean of the distances, negated as scores are."""
    return np.asarray(scores * (close / scores) ** share)


def _features(taxon_logits: Floats, unseen: Mask) -> Floats:
    features = class_table().features(taxon_logits)
    return np.concatenate([features, np.broadcast_to(unseen, features.shape[:2])[..., None]], axis=2)


def joint_scores(scores: Floats, support: Floats) -> Floats:
    """Scores are negated distances. A species is further off the less support it has than the best supported."""
    return np.asarray(scores * np.exp(support.max(axis=-1, keepdims=True) - support))


def unlisted_features(joint: Floats, logits: Floats) -> Floats:
    """The log distance to the nearest species, the classifier's log odds of the table's genera, and a constant."""
    return np.column_stack([np.log(-joint.max(axis=1)), class_table().shares(logits)[1], np.ones(len(joint))])


@cache
def table_columns(species: tuple[str, ...], added: tuple[str, ...]) -> tuple[Indices, Mask]:
    """Each species' place in the table, and whether it is the built-in model's own."""
    table = class_table().species
    return np.searchsorted(table, species).clip(max=len(table) - 1), np.isin(species, table) & ~np.isin(species, added)


@cache
def view_fusion() -> ViewFusion:
    with np.load(FUSION_FILE) as saved:
        fields: dict[str, Any] = {name: saved[name] for name in _ARRAYS}
        fields |= {name: Calibration(**json.loads(saved[name].item())) for name in _CALIBRATIONS}
        return ViewFusion(close_view_share=float(saved["close_view_share"]), **fields)
