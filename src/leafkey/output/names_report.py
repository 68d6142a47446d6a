"""The report of `identify`: photos grouped by their name, beside the species' picture."""

import os
import tempfile
from collections import defaultdict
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
from leafkey.species.table import genus_of, in_words, lookup
from leafkey.terms import Verdict
from leafkey.traits.measurement import Record


class NameCards:
    """Cards wait on disk, so that thousands cost no memory. Those with no name, and failures, go under None."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self.names = spool, SpeciesList()
        self.spans: dict[str | None, list[tuple[int, int]]] = {}
        self._votes: defaultdict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def add(self, result: Result, picture: Pixels | None) -> None:
        record, image = named_record(result), None if picture is None else data_url(picture, 65)
        card = TEMPLATES.get_template("name_card.html").render(photo=record, image=image).encode()
        self.spans.setdefault(record.get("name"), []).append((self._spool.seek(0, os.SEEK_END), len(card)))
        self._spool.write(card)
        self.names.add(result)
        if record.get("verdict") == Verdict.GENUS:
            for candidate in record["candidates"]:
                if genus_of(candidate["species"]) == record["name"]:
                    self._votes[record["name"]][candidate["species"]] += candidate["probability"]

    def likeliest_species(self, name: str) -> str:
        """The species that stands for a genus; any other name as it is."""
        return max(self._votes[name], key=self._votes[name].__getitem__) if name in self._votes else name

    def under(self, name: str | None) -> Iterator[str]:
        for start, length in self.spans[name]:
            self._spool.seek(start)
            yield self._spool.read(length).decode()


def _group(row: Record, species: str, model: Model) -> Record:
    return row | {
        "picture": species_picture(model, species),
        "likeliest": in_words(species) if species != row["name"] else None,
        "marks": lookup(species).marks(may_touch=not row["warning"]),
    }


@contextmanager
def names_report(report: OutputFile, model: Model) -> Iterator[NameCards]:
    with tempfile.TemporaryFile() as spool:
        cards = NameCards(spool)
        yield cards
        rows = cards.names.rows()
        groups = [_group(row, cards.likeliest_species(row["name"]), model) for row in rows if row["name"]]
        warnings = list(dict.fromkeys(row["warning"] for row in rows if row["warning"]))
        render("names.html", report, title="Identified trees", groups=groups, cards=cards, warnings=warnings)
