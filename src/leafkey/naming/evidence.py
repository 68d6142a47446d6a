"""All that an answer needs from one photo."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.profile_traits import TRAIT_COUNT
from leafkey.naming.descriptors.registry import CLOSE_VIEW, IMAGENET_VIEW, WHOLE_VIEW
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.view_fusion import view_fusion, view_scores, with_close_view
from leafkey.networks import imagenet21k
from leafkey.species.places import Position
from leafkey.terms import Flag


@dataclass(frozen=True, eq=False)
class Evidence:
    scores: Floats
    traits: Floats
    is_whole_view: bool
    flags: Sequence[Flag] = ()
    thumbnail: Pixels | None = None
    position: Position | None = field(default=None, repr=False)
    has_imagenet: bool = False
    """Whether `scores` include the opinion of the ImageNet-21k classifier."""
    has_close_view: bool = False
    """Whether they include the uncut view of a leaf on a plain background."""
    is_uncut_on_paper: bool = False
    """Whether they are from nothing but a whole photo of a leaf on paper, as in the offline app."""
    unlisted: float = 0
    """The probability that the plant is none of the model's species, where that classifier has judged it."""
    expert: Floats | None = None
    """An expert model's opinion of each species."""
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, vectors: Sequence[Mapping[str, Floats]], model: Model) -> list["Evidence"]:
        scores = model.classifier.decision_function(METHODS[model.method].features(vectors))
        unread, found = np.full(TRAIT_COUNT, np.nan), []
        for row, one in zip(scores, vectors, strict=True):
            own = cls(row, unread if WHOLE_VIEW in one else one.get("traits", unread), WHOLE_VIEW in one)
            if CLOSE_VIEW in one and CLOSE_VIEW in model.further_descriptors:
                close = view_scores(model.classifier, [one[CLOSE_VIEW]])[0]
                own = replace(
                    own, scores=with_close_view(row, close, view_fusion().close_view_share), has_close_view=True
                )
            crops = one.get(IMAGENET_VIEW) if model.uses_imagenet else None
            found.append(own if crops is None else own.with_imagenet(crops.reshape(-1, imagenet21k.WIDTH), model))
        return found

    def with_imagenet(self, crops: Iterable[Floats], model: Model) -> "Evidence":
        fused = view_fusion().fused(self.scores, crops, model)
        return replace(self, scores=fused.scores, has_imagenet=True, unlisted=fused.unlisted)

    def calibration(self, model: Model) -> Calibration:
        if self.has_imagenet:
            return view_fusion().calibration
        if self.is_uncut_on_paper and model.uses_imagenet:
            return view_fusion().uncut_on_paper
        if self.has_close_view:
            return view_fusion().on_paper
        return model.outdoors if self.is_whole_view and model.outdoors else model.calibration
