"""The field guide's requests: a name first, then an outline, the steps behind them, and the notebook's export."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from leafkey.errors import LeafkeyError, NoLeafError
from leafkey.identifying import PhotoAnalysis
from leafkey.naming.answer import Evidence, NamingOptions, conclude
from leafkey.naming.model import Model
from leafkey.output.darwin_core import Observation, write_observations
from leafkey.output.pictures import data_url
from leafkey.output.stages import Step, paper_views
from leafkey.output.steps import steps_to_name
from leafkey.reading.page_reader import PageReader
from leafkey.reading.pages import Settings
from leafkey.web.api import MAX_FILES, ModelAtHand, Pair
from leafkey.web.replies import csv_reply
from leafkey.web.shelf import Shelf
from leafkey.web.wording import in_page_words


class Shown(BaseModel):
    """One photo, and the leaf on it that was tapped."""

    digest: str
    point: Pair | None = None


class Tree(BaseModel):
    photos: Annotated[list[Shown], Field(min_length=1, max_length=MAX_FILES)]
    near: Pair | None = None


def tree_routes(shelf: Shelf, model_at_hand: ModelAtHand) -> APIRouter:
    routes = APIRouter()

    @contextmanager
    def examined(shown: Shown, model: Model) -> Iterator[PhotoAnalysis]:
        with shelf.opened(shown.digest) as page:
            reader = PageReader(page.photo, None, Settings(point=shown.point), page.findings)
            yield page.findings.once((model.method, shown.point), lambda: PhotoAnalysis(reader, model))

    def evidence_in(shown: Shown, model: Model) -> Evidence | str:
        try:
            with examined(shown, model) as page:
                return page.evidence
        except LeafkeyError as error:
            return in_page_words(str(error))

    @routes.post("/name")
    def name(tree: Tree) -> Response:
        """The answer as it is explained for each photo, or why that photo plays no part."""
        model, notes = model_at_hand()
        seen = [evidence_in(shown, model) for shown in tree.photos]
        sound = [one for one in seen if isinstance(one, Evidence)]
        answers = iter(
            conclude(sound, model, NamingOptions(near=tree.near), list(map(in_page_words, notes))) if sound else ()
        )
        return JSONResponse([{"error": one} if isinstance(one, str) else asdict(next(answers)) for one in seen])

    @routes.post("/outline")
    def outline(shown: Shown) -> Response:
        with examined(shown, model_at_hand()[0]) as page:
            return JSONResponse(page.measurement().record)

    @routes.post("/steps")
    def steps(shown: Shown) -> list[dict[str, Any]]:
        with examined(shown, model_at_hand()[0]) as page:
            return _illustrated(steps_to_name(page.model_input, page.evidence, page.model))

    @routes.post("/papers")
    def papers(shown: Shown) -> list[dict[str, Any]]:
        with examined(shown, model_at_hand()[0]) as page:
            if page.reading is None:
                raise NoLeafError("these views need one leaf's outline; tap a leaf, or lay one on plain paper")
            return _illustrated(paper_views(page.reading).values())

    @routes.post("/observations")
    def observations(kept: list[Observation]) -> Response:
        return csv_reply(lambda stream: write_observations(stream, kept))

    return routes


def _illustrated(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [
        {"title": step.title, "text": step.text, "image": None if step.picture is None else data_url(step.picture)}
        for step in steps
    ]
