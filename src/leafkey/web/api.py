"""The JSON API: each request brings its files, and nothing of them is kept."""

import threading
from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import APIRouter, File, Form, HTTPException, UploadFile
from fastapi.responses import JSONResponse, Response
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from leafkey.errors import Failure
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import shrink
from leafkey.identifying import Identification, answered
from leafkey.imaging.photo import Photo, read_photo
from leafkey.measuring import measured, readings_in
from leafkey.naming.answer import NamingOptions
from leafkey.naming.model import Model
from leafkey.output.darwin_core import Observation, write_observations
from leafkey.output.overlay import leaf_mask
from leafkey.output.pictures import data_url
from leafkey.output.stages import paper_views
from leafkey.output.writers import named_record
from leafkey.photo_analysis import PhotoResult, examine
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, each_page
from leafkey.reading.reading import Page, Reading
from leafkey.species.places import position_of
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Record
from leafkey.web.replies import table_reply, text_reply

MAX_FILES = 12
_VIEW_PX, _MASK_PX = 1400, 640
Pair: TypeAlias = tuple[FiniteFloat, FiniteFloat]
Result = TypeVar("Result")
_POINTS = TypeAdapter(list[Pair | None])

ModelLoader: TypeAlias = Callable[[], tuple[Model, tuple[str, ...]]]
"""Gives the model to name with, and any notes on why it is that one."""
Files = Annotated[list[UploadFile], File(max_length=MAX_FILES)]
Switch = Annotated[bool, Form()]
Number = Annotated[float | None, Form()]
Text = Annotated[str, Form()]


def api_routes(load_model: ModelLoader) -> APIRouter:
    routes = APIRouter()
    # One image at a time bounds memory, and each uses every core anyway.
    one_at_a_time = threading.Lock()

    def identified(
        files: list[UploadFile], points: str, options: NamingOptions, same_tree: bool
    ) -> list[Identification | Failure]:
        with one_at_a_time:
            model, notes = load_model()
            pages: list[PhotoResult | Failure] = [
                page
                for file, point in zip(files, _points(points, len(files)), strict=True)
                for page in examine(_source(file), model, Settings(point=point), pictures=False)
            ]
        return list(answered(pages, model, options, same_tree, notes))

    @routes.post("/identify")
    def identify(
        files: Files,
        points: Text = "",
        same_tree: Switch = False,
        top: Annotated[int, Form(ge=1)] = 5,
        near: Text = "",
        anywhere: Switch = False,
        pictures: Switch = False,
    ) -> Response:
        options = NamingOptions(top, near=position_of(near) if near else None, anywhere=anywhere)
        reply: dict[str, Any] = {"records": list(map(named_record, identified(files, points, options, same_tree)))}
        if pictures:
            with one_at_a_time:
                pages = (page for file in files for page in _each_photo(file, _view))
                reply["pictures"] = [None if isinstance(page, Failure) else page for page in pages]
        return JSONResponse(reply)

    @routes.post("/measure")
    def measure(
        files: Files,
        dpi: Number = None,
        px_per_cm: Number = None,
        paper: Annotated[str | None, Form()] = None,
        markers_cm: Annotated[str | None, Form()] = None,
        dots_cm: Number = None,
        ruler: Switch = False,
        reference_cm2: Number = None,
        leaflets: Switch = False,
        all_objects: Switch = False,
        pictures: Switch = False,
    ) -> Response:
        settings = Settings.among(locals())
        views: list[dict[str, Any]] = []

        def keep_view(reader: PageReader, page: Page, _: list[Reading]) -> None:
            views.append(
                _view(reader.photo) | {"left_out": [simplify(outline, 1).round().tolist() for outline in page.left_out]}
            )

        with one_at_a_time:
            readings = (
                one for file in files for one in readings_in(_source(file), settings, keep_view if pictures else None)
            )
            records = [named_record(measured(one)) for one in readings]
        return JSONResponse({"records": records} | ({"pictures": views} if pictures else {}))

    @routes.post("/stages")
    def stages(files: Files, points: Text = "") -> dict[str, str]:
        with one_at_a_time:
            photo = read_photo(files[0].file)
            reading = PageReader(photo, settings=Settings(point=_points(points, len(files))[0])).main_leaf
            pictures = {name: view.picture for name, view in paper_views(reading).items()}
            pictures["mask"] = 255 - shrink(leaf_mask(photo.pixels.shape, [reading]), _MASK_PX)
            return {name: data_url(picture) for name, picture in pictures.items() if picture is not None}

    @routes.post("/observation")
    def observation(
        files: Files, points: Text = "", location: Switch = False, near: Text = "", anywhere: Switch = False
    ) -> Response:
        options = NamingOptions(near=position_of(near) if near else None, anywhere=anywhere)
        result = identified(files, points, options, same_tree=True)[0]
        if isinstance(result, Failure):
            raise HTTPException(422, result.error)
        with one_at_a_time:
            pages = [page for file in files for page in _each_photo(file, lambda photo: photo.taken)]
        taken = [page for page in pages if not isinstance(page, Failure)]
        when = next((one.when.isoformat() for one in taken if one.when), None)
        position = next((one.position for one in taken if one.position and location), None)
        row = Observation(result.verdict, result.name, result.summary, result["description"], when, position)
        return text_reply(lambda stream: write_observations(stream, [row]))

    @routes.post("/table")
    def table(records: list[Record]) -> Response:
        return table_reply(COLUMNS, records)

    return routes


def _source(file: UploadFile) -> ImageInput:
    return ImageInput(file.file, file.filename or "")


def _each_photo(file: UploadFile, work: Callable[[Photo], Result]) -> Iterator[Result | Failure]:
    return each_page(_source(file), Settings(), lambda reader: work(reader.photo))


def _points(text: str, count: int) -> list[tuple[float, float] | None]:
    if not text:
        return [None] * count
    try:
        points = _POINTS.validate_json(text)
    except ValidationError:
        points = []
    if len(points) != count:
        raise HTTPException(422, "`points` must be a JSON list with [x, y] or null for each file.")
    return points


def _view(photo: Photo) -> dict[str, Any]:
    """The upright sRGB image as a data URL, with its full size."""
    height, width = photo.pixels.shape[:2]
    return {
        "image": data_url(photo.view.picture(_VIEW_PX)),
        "width": width,
        "height": height,
        "page": photo.page,
    }
