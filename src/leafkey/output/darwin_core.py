"""Identifications as Darwin Core occurrences, for the JSON API. The page writes its notebook itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TextIO
from uuid import uuid4

from leafkey import __version__
from leafkey.output.writers import row_writer
from leafkey.species.places import Position
from leafkey.species.table import family_of, genus_of, in_words
from leafkey.terms import Verdict
from leafkey.traits.measurement import Record

_COLUMNS = (
    "occurrenceID", "basisOfRecord", "eventDate", "scientificName", "taxonRank", "kingdom", "family", "genus",
    "vernacularName", "identifiedBy", "dateIdentified", "identificationVerificationStatus", "identificationRemarks",
    "occurrenceRemarks", "decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters",
    "locality",
)  # fmt: skip


@dataclass(frozen=True)
class Observation:
    verdict: Verdict
    name: str | None
    summary: str
    description: str | None = None
    when: str | None = None
    """In ISO 8601."""
    position: Position | None = field(default=None, repr=False)


def write_observations(stream: TextIO, observations: Iterable[Observation]) -> None:
    write = row_writer(stream, _COLUMNS)
    for one in observations:
        write(_row(one))


def _row(one: Observation) -> Record:
    row: Record = {
        "occurrenceID": uuid4().urn,
        "basisOfRecord": "MachineObservation",
        "eventDate": one.when,
        "scientificName": one.name or "Plantae",
        "taxonRank": one.verdict if one.name else "kingdom",
        "kingdom": "Plantae",
        "identifiedBy": f"leafkey {__version__}",
        "dateIdentified": datetime.now(UTC).date().isoformat(),
        "identificationVerificationStatus": "unverified",
        "identificationRemarks": f"Machine identification from a leaf image. {one.summary}",
        "occurrenceRemarks": one.description,
    }
    if one.name:
        words = in_words(one.name)
        row |= {
            "family": family_of(one.name),
            "genus": genus_of(one.name),
            "vernacularName": words * (words != one.name),
        }
    if one.position:
        row |= {"decimalLatitude": one.position[0], "decimalLongitude": one.position[1], "geodeticDatum": "WGS84"}
    return row
