"""An identification as one Darwin Core occurrence."""

import uuid
from datetime import UTC, datetime
from typing import TextIO

from leafkey import __version__
from leafkey.imaging.metadata import Circumstances
from leafkey.output.writers import row_writer
from leafkey.species.table import genus_of, lookup
from leafkey.traits.measurement import Record


def write_observation(stream: TextIO, record: Record, taken: Circumstances, with_location: bool) -> None:
    species = lookup(record["name"] if record["verdict"] == "species" else "")
    row: Record = {
        "occurrenceID": f"urn:uuid:{uuid.uuid4()}",
        "basisOfRecord": "MachineObservation",
        "eventDate": taken.when and taken.when.isoformat(),
        "scientificName": record["name"] or "Plantae",
        "taxonRank": record["verdict"] if record["name"] else "kingdom",
        "kingdom": "Plantae",
        "family": species.family,
        "genus": record["name"] and genus_of(record["name"]),
        "vernacularName": species.common_name,
        "identifiedBy": f"leafkey {__version__}",
        "dateIdentified": datetime.now(UTC).date().isoformat(),
        "identificationVerificationStatus": "unverified",
        "identificationRemarks": f"Machine identification from a leaf image. {record['summary']}",
        "occurrenceRemarks": record["description"],
    }
    position = (*taken.position, "WGS84") if with_location and taken.position else (None, None, None)
    row |= dict(zip(("decimalLatitude", "decimalLongitude", "geodeticDatum"), position, strict=True))
    row_writer(stream, list(row))(row)
