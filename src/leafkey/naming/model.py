"""A trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Floats
from leafkey.estimator import Classifier
from leafkey.naming.calibration import Calibration
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.profiles import Profiles
from leafkey.species.places import Position, odds_at
from leafkey.species.table import genera_of
from leafkey.terms import MethodName

_COMMON_FIRST = 0.25


@dataclass(frozen=True, repr=False)
class KeptImage:
    """What a user's model keeps of a training image, so that it can be fitted again with better methods."""

    species: str
    group: str
    source: str
    reading: bytes
    """The leaf's outline and its own pixels. Empty for a photo that was seen only as a whole."""
    vectors: Mapping[str, Floats]


@dataclass(frozen=True, repr=False)
class Model:
    method: MethodName
    classifier: Classifier
    calibration: Calibration
    profiles: Profiles
    kept: Sequence[KeptImage] = ()
    outdoors: Calibration | None = None
    """The calibration for whole views, where there were enough to fit one."""
    is_general: bool = False
    """Whether it is the built-in model or extends it, and so is for any tree that one may meet."""
    added: tuple[str, ...] = ()
    """The species that a user added to it."""

    @cached_property
    def species(self) -> list[str]:
        return list(self.classifier.classes_.tolist())

    def odds(self, position: Position | None) -> Floats:
        """How likely each species is before any leaf is seen. Those that a user taught are the ones they meet."""
        return np.where(np.isin(self.species, self.added), 1, odds_at(position, self.species))

    def look_alikes(self, label: int, count: int = 3) -> list[str]:
        """The species most like one, the commoner ones first where they are nearly as like. Or else its relatives."""
        if isinstance(self.classifier, FusedClassifier):
            likeness = self.classifier.likeness(label) + _COMMON_FIRST * np.log(self.odds(None))
            ranked = np.argsort(-likeness).tolist()
        else:
            genus = genera_of(self.species)[1]
            ranked = np.flatnonzero(genus == genus[label]).tolist()
        return [self.species[other] for other in ranked if other != label][:count]

    def __repr__(self) -> str:
        return f"<leafkey.Model: {self.method}, {len(self.species)} species, {self.profiles.leaves.sum()} images>"
