"""Gather the evidence of one photo: what the model makes of it, and its main leaf."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import cv2

from leafkey.arrays import Pixels
from leafkey.errors import Failure, NoLeafError, WeightsError
from leafkey.naming.descriptors.upright_crop import upright_crop
from leafkey.naming.evidence import Evidence
from leafkey.naming.given_name import GivenName, given_name
from leafkey.naming.imagenet_classes import crop_embeddings
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.model_input import ModelInput, check_foliage, check_is_plant, input_from_page, input_from_reading
from leafkey.naming.pooling import pooled
from leafkey.naming.whole_leaf_type import whole_leaf_type
from leafkey.output.overlay import close_up
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, each_page
from leafkey.reading.reading import Reading
from leafkey.terms import Flag
from leafkey.traits.measurement import Measurement
from leafkey.traits.outdoors import WholeLeaf

PICTURE_PX = 340
THUMBNAIL_PX = 32


@dataclass(frozen=True, eq=False)
class PhotoResult:
    """One page, ready to be joined with others of its tree."""

    evidence: Evidence
    measurement: Measurement
    picture: Pixels | None
    date: str | None = None
    given_name: GivenName | None = None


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
