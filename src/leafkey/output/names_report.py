"""The report of `identify`: photos grouped by their name, beside the species' picture."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from leafkey.arrays import Pixels
from leafkey.naming.model import Model
from leafkey.output.output_files import OutputFile
from leafkey.output.pictures import data_url
from leafkey.output.report import TEMPLATES, render
from leafkey.output.species_drawing import species_picture
from leafkey.output.species_list import SpeciesList
from leafkey.output.writers import Result, named_record
from leafkey.species.table import lookup


class NameCards:
    """Cards wait on disk, so that thousands cost no memory. Those with no name, and failures, go under None."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self.names = spool, SpeciesList()
        self.spans: dict[str | None, list[tuple[int, int]]] = {}

    def add(self, result: Result, picture: Pixels | None) -> None:
        record, image = named_record(result), None if picture is None else data_url(picture, 65)
        card = TEMPLATES.get_template("name_card.html").render(photo=record, image=image).encode()
        self.spans.setdefault(record.get("name"), []).append((self._spool.seek(0, os.SEEK_END), len(card)))
        self._spool.write(card)
        self.names.add(result)

    def under(self, name: str | None) -> Iterator[str]:
        for start, length in self.spans[name]:
            self._spool.seek(start)
            yield self._spool.read(length).decode()


@contextmanager
def names_report(report: OutputFile, model: Model) -> Iterator[NameCards]:
    with tempfile.TemporaryFile() as spool:
        cards = NameCards(spool)
        yield cards
        rows = cards.names.rows()
        groups = [
            row
            | {"picture": species_picture(model, row["name"]), "marks": lookup(row["name"]).marks(not row["warning"])}
            for row in rows
            if row["name"]
        ]
        warnings = list(dict.fromkeys(row["warning"] for row in rows if row["warning"]))
        render("names.html", report, title="Identified trees", groups=groups, cards=cards, warnings=warnings)
