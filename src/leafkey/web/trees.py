"""The field guide's requests: a name first, then an outline, and the steps behind them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from leafkey import __version__
from leafkey.errors import LeafkeyError, NoLeafError, WeightsError
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.evidence import Evidence
from leafkey.naming.model import Model
from leafkey.output.pictures import data_url
from leafkey.output.stages import Step, paper_views
from leafkey.output.steps import steps_to_name
from leafkey.photo_analysis import PhotoAnalysis
from leafkey.reading.inputs import Settings
from leafkey.reading.page_reader import PageReader
from leafkey.web.api import MAX_FILES, ModelLoader, Pair
from leafkey.web.files import FileStore
from leafkey.web.wording import in_page_words


class TreePhoto(BaseModel):
    """One photo, and the leaf on it that was tapped."""

    digest: str
    point: Pair | None = None


class Tree(BaseModel):
    photos: Annotated[list[TreePhoto], Field(min_length=1, max_length=MAX_FILES)]
    near: Pair | None = None


def tree_routes(files: FileStore, load_model: ModelLoader) -> APIRouter:
    routes = APIRouter()

    @contextmanager
    def examined(photo: TreePhoto, model: Model) -> Iterator[PhotoAnalysis]:
        with files.opened(photo.digest) as page:
            if (key := (model.method, photo.point)) not in page.analyses:
                reader = PageReader(page.photo, settings=Settings(point=photo.point), cache=page.cache)
                page.analyses[key] = PhotoAnalysis(reader, model)
            yield page.analyses[key]

    def evidence_in(photo: TreePhoto, model: Model) -> Evidence | str:
        try:
            with examined(photo, model) as page:
                return page.evidence
        except WeightsError:
            # No fault of the photo's, so it must not be refused.
            raise
        except LeafkeyError as error:
            return in_page_words(str(error))

    @routes.post("/name")
    def name(tree: Tree) -> Response:
        """The answer as it is explained for each photo, or why that photo plays no part."""
        model, notes = load_model()
        evidence = [evidence_in(photo, model) for photo in tree.photos]
        usable = [one for one in evidence if isinstance(one, Evidence)]
        answers = iter(
            conclude(usable, model, NamingOptions(near=tree.near), list(map(in_page_words, notes))) if usable else ()
        )
        each = [{"error": one} if isinstance(one, str) else asdict(next(answers)) for one in evidence]
        return JSONResponse({"answers": each, "version": __version__, "model": model.description})

    @routes.post("/outline")
    def outline(photo: TreePhoto) -> Response:
        with examined(photo, load_model()[0]) as page:
            return JSONResponse(page.measurement().record)

    @routes.post("/steps")
    def steps(photo: TreePhoto) -> list[dict[str, Any]]:
        with examined(photo, load_model()[0]) as page:
            return _illustrated(steps_to_name(page.model_input, page.evidence, page.model))

    @routes.post("/papers")
    def papers(photo: TreePhoto) -> list[dict[str, Any]]:
        with examined(photo, load_model()[0]) as page:
            if page.reading is None:
                raise NoLeafError("these views need one leaf's outline; tap a leaf, or lay one on plain paper")
            return _illustrated(paper_views(page.reading).values())

    return routes


def _illustrated(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [
        {"title": step.title, "text": step.text, "image": None if step.picture is None else data_url(step.picture)}
        for step in steps
    ]
