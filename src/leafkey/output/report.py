"""Self-contained HTML reports. They hold redrawn pixels only, so no photo's metadata reaches them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import jinja2
import numpy as np
from jinja2.environment import TemplateStream

from leafkey.errors import Failure
from leafkey.geometry.raster import shrink
from leafkey.imaging.photo import read_photo
from leafkey.output.charts import Charts
from leafkey.output.output_files import OutputFile
from leafkey.output.overlay import with_legend
from leafkey.output.pictures import data_url
from leafkey.output.thumbnails import Thumbnail
from leafkey.output.writers import Result, named_record, printable
from leafkey.traits.fields import FLAGS

if TYPE_CHECKING:
    from leafkey.training.metrics import Evaluation

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("leafkey.output"), autoescape=True)
TEMPLATES.filters |= {"printable": lambda text: printable(str(text)), "percent": lambda share: f"{share:.1%}"}
_MATRIX_CLASSES = 60


def render(template: str, report: OutputFile, **context: Any) -> None:
    _write(TEMPLATES.get_template(template).stream(**context), report)


def _write(page: TemplateStream, report: OutputFile) -> None:
    with report.whole() as scratch:
        page.dump(str(scratch), "utf-8")


class LeafCards:
    """Cards wait in two streams, so that flagged ones can come first, and thousands on disk cost no memory."""

    def __init__(self, flagged: IO[str], clear: IO[str]) -> None:
        self.piles = {True: flagged, False: clear}
        self.counts = {True: 0, False: 0}

    def add(self, result: Result, thumbnail: Thumbnail | None) -> None:
        flagged = isinstance(result, Failure) or (bool(result["flags"]) and "checked" not in result["corrected"])
        self.piles[flagged].write(
            TEMPLATES.get_template("card.html").render(leaf=named_record(result), thumbnail=thumbnail, meanings=FLAGS)
        )
        self.counts[flagged] += 1

    def page(self, title: str, charts: Charts | None) -> TemplateStream:
        for pile in self.piles.values():
            pile.seek(0)
        return TEMPLATES.get_template("leaves.html").stream(
            title=title,
            piles=self.piles,
            counts=self.counts,
            legend=data_url(with_legend(np.zeros((0, 800, 3), np.uint8))),
            **(charts.context() if charts else {}),
        )


@contextmanager
def leaf_report(report: OutputFile, title: str, charts: Charts | None = None) -> Iterator[LeafCards]:
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as flagged,
        tempfile.TemporaryFile("w+", encoding="utf-8") as clear,
    ):
        cards = LeafCards(flagged, clear)
        yield cards
        _write(cards.page(title, charts), report)


def evaluation_report(report: OutputFile, evaluation: "Evaluation") -> None:
    confusion = evaluation.confusion
    errors = confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * confusion.diagonal()
    present = (confusion.sum(axis=0) + confusion.sum(axis=1)).nonzero()[0]
    shown = sorted(sorted(present, key=lambda label: -errors[label])[:_MATRIX_CLASSES])
    shares = confusion / confusion.sum(axis=1, keepdims=True).clip(1e-9)
    mistakes = [
        (example, answer, data_url(shrink(read_photo(example.path).pixels, 300), 65))
        for example, answer in evaluation.worst_mistakes(24)
    ]
    render(
        "evaluation.html",
        report,
        title="Evaluation",
        summary=evaluation.summary(),
        names=evaluation.classes[shown].tolist(),
        matrix=shares[shown][:, shown].tolist(),
        left_out=len(present) - len(shown),
        mistakes=mistakes,
    )
