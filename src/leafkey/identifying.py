"""`leafkey.identify`: name the tree in a photo, say why, and say when unsure."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import cv2

from leafkey.arrays import Pixels
from leafkey.errors import Failure, NoLeafError, SettingError, WeightsError
from leafkey.imaging.photo import ImageSource
from leafkey.naming.answer import Answer, NamingOptions, conclude
from leafkey.naming.descriptors.upright_crop import upright_crop
from leafkey.naming.evidence import Evidence
from leafkey.naming.expert import load_expert
from leafkey.naming.given_name import GivenName, given_name, with_given_name
from leafkey.naming.imagenet_classes import crop_embeddings
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.model_input import ModelInput, check_foliage, check_is_plant, input_from_page, input_from_reading
from leafkey.naming.pooling import pooled
from leafkey.naming.whole_leaf_type import whole_leaf_type
from leafkey.networks.dinov2 import DINOV2
from leafkey.output.overlay import close_up
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, each_page
from leafkey.reading.reading import Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.species.checklist import read_checklist
from leafkey.species.places import Position
from leafkey.study.arguments import Given, sources_given
from leafkey.terms import Flag, MethodName
from leafkey.training.corpus import SILENT, Reporter
from leafkey.training.model_file import ModelSource, built_in_model, model_from
from leafkey.traits.measurement import Measurement, Record
from leafkey.traits.outdoors import WholeLeaf

PICTURE_PX = 340
THUMBNAIL_PX = 32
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


@dataclass(frozen=True, eq=False)
class PhotoResult:
    """One page, ready to be joined with others of its tree."""

    evidence: Evidence
    measurement: Measurement
    picture: Pixels | None
    date: str | None = None
    given_name: GivenName | None = None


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


class PhotoAnalysis:
    """One page on its way to a name. The name does not wait for the outline, which outdoors takes much longer."""

    def __init__(self, reader: PageReader, model: Model, names_only: bool = False) -> None:
        self.reader, self.model, self._names_only = reader, model, names_only
        self.model_input = input_from_page(reader, METHODS[model.method].descriptors_with_traits)
        evidence, self._whole_leaf = _evidence(self.model_input, model)
        self.evidence = replace(evidence, position=reader.photo.taken.position)

    @cached_property
    def reading(self) -> Reading | None:
        """The name stands whether or not an outline can be had."""
        if self._names_only and self.reader.is_outdoors and self.model_input.reading is None:
            return None
        with suppress(NoLeafError, WeightsError):
            if Flag.NOT_LEAF_LIKE not in (reading := self.reader.main_leaf).leaf.flags:
                return reading
        return None

    def measurement(self) -> Measurement:
        if self.reading is None:
            page = self.reader.photo.page
            return Measurement.without_outline(self.reader.source.name, page, self.reader.numbering.first_leaf(page))
        return Measurement.of(self.reader.numbered_main_leaf, whole_leaf=self._whole_leaf)

    def picture(self) -> Pixels:
        return (
            self.reader.photo.view.picture(PICTURE_PX) if self.reading is None else close_up(self.reading, PICTURE_PX)
        )


def examine(
    given: ImageInput | Reading, model: Model, settings: Settings, pictures: bool = True, names_only: bool = False
) -> Iterator[PhotoResult | Failure]:
    """What each page shows."""

    def of_page(reader: PageReader) -> PhotoResult:
        page = PhotoAnalysis(reader, model, names_only)
        measurement = page.measurement()
        when, rows = reader.photo.taken.when, reader.source.corrections
        leaf = reader.numbered_main_leaf if page.reading else None
        return PhotoResult(
            replace(page.evidence, flags=measurement.flags),
            measurement,
            page.picture() if pictures else None,
            when.date().isoformat() if when else None,
            given_name(rows, reader.photo.page, leaf, model.species),
        )

    if isinstance(given, ImageInput):
        yield from each_page(given, settings, of_page)
    else:
        evidence, whole_leaf = _evidence(
            input_from_reading(given, METHODS[model.method].descriptors_with_traits), model
        )
        measurement = Measurement.of(given, whole_leaf=whole_leaf)
        yield PhotoResult(evidence, measurement, close_up(given, PICTURE_PX) if pictures else None)


def _evidence(model_input: ModelInput, model: Model) -> tuple[Evidence, WholeLeaf]:
    reading, view = model_input.reading, model_input.view
    vectors = model_input.vectors((*METHODS[model.method].descriptors_with_traits, *model.further_descriptors))
    check_foliage(model_input, vectors)
    (evidence,) = Evidence.of([vectors], model)
    if view is not None and model.uses_imagenet:
        try:
            evidence = evidence.with_imagenet(crop_embeddings(view), model)
        except WeightsError as error:
            evidence = replace(evidence, notes=[f"Named without its second network, which is less accurate: {error}."])
    probabilities = pooled([evidence], model, model.prior(None))
    if model.uses_imagenet:
        check_is_plant(model_input, vectors, float(probabilities.max()))
    if model.expert:
        evidence = replace(evidence, expert=model.expert.opinion(model_input.picture, model.species))
    shown = upright_crop(reading) if reading else model_input.picture
    thumbnail = cv2.resize(shown, (THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
    whole_leaf = whole_leaf_type(model, vectors, probabilities)
    return replace(evidence, thumbnail=thumbnail, flags=reading.flags if reading else ()), whole_leaf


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
