"""`leafkey.identify`: name the tree in a photo, say why, and say when unsure."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

from leafkey.arrays import Pixels
from leafkey.errors import Failure, SettingError, WeightsError
from leafkey.imaging.photo import ImageSource
from leafkey.naming.answer import Answer, NamingOptions, conclude
from leafkey.naming.expert import load_expert
from leafkey.naming.given_name import GivenName, with_given_name
from leafkey.naming.model import Model
from leafkey.networks.dinov2 import DINOV2
from leafkey.photo_analysis import PhotoResult, examine
from leafkey.reading.inputs import Settings
from leafkey.reading.reading import Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.species.checklist import read_checklist
from leafkey.species.places import Position
from leafkey.study.arguments import Given, sources_given
from leafkey.terms import MethodName
from leafkey.training.corpus import SILENT, Reporter
from leafkey.training.model_file import ModelSource, built_in_model, model_from
from leafkey.traits.measurement import Measurement, Record

Names: TypeAlias = Collection[str] | str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Identification(Answer):
    measurement: Measurement
    """Of the main leaf. Its traits are None if no leaf could be outlined."""
    picture: Pixels | None = field(default=None, compare=False)
    date: str | None = None
    """The day on which the photo was taken, in ISO 8601."""
    leafkey_name: str | None = None
    """leafkey's own name for the tree. `name` is the same, unless a person gave one in a table of corrections."""

    @property
    def file(self) -> str | None:
        return self.measurement.file

    @property
    def record(self) -> Record:
        answer = {one.name: getattr(self, one.name) for one in fields(Answer)}
        plain = {
            "verdict": str(self.verdict),
            "method": str(self.method),
            "candidates": list(map(asdict, self.candidates)),
            "date": self.date,
            "leafkey_name": self.leafkey_name,
        }
        return self.measurement.record | answer | plain

    def __getitem__(self, name: str) -> Any:
        return self.file if name == "file" else self.record[name]

    def __repr__(self) -> str:
        return f"<Identification: {self.summary}>"

    def _repr_html_(self) -> str:
        from leafkey.output.notebook import card_html

        rows = [(one.species, f"{one.probability:.0%} {one.common_name or ''}") for one in self.candidates]
        return card_html(self.picture, self.summary.removeprefix(self.warning or "").strip(), rows, self.warning)


def default_model() -> tuple[Model, tuple[str, ...]]:
    """The built-in `fused` model; or, while its network cannot be had, the `shape` model and a note that says so."""
    try:
        DINOV2.load()
    except WeightsError as error:
        return built_in_model(MethodName.SHAPE), (f"Named from the outline alone, which is less accurate: {error}.",)
    return built_in_model(MethodName.FUSED), ()


def chosen_model(
    model: ModelSource | None, expert: str | os.PathLike[str] | None, reporter: Reporter = SILENT
) -> tuple[Model, tuple[str, ...]]:
    """The model to name with, and any notes on it."""
    chosen, notes = default_model() if model is None else (model_from(model, reporter), ())
    if expert is None:
        return chosen, notes
    loaded = load_expert(expert)
    return replace(chosen, expert=loaded), (*notes, f"The opinion of {Path(loaded.name).name} was added.")


def identify(
    image: ImageSource | Reading,
    *,
    model: ModelSource | None = None,
    top: int = 5,
    point: tuple[float, float] | None = None,
    only: Names | None = None,
    region: str | None = None,
    near: Position | None = None,
    anywhere: bool = False,
    mask: MaskSource | None = None,
    corrections: str | os.PathLike[str] | None = None,
    names_only: bool = False,
    expert: str | os.PathLike[str] | None = None,
) -> Identification:
    """Name the tree in one photo, and say why.

    Parameters
    ----------
    image : path, Pillow image, RGB array or Reading
        Of several pages, the first that shows a leaf is named.
    model : Model or path, optional
        A model from `train`. The default is the built-in one.
    top : int
        How many candidates to list.
    point : (x, y), optional
        Name the leaf at this pixel, and not the most prominent one.
    only : list of str or path, optional
        Answer only from these names, or from this checklist.
    region : str, optional
        Favour the species that are native to this continent.
    near : (latitude, longitude), optional
        Favour what grows here. The default is the photo's own position.
    anywhere : bool
        Ignore the photo's own position.
    mask, corrections
        As for `measure`.
    names_only : bool
        Do not outline a leaf outdoors, which takes most of the time. Its traits are then None.
    expert : str or path, optional
        An OpenCLIP model, by its name on the hub or its folder, whose opinion is added. Needs the `expert` extra.

    Returns
    -------
    Identification
        The verdict, the candidates, the reasons and the leaf's measurement.

    Raises
    ------
    ImageError, NoLeafError
        If the image cannot be read, or shows no foliage.
    ModelError, WeightsError
        If the model, or a network that it needs, cannot be loaded.
    SettingError, TableError, CorrectionError
        If an argument, a table or a correction cannot be used.
    """
    options, settings = NamingOptions(top, checklist_names(only), region, near, anywhere), Settings(point=point)
    given = sources_given(image, corrections, mask)
    if len(given) > 1:
        raise SettingError("`identify` names one image; use `identify_tree` for several of one tree, or a loop")
    chosen, notes = chosen_model(model, expert)
    failures = []
    for page in examine(given[0], chosen, settings, names_only=names_only):
        if isinstance(page, PhotoResult):
            return answers([page], chosen, options, notes)[0]
        failures.append(page)
    raise failures[0].raised()


def identify_tree(
    images: Given,
    *,
    model: ModelSource | None = None,
    top: int = 5,
    only: Names | None = None,
    region: str | None = None,
    near: Position | None = None,
    anywhere: bool = False,
    corrections: str | os.PathLike[str] | None = None,
    names_only: bool = False,
    expert: str | os.PathLike[str] | None = None,
) -> list[Identification]:
    """Name one tree from several photos of it.

    Parameters
    ----------
    images : folder, or list of paths, Pillow images, RGB arrays or readings
    model, top, only, region, near, anywhere, corrections, names_only, expert
        As for `identify`.

    Returns
    -------
    list of Identification
        One for each photo or page. All give the same answer, each beside its own leaf's traits.

    Raises
    ------
    LeafkeyError
        As for `identify`, if any of the images fails.
    """
    options, sources = (
        NamingOptions(top, checklist_names(only), region, near, anywhere),
        sources_given(images, corrections),
    )
    chosen, notes = chosen_model(model, expert)
    seen = []
    for given in sources:
        pages = list(examine(given, chosen, Settings(), names_only=names_only))
        seen += [page for page in pages if isinstance(page, PhotoResult)]
        if not any(isinstance(page, PhotoResult) for page in pages):
            raise next(page for page in pages if isinstance(page, Failure)).raised()
    return answers(seen, chosen, options, notes)


def checklist_names(only: Names | None) -> list[str] | None:
    if isinstance(only, os.PathLike) or (isinstance(only, str) and os.path.isfile(only)):  # noqa: PTH113
        return read_checklist(Path(only))
    if only is None or isinstance(only, str):
        return None if only is None else [only]
    if not isinstance(only, Iterable):
        raise SettingError("give `only` as a list of names, or as the path of a checklist")
    return list(map(str, only))


def answers(
    seen: Sequence[PhotoResult], model: Model, options: NamingOptions, notes: Sequence[str] = ()
) -> list[Identification]:
    """For pages of one tree."""
    concluded = conclude([one.evidence for one in seen], model, options, notes)
    # A name that was given to one photo of a tree holds for the others, unless they were given different ones.
    given = {one.given_name for one in seen if one.given_name}
    shared = given.pop() if len(given) == 1 else None
    return [_identification(answer, one, one.given_name or shared) for answer, one in zip(concluded, seen, strict=True)]


def _identification(answer: Answer, photo: PhotoResult, given: GivenName | None) -> Identification:
    measurement, own_name = photo.measurement, answer.name
    if given:
        answer = with_given_name(answer, given)
        corrected = [*measurement.record["corrected"], "species"]
        measurement = replace(measurement, record=measurement.record | {"corrected": corrected})
    return Identification(
        **vars(answer), measurement=measurement, picture=photo.picture, date=photo.date, leafkey_name=own_name
    )


def answered(
    pages: Iterable[PhotoResult | Failure],
    model: Model,
    options: NamingOptions,
    same_tree: bool,
    notes: Sequence[str] = (),
) -> Iterator[Identification | Failure]:
    """Each page's result, in order."""
    for tree in [list(pages)] if same_tree else ([one] for one in pages):
        seen = [one for one in tree if isinstance(one, PhotoResult)]
        identified = iter(answers(seen, model, options, notes) if seen else [])
        yield from (one if isinstance(one, Failure) else next(identified) for one in tree)
