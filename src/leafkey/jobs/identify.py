"""Examine one file for `identify`, whatever goes wrong, and turn what was seen into answers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafkey.identifying import Evidence, conclude, examine, with_answer
from leafkey.imaging.photo import ImageSource, read_photo
from leafkey.jobs.measure import THUMBNAIL_PX, failure
from leafkey.output.overlay import close_up
from leafkey.output.pictures import data_url
from leafkey.training.model import Model
from leafkey.traits.measurement import Record


@dataclass(frozen=True)
class Examined:
    record: Record
    evidence: Evidence | None = None
    thumbnail: str | None = None


def examine_file(
    name: str, source: ImageSource, model: Model, point: tuple[float, float] | None, thumbnail: bool = False
) -> Examined:
    try:
        photo = read_photo(source)
        measured, evidence = examine(photo, model, point)
        picture = data_url(close_up(photo.pixels, measured, THUMBNAIL_PX), 65) if thumbnail else None
        return Examined({"file": name} | measured.record, evidence, picture)
    except Exception as error:  # One odd image must not end a run over thousands.
        return Examined(failure(name, error))


@dataclass(frozen=True)
class IdentifyJob:
    model: Model
    point: tuple[float, float] | None
    thumbnails: bool

    def __call__(self, path: Path) -> Examined:
        return examine_file(str(path), path, self.model, self.point, self.thumbnails)


def answered(
    files: Iterable[Examined],
    model: Model,
    *,
    same_tree: bool,
    top: int = 5,
    only: Collection[str] | None = None,
    region: str | None = None,
    notes: Sequence[str] = (),
) -> Iterator[tuple[Record, str | None]]:
    """Each file's finished record and thumbnail, in order."""
    for tree in [list(files)] if same_tree else ([one] for one in files):
        evidence = [one.evidence for one in tree if one.evidence]
        answers = iter(conclude(evidence, model, top, only, region, notes) if evidence else [])
        for one in tree:
            yield (with_answer(one.record, next(answers)) if one.evidence else one.record), one.thumbnail
