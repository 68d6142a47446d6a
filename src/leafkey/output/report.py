"""Self-contained HTML reports. They hold redrawn pixels only, so no photo's metadata reaches them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import jinja2

from leafkey.atomic import replacing
from leafkey.geometry.raster import shrink
from leafkey.imaging.photo import read_photo
from leafkey.output.pictures import data_url
from leafkey.output.writers import printable
from leafkey.traits.catalogue import FLAGS
from leafkey.traits.measurement import Record

if TYPE_CHECKING:
    from leafkey.training.outcome import Evaluation

_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("leafkey.output"), autoescape=True)
_TEMPLATES.filters |= {"printable": lambda text: printable(str(text)), "percent": lambda share: f"{share:.1%}"}
_MATRIX_CLASSES = 60


def _render(template: str, path: Path, **context: Any) -> None:
    with replacing(path) as scratch:
        _TEMPLATES.get_template(template).stream(**context).dump(str(scratch), "utf-8")


class LeafCards:
    """Cards wait on disk, in two piles, so that thousands cost no memory and flagged ones can come first."""

    def __init__(self, flagged: IO[str], clear: IO[str]) -> None:
        self.piles = {True: flagged, False: clear}
        self.counts = {True: 0, False: 0}

    def add(self, record: Record, thumbnail: str | None) -> None:
        flagged = bool("error" in record or record["flags"] or record.get("verdict") == "unknown")
        self.piles[flagged].write(
            _TEMPLATES.get_template("card.html").render(leaf=record, thumbnail=thumbnail, meanings=FLAGS)
        )
        self.counts[flagged] += 1


@contextmanager
def leaf_report(path: Path, title: str) -> Iterator[LeafCards]:
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as flagged,
        tempfile.TemporaryFile("w+", encoding="utf-8") as clear,
    ):
        cards = LeafCards(flagged, clear)
        yield cards
        flagged.seek(0)
        clear.seek(0)
        _render("leaves.html", path, title=title, piles=cards.piles, counts=cards.counts)


def evaluation_report(path: Path, evaluation: "Evaluation") -> None:
    confusion = evaluation.confusion
    errors = confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * confusion.diagonal()
    present = (confusion.sum(axis=0) + confusion.sum(axis=1)).nonzero()[0]
    shown = sorted(sorted(present, key=lambda label: -errors[label])[:_MATRIX_CLASSES])
    shares = confusion / confusion.sum(axis=1, keepdims=True).clip(1e-9)
    mistakes = [
        (example, answer, data_url(shrink(read_photo(example.path).pixels, 300), 65))
        for example, answer in evaluation.worst_mistakes(24)
    ]
    _render(
        "evaluation.html",
        path,
        title="Evaluation",
        summary=evaluation.summary(),
        names=evaluation.classes[shown].tolist(),
        matrix=shares[shown][:, shown].tolist(),
        left_out=len(present) - len(shown),
        mistakes=mistakes,
    )
