"""The routes. docs/web.md describes each."""

import io
import threading
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, File, Form, HTTPException, Request, UploadFile
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from PIL import Image
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from leafkey import __version__
from leafkey.drawn.painting import EXAMPLES, example
from leafkey.errors import LeafkeyError
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import shrink
from leafkey.identifying import default_model
from leafkey.imaging.metadata import circumstances
from leafkey.imaging.photo import Photo, read_photo
from leafkey.jobs.identify import Examined, answered, examine_file
from leafkey.jobs.measure import failure, measure_records
from leafkey.measuring import MeasureSettings, measure_main_leaf
from leafkey.networks import weights
from leafkey.output.darwin_core import write_observation
from leafkey.output.pictures import data_url
from leafkey.output.stages import stage_pictures
from leafkey.output.writers import traits_writer
from leafkey.species.table import lookup
from leafkey.training.model import Model
from leafkey.training.model_file import built_in_model
from leafkey.traits.catalogue import FLAGS
from leafkey.traits.glossary import GLOSSARY
from leafkey.traits.measurement import Record
from leafkey.web.guard import Access, Guard

MAX_FILES = 12
_STATIC = Path(__file__).parent / "static"
_VIEW_PX = 1400
_POINTS = TypeAdapter(list[tuple[FiniteFloat, FiniteFloat] | None])

Files = Annotated[list[UploadFile], File(max_length=MAX_FILES)]
Flag = Annotated[bool, Form()]
Number = Annotated[float | None, Form()]
PointList = Annotated[str, Form()]


def create_app(own_model: Model | None = None, access: Access | None = None) -> FastAPI:
    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="leafkey", version=__version__, docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(Guard, access=access or Access())
    app.mount("/static", StaticFiles(directory=_STATIC))
    _add_guide(app, own_model or built_in_model("shape"))
    _add_analysis(app, own_model)

    @app.exception_handler(LeafkeyError)
    def explained(request: Request, error: LeafkeyError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    return app


def _add_guide(app: FastAPI, model: Model) -> None:
    terms = {term.name: term for term in GLOSSARY}

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/status")
    def status() -> dict[str, Any]:
        return {"version": __version__, "downloading_mb": sum(one.megabytes for one in tuple(weights.downloading))}

    @app.get("/api/species")
    def species() -> list[dict[str, Any]]:
        return [
            {"species": name, "outline": simplify(model.profiles.outline(label), 0.002).round(3).tolist()}
            | {field: getattr(lookup(name), field) for field in ("common_name", "family", "native")}
            for label, name in enumerate(model.species)
        ]

    @app.get("/api/glossary")
    def glossary() -> dict[str, Any]:
        return {
            "terms": [{"name": term.name, "group": term.group, "definition": term.definition} for term in GLOSSARY],
            "flags": FLAGS,
        }

    @app.get("/api/glossary/{name}.svg")
    def drawing(name: str) -> Response:
        if name not in terms:
            raise HTTPException(404, "There is no such term.")
        return Response(terms[name].svg(), media_type="image/svg+xml")

    @app.get("/api/examples")
    def examples() -> list[str]:
        return list(EXAMPLES)

    @app.get("/api/examples/{name}.jpg")
    def example_photo(name: str) -> Response:
        if name not in EXAMPLES:
            raise HTTPException(404, "There is no such example.")
        return Response(_example_jpeg(name), media_type="image/jpeg")


def _add_analysis(app: FastAPI, own_model: Model | None) -> None:
    # One image at a time bounds memory, and each uses every core anyway.
    one_at_a_time = threading.Lock()

    def identified(
        files: list[UploadFile], points: str, same_tree: bool, top: int = 5, pictures: bool = False
    ) -> dict[str, Any]:
        examined, views = [], []
        with one_at_a_time:
            model, notes = (own_model, ()) if own_model else default_model()
            for file, point in zip(files, _points(points, len(files)), strict=True):
                name, view = file.filename or "", None
                try:
                    photo = read_photo(file.file)
                    examined.append(examine_file(name, photo, model, point))
                    view = _view(photo) if pictures else None
                except LeafkeyError as error:
                    examined.append(Examined(failure(name, error)))
                views.append(view)
        records = [record for record, _ in answered(examined, model, same_tree=same_tree, top=top, notes=notes)]
        return {"records": records} | ({"pictures": views} if pictures else {})

    @app.post("/api/identify")
    def identify(
        files: Files,
        points: PointList = "",
        same_tree: Flag = False,
        top: Annotated[int, Form(ge=1)] = 5,
        pictures: Flag = False,
    ) -> Response:
        return JSONResponse(identified(files, points, same_tree, top, pictures))

    @app.post("/api/measure")
    def measure(
        files: Files,
        dpi: Number = None,
        px_per_cm: Number = None,
        dots_cm: Number = None,
        all_objects: Flag = False,
        pictures: Flag = False,
    ) -> Response:
        settings = MeasureSettings(dpi, px_per_cm, dots_cm, None, all_objects)
        views: list[dict[str, Any]] = []

        def keep_view(photo: Photo, _: object) -> None:
            views.extend([_view(photo)] if pictures else [])

        with one_at_a_time:
            records = [
                record
                for file in files
                for record in measure_records(file.filename or "", file.file, settings, keep_view)
            ]
        return JSONResponse({"records": records} | ({"pictures": views} if pictures else {}))

    @app.post("/api/stages")
    def stages(files: Files, points: PointList = "") -> dict[str, str]:
        with one_at_a_time:
            photo = read_photo(files[0].file)
            measured = measure_main_leaf(photo, _points(points, len(files))[0])
            return {name: data_url(picture) for name, picture in stage_pictures(photo.pixels, measured).items()}

    @app.post("/api/observation")
    def observation(files: Files, points: PointList = "", location: Flag = False) -> Response:
        record = identified(files, points, same_tree=True)["records"][0]
        if "error" in record:
            raise HTTPException(422, record["error"])
        files[0].file.seek(0)
        stream = io.StringIO()
        write_observation(stream, record, circumstances(files[0].file), location)
        return _csv(stream)

    @app.post("/api/table")
    def table(records: list[Record]) -> Response:
        stream = io.StringIO()
        write = traits_writer(stream)
        for record in records:
            write(record)
        return _csv(stream)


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
    """The photo as leafkey saw it, in a form that every browser shows."""
    height, width = photo.pixels.shape[:2]
    return {"image": data_url(shrink(photo.pixels, _VIEW_PX)), "width": width, "height": height, "page": photo.page}


def _csv(stream: io.StringIO) -> Response:
    return Response(stream.getvalue().encode(errors="replace"), media_type="text/csv")


@cache
def _example_jpeg(name: str) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(example(name)).save(encoded, "JPEG", quality=92)
    return encoded.getvalue()
