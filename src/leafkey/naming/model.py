"""A trained model."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from leafkey.arrays import Floats
from leafkey.estimator import Classifier
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.registry import CLOSE_VIEW
from leafkey.naming.expert import Expert
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.profiles import Profiles
from leafkey.species.places import Position, prior_at
from leafkey.species.table import genera_of
from leafkey.terms import MethodName

# The weight of the log prior in ranking look-alikes.
_LOOK_ALIKE_PRIOR_WEIGHT = 0.25


@dataclass(frozen=True, repr=False)
class KeptImage:
    """What a user's model keeps of a training image, so that it can be fitted again with better methods."""

    species: str
    group: str
    source: str
    reading: bytes
    """The leaf's outline and its own pixels. Empty for a photo from which no leaf was cut out."""
    vectors: Mapping[str, Floats]


@dataclass(frozen=True, repr=False)
class Model:
    """A trained and calibrated classifier of species.

    Get one from `train` or `load_model`, and pass it to `identify` or `save_model`.

    Attributes
    ----------
    species : list of str
        The species that it can name, sorted.
    method : MethodName
        The descriptors and classifier that it uses, such as ``"fused"`` or ``"shape"``.
    classifier : Classifier
        The fitted classifier.
    calibration : Calibration
        Turns its scores into probabilities and verdicts.
    profiles : Profiles
        Each species' trait ranges and typical outline, used to explain answers.
    kept : sequence of KeptImage
        What it keeps of the user's training images, so that it can be fitted again. Empty for the built-in model.
    outdoors : Calibration or None
        A separate calibration for whole views, if there were enough of them to fit one.
    is_general : bool
        Whether it is the built-in model or extends it. Only such a model weights species by commonness by default.
    added : tuple of str
        The species of which a user added images to the built-in model. They count as common everywhere.
    expert : Expert or None
        A further model whose opinion is joined to its answers. It is not saved with the model.
    """

    method: MethodName
    classifier: Classifier
    calibration: Calibration
    profiles: Profiles
    kept: Sequence[KeptImage] = ()
    outdoors: Calibration | None = None
    is_general: bool = False
    added: tuple[str, ...] = ()
    expert: Expert | None = None

    @cached_property
    def species(self) -> list[str]:
        return list(self.classifier.classes_.tolist())

    @property
    def uses_imagenet(self) -> bool:
        """Whether whole views also get the opinion of the ImageNet-21k classifier."""
        return self.is_general and self.method is MethodName.FUSED

    @property
    def further_descriptors(self) -> tuple[str, ...]:
        """Those that it names a photo by, but did not learn from. A user's own species are told by their leaves."""
        return (CLOSE_VIEW,) if self.uses_imagenet and not self.added else ()

    @cached_property
    def description(self) -> str:
        """Says which model gave an answer. The digest changes whenever the model is fitted again."""
        digest = hashlib.sha256(repr((self.species, self.calibration, self.outdoors)).encode()).hexdigest()
        kind = "built-in" if self.is_general and not self.added else "custom"
        expert = f" with {Path(self.expert.name).name}" if self.expert else ""
        return f"{kind} {self.method} model {digest[:8]}{expert}"

    def prior(self, position: Position | None) -> Floats:
        """Each species' prior weight at a position. Species that the user added count as common everywhere."""
        return np.where(np.isin(self.species, self.added), 1, prior_at(position, self.species))

    def look_alikes(self, label: int, count: int = 3) -> list[str]:
        """The species most similar to one, favouring common ones. For the papers' methods, others of its genus."""
        if isinstance(self.classifier, FusedClassifier):
            similarity = self.classifier.similarity(label) + _LOOK_ALIKE_PRIOR_WEIGHT * np.log(self.prior(None))
            ranked = np.argsort(-similarity).tolist()
        else:
            genus = genera_of(self.species)[1]
            ranked = np.flatnonzero(genus == genus[label]).tolist()
        return [self.species[other] for other in ranked if other != label][:count]

    def __repr__(self) -> str:
        return f"<leafkey.Model: {self.method}, {len(self.species)} species, {self.profiles.leaves.sum()} images>"
