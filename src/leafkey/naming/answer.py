"""From the evidence of one or more photos of a tree to ranked species, a verdict and its reasons.

The offline app takes the same steps in `offline/static/answer.js`, and a test compares the two.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.errors import SettingError, TableError
from leafkey.naming.evidence import Evidence
from leafkey.naming.explanation import compare, tell_apart
from leafkey.naming.model import Model
from leafkey.naming.pooling import pooled, strongest_verdict, without_duplicates
from leafkey.naming.sentences import (
    ADVICE_WITHOUT_TOUCHING,
    SENTENCES,
    common_name_of,
    kind_of,
    verdict_sentence,
    warning_of,
)
from leafkey.species.checklist import match_names
from leafkey.species.places import Position, is_covered, position_of
from leafkey.species.table import genus_of, lookup
from leafkey.terms import SPOILING_FLAGS, Continent, Flag, MethodName, Verdict

# Planted trees are everywhere, so being native to the continent raises the prior by only this factor.
_NATIVE_PRIOR_FACTOR = 3.0
# If a checklist's species together have less than this probability, the leaf is likely none of them.
MIN_LISTED_SHARE = 0.1
# This many leading candidates are compared with each other. A harmful plant among them triggers a warning.
TOP_RIVALS = 5
# So does a total probability of harmful plants of at least this.
WARNING_PROBABILITY = 0.02
# Above this probability in every photo, the plant is said to be likelier one that the model does not list.
UNLISTED_PROBABILITY = 0.5


@dataclass(frozen=True)
class Candidate:
    """One species in the ranked list of an identification.

    Attributes
    ----------
    species : str
        The name as the model spells it; for the built-in model, the Latin name.
    probability : float
        The calibrated probability, to four decimals, given that the tree is one of the model's species. It
        includes the effect of any place, region or checklist.
    common_name : str or None
        None if the species table has none.
    agrees : list of str
        The leaf's traits that fit this species, in words. One that fits all of the first five candidates is left out.
    differs : list of str
        The leaf's traits that do not fit this species, each with what is usual for it.
    field_marks : str or None
        How to recognise the species in the field. They are model-labelled, not taken from a flora. If the answer has
        a warning, those that need the plant to be handled are left out.
    from_name_alone : bool
        True if the model was trained on no image of the species, and scores it from its name and its relatives.
    """

    species: str
    probability: float
    common_name: str | None
    agrees: list[str]
    differs: list[str]
    field_marks: str | None = None
    from_name_alone: bool = False


@dataclass(frozen=True)
class Answer:
    """The result of identifying one tree.

    Attributes
    ----------
    verdict : Verdict
        The rank at which the answer is reliable: species, genus or unknown.
    name : str or None
        The species or genus of the verdict; None if it is unknown.
    summary : str
        The verdict in a sentence or two, after the warning if there is one.
    candidates : list of Candidate
        The likeliest species, best first, whatever the verdict.
    tell_apart : str or None
        How to distinguish the two likeliest species. None if the model or the checklist allows only one.
    advice : list of str
        What further photos would help. Empty if the verdict is a species.
    method : MethodName
        The method of the model that answered.
    notes : list of str
        Anything else that affected the answer, such as the use of a place.
    common_name : str or None
        The common name for `name`, if there is one.
    warning : str or None
        Set if the plant may be harmful to touch.
    probability : float or None
        That of `name`, a species or a genus, to four decimals.
    """

    verdict: Verdict
    name: str | None
    summary: str
    candidates: list[Candidate]
    tell_apart: str | None
    advice: list[str]
    method: MethodName
    notes: list[str]
    common_name: str | None
    warning: str | None
    probability: float | None


@dataclass(frozen=True)
class NamingOptions:
    """The user's options for an identification."""

    top: int = 5
    only: Collection[str] | None = None
    region: str | None = None
    near: Position | None = field(default=None, repr=False)
    anywhere: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.top, Integral) or self.top < 1:
            raise SettingError(f"top must be a whole number from 1, not {self.top!r}")
        if self.near is not None and self.anywhere:
            raise SettingError("give a place or `anywhere`, not both")
        object.__setattr__(self, "region", self.region and Continent.of(self.region))
        object.__setattr__(self, "near", None if self.near is None else position_of(self.near))

    def listed(self, species: list[str]) -> Mask:
        if self.only is None:
            return np.ones(len(species), bool)
        matched, _ = match_names(self.only, species)
        if not matched:
            raise TableError(
                "the model knows none of the names in the checklist; `leafkey species` lists those it does"
            )
        return np.isin(species, list(matched))


def conclude(
    photos: Sequence[Evidence], model: Model, options: NamingOptions, notes: Sequence[str] = ()
) -> list[Answer]:
    """The joint answer for photos of one tree, explained once against each one's traits."""
    species, distinct, listed = model.species, without_duplicates(photos), options.listed(model.species)
    prior, place_notes = _prior(photos, model, options)
    unrestricted, unseen = pooled(distinct, model, prior), model.profiles.leaves == 0
    is_plausible = unrestricted[listed].sum() >= min(MIN_LISTED_SHARE, listed.mean())
    if options.region:
        unrestricted = unrestricted * [
            _NATIVE_PRIOR_FACTOR if options.region in lookup(name).native else 1 for name in species
        ]
    probabilities = unrestricted * listed / unrestricted[listed].sum()
    verdict, name, probability = strongest_verdict(distinct, model, probabilities, listed, unseen)
    ranked = np.lexsort((-np.mean([one.scores for one in distinct], axis=0), -probabilities))
    ranked = ranked[listed[ranked]]

    is_unlisted = min(one.unlisted for one in distinct) > UNLISTED_PROBABILITY
    if is_unlisted or not is_plausible:
        verdict, name = Verdict.UNKNOWN, None
    is_familiar = any(one.scores[listed].max() >= one.calibration(model).familiar_score for one in distinct)
    summary = verdict_sentence(verdict, name, probability, is_plausible and is_familiar)
    if is_unlisted:
        summary = SENTENCES["unlisted"]
    if len(genera := _genera_of_each(distinct, model, prior)) > 1:
        verdict, name = Verdict.UNKNOWN, None
        summary = SENTENCES["disagreeing"].format(kinds=" and ".join(map(kind_of, genera)))
    # Also check without the location prior or the checklist, so that neither can suppress a warning of poison ivy.
    anywhere = pooled(distinct, model, np.ones(len(species)))
    each = [pooled([one], model, prior) for one in distinct] if len(distinct) > 1 else []
    warning = _warning(species, ranked[:TOP_RIVALS], [anywhere, probabilities, *each])
    notes = [*notes, *dict.fromkeys(note for one in photos for note in one.notes), *place_notes]
    if len(distinct) < len(photos):
        notes.append(SENTENCES["copies"])
    if unseen[ranked[0]]:
        notes.append(SENTENCES["unseen"].format(species=species[ranked[0]]))

    def candidates(traits: Floats) -> list[Candidate]:
        shown = ranked[: options.top].tolist()
        return [
            Candidate(
                species[label],
                round(float(probabilities[label]), 4),
                lookup(species[label]).common_name or None,
                *reasons,
                lookup(species[label]).marks(may_touch=not warning) or None,
                bool(unseen[label]),
            )
            for label, reasons in zip(shown, compare(traits, model, shown, ranked[:TOP_RIVALS].tolist()), strict=True)
        ]

    return [
        Answer(
            verdict,
            name,
            f"{warning} {summary}" if warning else summary,
            candidates(photo.traits),
            tell_apart(model, int(ranked[0]), int(ranked[1]), may_touch=not warning) if len(ranked) > 1 else None,
            []
            if verdict is Verdict.SPECIES
            else list(ADVICE_WITHOUT_TOUCHING)
            if warning
            else advice_for(photo.flags, photo.is_whole_view),
            model.method,
            list(notes),
            common_name_of(name) if name else None,
            warning,
            round(float(probability), 4) if name else None,
        )
        for photo in photos
    ]


def _prior(photos: Sequence[Evidence], model: Model, options: NamingOptions) -> tuple[Floats, list[str]]:
    """The prior weight of each species, and notes on it. For privacy, the notes never give the location."""
    if not (model.is_general or options.near):
        return np.ones(len(model.species)), []
    position = (
        None if options.anywhere else options.near or next((one.position for one in photos if one.position), None)
    )
    if position is None:
        return model.prior(None), []
    where = SENTENCES["given_place" if options.near else "photo_place"]
    if is_covered(position):
        return model.prior(position), [SENTENCES["place_covered"].format(where=where)]
    usual = model.prior(None) if model.is_general else np.ones(len(model.species))
    return usual, [SENTENCES["place_not_covered"].format(where=where)]


def _genera_of_each(photos: Sequence[Evidence], model: Model, prior: Floats) -> list[str]:
    """The genera that the photos would be given one by one."""
    names = []
    for photo in photos if len(photos) > 1 else ():
        names.append(strongest_verdict([photo], model, pooled([photo], model, prior), np.ones(len(prior), bool))[1])
    return list(dict.fromkeys(genus_of(name) for name in names if name))


def _warning(species: list[str], first: Indices, probabilities: Sequence[Floats]) -> str | None:
    harmful = np.array([bool(lookup(name).harm) for name in species])
    likeliest = np.max(probabilities, axis=0) * harmful
    if not (
        harmful[first].any() or max(probability[harmful].sum() for probability in probabilities) >= WARNING_PROBABILITY
    ):
        return None
    return warning_of(species[likeliest.argmax()])


def advice_for(flags: Collection[Flag], is_whole_view: bool) -> list[str]:
    tips = {
        "Add another leaf from the same tree.": True,
        "Add a photo of one leaf, flat on plain paper.": is_whole_view or Flag.NATURAL_BACKGROUND in flags,
        "Take a closer photo, so that the teeth show.": Flag.TOO_SMALL_FOR_TEETH in flags,
        "Show one whole leaf, clear of others and of the frame.": not SPOILING_FLAGS.isdisjoint(flags),
        "Choose an undamaged leaf.": Flag.DAMAGED_MARGIN in flags,
    }
    return [tip for tip, applies in tips.items() if applies]
