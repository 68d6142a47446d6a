"""`leafkey.identify`: name the tree that a leaf is from, say why, and say when unsure."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np

from leafkey.arrays import Floats
from leafkey.errors import TableError, WeightsError
from leafkey.imaging.photo import ImageSource, Photo, read_photo
from leafkey.measuring import measure_main_leaf
from leafkey.naming.calibration import Verdict
from leafkey.naming.descriptors.registry import describe
from leafkey.naming.descriptors.remembered import trait_vector
from leafkey.naming.explanation import compare, tell_apart
from leafkey.naming.methods import METHODS
from leafkey.networks.dinov2 import dinov2
from leafkey.species.checklist import match_names
from leafkey.species.table import REGIONS, lookup
from leafkey.training.extraction import specimen_for
from leafkey.training.model import Model
from leafkey.training.model_file import built_in_model
from leafkey.traits.catalogue import SPOILING_FLAGS
from leafkey.traits.measurement import Measurement, Record

# Planted trees are everywhere, so being native counts for only this factor.
NATIVE_ODDS = 3.0
# If a checklist's species together have less than this probability, the leaf is likely none of them.
_MIN_LISTED_SHARE = 0.1


@dataclass(frozen=True)
class Candidate:
    species: str
    probability: float
    common_name: str | None
    agrees: list[str]
    differs: list[str]


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    name: str | None
    summary: str
    candidates: list[Candidate]
    tell_apart: str | None
    advice: list[str]
    """What would help, when the verdict is not a species."""
    method: str
    notes: list[str]


@dataclass(frozen=True)
class Identification(Answer):
    measurement: Measurement

    @property
    def record(self) -> Record:
        return with_answer(self.measurement.record, self)


@dataclass(frozen=True)
class Evidence:
    """All that an answer needs from one leaf."""

    scores: Floats
    traits: Floats
    flags: Sequence[str]


def with_answer(record: Record, answer: Answer) -> Record:
    fields = {name: getattr(answer, name) for name in Answer.__annotations__}
    return record | fields | {"candidates": [asdict(candidate) for candidate in answer.candidates]}


@cache
def default_model() -> tuple[Model, tuple[str, ...]]:
    """The built-in `fused` model; or, if its network cannot be had, the `shape` model and a note that says so."""
    try:
        dinov2()
    except WeightsError as error:
        return built_in_model("shape"), (f"Named from the outline alone, which is less accurate: {error}.",)
    return built_in_model("fused"), ()


def identify(
    image: ImageSource,
    *,
    model: Model | None = None,
    top: int = 5,
    point: tuple[float, float] | None = None,
    only: Collection[str] | None = None,
    region: str | None = None,
) -> Identification:
    """Name the main leaf, or the one at `point`, of a path, Pillow image or RGB array.

    `only` limits the answer to a list of names, and `region` favours the species native there.
    """
    model, notes = (model, ()) if model else default_model()
    measured, evidence = examine(read_photo(image), model, point)
    return Identification(**vars(conclude([evidence], model, top, only, region, notes)[0]), measurement=measured)


def identify_tree(
    images: Sequence[ImageSource],
    *,
    model: Model | None = None,
    top: int = 5,
    only: Collection[str] | None = None,
    region: str | None = None,
) -> list[Identification]:
    """One answer from several leaves of one tree, given beside each leaf's own traits."""
    model, notes = (model, ()) if model else default_model()
    examined = [examine(read_photo(image), model) for image in images]
    answers = conclude([evidence for _, evidence in examined], model, top, only, region, notes)
    return [
        Identification(**vars(answer), measurement=measured)
        for answer, (measured, _) in zip(answers, examined, strict=True)
    ]


def examine(photo: Photo, model: Model, point: tuple[float, float] | None = None) -> tuple[Measurement, Evidence]:
    measured = measure_main_leaf(photo, point)
    described, method = measured.description, METHODS[model.method]
    specimen = specimen_for(photo.pixels, described, method.descriptors)
    scores = model.classifier.decision_function(method.features([describe(specimen, method.descriptors)]))[0]
    return measured, Evidence(scores, trait_vector(described), described.flags)


def conclude(
    leaves: Sequence[Evidence],
    model: Model,
    top: int = 5,
    only: Collection[str] | None = None,
    region: str | None = None,
    notes: Sequence[str] = (),
) -> list[Answer]:
    """The joint answer for leaves of one tree, explained once against each leaf's traits."""
    species = model.species
    real = [leaf for leaf in leaves if "not_leaf_like" not in leaf.flags]
    scores = np.mean([leaf.scores for leaf in real or leaves], axis=0, dtype=float)
    probabilities = model.calibration.probabilities(scores, len(real) or 1) + 1e-300
    listed = _listed(species, only)
    plausible = bool(real) and probabilities[listed].sum() >= min(_MIN_LISTED_SHARE, listed.mean())
    if region:
        if region not in REGIONS:
            raise TableError(f"'{region}' is not one of the regions {', '.join(REGIONS)}")
        probabilities *= [NATIVE_ODDS if region in lookup(name).native else 1 for name in species]
    probabilities = probabilities * listed / probabilities[listed].sum()
    best_score = float(scores[listed].max()) if plausible else -np.inf
    verdict, name, probability = model.calibration.verdict(probabilities, best_score, species)
    ranked = [int(label) for label in np.lexsort((-scores, -probabilities)) if listed[label]]
    summary = _summary(verdict, name, probability, familiar=best_score >= model.calibration.familiar_score)
    return [
        Answer(
            verdict,
            name,
            summary,
            [
                Candidate(
                    species[n],
                    round(float(probabilities[n]), 4),
                    lookup(species[n]).common_name or None,
                    *compare(leaf.traits, model, n),
                )
                for n in ranked[:top]
            ],
            tell_apart(model, *ranked[:2]) if len(ranked) > 1 else None,
            [] if verdict == "species" else _advice(leaf.flags),
            model.method,
            list(notes),
        )
        for leaf in leaves
    ]


def _listed(species: list[str], only: Collection[str] | None) -> Floats:
    if only is None:
        return np.ones(len(species), bool)
    matched, _ = match_names(only, species)
    if not matched:
        raise TableError("the model knows none of the names in the checklist; `leafkey species` lists those it does")
    return np.isin(species, list(matched))


def _summary(verdict: Verdict, name: str | None, probability: float, familiar: bool) -> str:
    sure = f"about {min(round(100 * probability), 99)}% sure"
    if verdict == "species":
        return f"Probably {name}: {sure}, if the tree is one that the model knows."
    if verdict == "genus":
        doubt = "The species is uncertain, and may be one that the model does not know."
        return f"Probably of the genus {name}: {sure}. {doubt}"
    doubt = (
        "No candidate stands out enough to trust" if familiar else "This is unlike the leaves that the model has seen"
    )
    return f"{doubt}. The tree may be one that the model does not know."


def _advice(flags: Sequence[str]) -> list[str]:
    tips = {
        "Add another leaf from the same tree.": True,
        "Lay the leaf flat on plain paper.": "natural_background" in flags or "not_leaf_like" in flags,
        "Take a closer photo, so that the teeth show.": "too_small_for_teeth" in flags,
        "Show one whole leaf, clear of others and of the frame.": bool(SPOILING_FLAGS.intersection(flags)),
        "Choose an undamaged leaf.": "damaged_margin" in flags,
    }
    return [tip for tip, applies in tips.items() if applies]
