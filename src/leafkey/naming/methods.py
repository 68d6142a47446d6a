"""The methods: which descriptors, and which classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leafkey.arrays import Floats
from leafkey.estimator import Blocks, Classifier, blocks_of
from leafkey.naming.descriptors.registry import DESCRIPTORS
from leafkey.naming.fusion import FUSED_DESCRIPTORS, SHAPE_DESCRIPTORS, FusedClassifier
from leafkey.naming.name_embeddings import names_identity
from leafkey.papers.cerutti.classifiers import EllipsoidClassifier
from leafkey.papers.hamid import NearestNeighbour
from leafkey.terms import MethodName

DEFAULT_METHOD = MethodName.FUSED


@dataclass(frozen=True)
class Method:
    descriptors: tuple[str, ...]
    unfitted: Classifier
    version: int = 1
    """Raise it whenever the classifier would give other scores: saved models are then fitted again."""

    def classifier(self) -> Classifier:
        return type(self.unfitted)(**self.unfitted.get_params())

    def features(self, vectors: Sequence[Mapping[str, Floats]]) -> Blocks:
        return blocks_of(vectors, {name: DESCRIPTORS[name].size for name in self.descriptors})

    @property
    def descriptors_with_traits(self) -> tuple[str, ...]:
        """The method's descriptors, and those that a model needs to explain its answers."""
        return (*self.descriptors, "traits", "halves")

    @property
    def identity(self) -> str:
        names = names_identity() if isinstance(self.unfitted, FusedClassifier) else ""
        return f"{type(self.unfitted).__name__} {self.version} {names}".strip()


def _nearest(*names: str) -> Method:
    return Method(names, NearestNeighbour(names))


def _botanical(*names: str) -> Method:
    return Method(("lobe_pairs", *names), EllipsoidClassifier(names))


METHODS = {
    MethodName.QUARTILE: _nearest("quartile"),
    MethodName.HU: _nearest("hu"),
    MethodName.QUARTILE_HU: _nearest("quartile", "hu"),
    MethodName.BOTANICAL: _botanical("polygon", "ends", "margin"),
    MethodName.BOTANICAL_NO_MARGIN: _botanical("polygon", "ends"),
    MethodName.SHAPE: Method(SHAPE_DESCRIPTORS, FusedClassifier(sees=False), 2),
    MethodName.FUSED: Method(FUSED_DESCRIPTORS, FusedClassifier(), 2),
}
