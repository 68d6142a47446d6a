"""A report's thumbnails. They are stored nowhere else, so a later run takes unchanged ones from the report itself."""

import re
from dataclasses import dataclass
from pathlib import Path

_KEY_LENGTH = 20
_IN_REPORT = re.compile(rb'data-key="(\w+) ([\d.]+)" src="(data:image/webp;base64,[\w+/=]+)"')


@dataclass(frozen=True)
class Thumbnail:
    url: str
    key: str = ""

    @classmethod
    def of_leaf(cls, url: str, fingerprint: str, name: str) -> "Thumbnail":
        return cls(url, f"{fingerprint[:_KEY_LENGTH]} {name}")


class EarlierThumbnails:
    """Only their places in the report are held in memory."""

    def __init__(self, report: Path | None) -> None:
        self._report = report
        self._places: dict[str, dict[str, tuple[int, int]]] = {}
        if report and report.is_file():
            offset = 0
            with report.open("rb") as file:
                for line in file:
                    for found in _IN_REPORT.finditer(line):
                        place = offset + found.start(3), len(found[3])
                        self._places.setdefault(found[1].decode(), {})[found[2].decode()] = place
                    offset += len(line)

    def of_file(self, fingerprint: str) -> dict[str, str]:
        """By the leaf's name."""
        urls = {}
        if self._report and (places := self._places.get(fingerprint[:_KEY_LENGTH])) and self._report.is_file():
            with self._report.open("rb") as file:
                for name, (offset, length) in places.items():
                    file.seek(offset)
                    urls[name] = file.read(length).decode(errors="replace")
        return urls
