"""The application. docs/web.md describes the routes that scripts may use; those under /page are the page's own."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.formparsers import MultiPartParser

from leafkey import __version__
from leafkey.errors import LeafkeyError
from leafkey.identifying import chosen_model
from leafkey.naming.model import Model
from leafkey.networks import weights
from leafkey.reading.corrections import SCALE_FIELDS
from leafkey.training.model_file import BUILT_IN, model_from
from leafkey.web.api import api_routes
from leafkey.web.batch import batch_routes
from leafkey.web.files import FileStore, file_routes
from leafkey.web.folder import Folder
from leafkey.web.folder_routes import folder_routes
from leafkey.web.guard import Access, Guard
from leafkey.web.guide import guide_routes
from leafkey.web.metadata_routes import metadata_routes
from leafkey.web.replies import json_reply
from leafkey.web.results import results_routes
from leafkey.web.trees import tree_routes
from leafkey.web.uploads import upload_routes
from leafkey.web.wording import in_page_words
from leafkey.web.workbench import workbench_routes

_STATIC = Path(__file__).parent / "static"


def create_app(
    own_model: Model | None = None, access: Access | None = None, folder: Path | None = None, expert: str | None = None
) -> FastAPI:
    """With a `folder`, the workbench works on its images and tables in place of uploads."""
    access, study = access or Access(), Folder(folder) if folder else None
    files = FileStore(study)
    # Windows takes these from its registry, where programs set them to text/plain; browsers then refuse them.
    for suffix, kind in ((".js", "text/javascript"), (".css", "text/css"), (".html", "text/html")):
        mimetypes.add_type(kind, suffix)
    # A larger upload would be spooled to disk.
    MultiPartParser.spool_max_size = max(MultiPartParser.spool_max_size, access.max_upload_mb * 10**6)

    def model() -> tuple[Model, tuple[str, ...]]:
        return chosen_model(own_model, expert)

    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="leafkey", version=__version__, docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(Guard, access=access)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for routes in (guide_routes(lambda: own_model or model_from(BUILT_IN)), api_routes(model)):
        app.include_router(routes, prefix="/api")
    for routes in (
        file_routes(files),
        tree_routes(files, model),
        upload_routes(),
        batch_routes(files, study),
        workbench_routes(files),
        metadata_routes(study),
        results_routes(files, study),
        *([folder_routes(study)] if study else []),
    ):
        app.include_router(routes, prefix="/page", include_in_schema=False)

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    @app.get("/page/setup", include_in_schema=False)
    async def setup() -> Response:
        return json_reply({"folder": study and (study.root.name or str(study.root)), "scale_fields": SCALE_FIELDS})

    @app.get("/api/status")
    async def status() -> dict[str, Any]:
        return {
            "version": __version__,
            "downloading_mb": sum(one.megabytes for one in tuple(weights.downloading)),
            "downloaded_mb": sum(one.megabytes_fetched for one in tuple(weights.downloading)),
            "max_upload_mb": access.max_upload_mb,
        }

    @app.exception_handler(LeafkeyError)
    def explained(request: Request, error: LeafkeyError) -> Response:
        is_for_page = request.url.path.startswith("/page")
        return json_reply({"detail": in_page_words(str(error)) if is_for_page else str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    def refused(request: Request, error: RequestValidationError) -> Response:
        # FastAPI's own reply repeats the input, which may be NaN or bytes and so not JSON.
        faults = [{key: fault[key] for key in ("type", "loc", "msg")} for fault in error.errors()[:20]]
        return json_reply({"detail": faults}, 422)

    return app
