"""A species list: one row for each name that a set of photos was given."""

from collections.abc import Iterable

from leafkey.output.writers import Result
from leafkey.traits.measurement import Record

COLUMNS = (
    "name", "common_name", "photos", "verdict", "first_date", "last_date", "probability", "lowest_probability",
    "confirmed", "warning", "files",
)  # fmt: skip
_FIELDS = ("file", "name", "common_name", "verdict", "date", "probability", "corrected", "warning")


class SpeciesList:
    """Keeps only the few fields that it needs of each result."""

    def __init__(self) -> None:
        self._photos: dict[str | None, list[Record]] = {}

    def add(self, result: Result) -> None:
        if "verdict" in (record := result.record | {"file": result.file}):
            self._photos.setdefault(record["name"], []).append({field: record[field] for field in _FIELDS})

    def rows(self) -> list[Record]:
        return [_row(self._photos[name]) for name in sorted(self._photos, key=lambda name: (name is None, name))]


def species_list(results: Iterable[Result]) -> list[Record]:
    """List the names that photos were given, as `identify --summary` does.

    Parameters
    ----------
    results : iterable of Identification
        From `identify` or `identify_tree`.

    Returns
    -------
    list of dict
        One for each name, in alphabetical order. Photos that got no name share a last row, whose `name` is None.
    """
    listed = SpeciesList()
    for result in results:
        listed.add(result)
    return listed.rows()


def _row(photos: list[Record]) -> Record:
    dates, probabilities, warnings = (
        [photo[field] for photo in photos if photo[field] is not None] for field in ("date", "probability", "warning")
    )
    return {
        "name": photos[0]["name"],
        "common_name": photos[0]["common_name"],
        "photos": len(photos),
        "verdict": photos[0]["verdict"],
        "first_date": min(dates, default=None),
        "last_date": max(dates, default=None),
        "probability": max(probabilities, default=None),
        "lowest_probability": min(probabilities, default=None),
        "confirmed": sum("species" in photo["corrected"] for photo in photos),
        "warning": next(iter(warnings), None),
        "files": list(dict.fromkeys(photo["file"] for photo in photos)),
    }
