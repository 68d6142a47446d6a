"""The errors leafkey raises on purpose. Each message names the cause and what to do."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

DAMAGED_ARCHIVE = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError),
    *(LookupError, TypeError, AttributeError, RuntimeError, MemoryError),
)
"""What reading a damaged archive can raise."""


class LeafkeyError(Exception):
    """Base of every error below."""


class ImageError(LeafkeyError):
    """The file cannot be read as an image."""


class NoLeafError(LeafkeyError):
    """The image holds no leaf that can be found."""

    def __init__(self, message: str, left_out: Sequence[Any] | None = None) -> None:
        super().__init__(message)
        self.left_out = left_out
        """The outlines of what was seen instead."""


class ScaleError(LeafkeyError):
    """The scale that was asked for cannot be established."""


class SettingError(LeafkeyError, ValueError):
    """An argument is not one that the function takes."""


class CorrectionError(LeafkeyError):
    """A correction does not fit the image or the leaf that it is for."""


class TableError(LeafkeyError):
    """A data set, checklist or table of terms cannot be used."""


class ModelError(LeafkeyError):
    """A model file is damaged, or was written by a newer leafkey."""


class WeightsError(LeafkeyError):
    """A network's weights are missing or damaged."""


class OutputError(LeafkeyError):
    """Results cannot be written where they were asked for."""


def explain(error: Exception) -> str:
    """Any failure on one file, as a message for its row."""
    if isinstance(error, LeafkeyError):
        return str(error)
    if isinstance(error, OSError):
        return f"cannot use the file ({error.strerror or error}); check the path"
    if isinstance(error, MemoryError):
        return "there is not enough memory for this image; use fewer jobs or a lower resolution"
    return f"leafkey failed on this image ({type(error).__name__}: {error}); please report it"


@dataclass(frozen=True)
class Failure:
    """In the place of a result: a file or page that gave none."""

    file: str | None
    page: int | None
    error: str
    left_out: int | None = None
    cause: Exception | None = field(default=None, repr=False, compare=False)
    metadata: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """The user's own columns for the file, which place it in a summary's group."""

    @classmethod
    def of(cls, error: Exception, file: str | None, page: int | None = None) -> "Failure":
        seen = error.left_out if isinstance(error, NoLeafError) else None
        # The traceback of an expected failure would only keep the image in memory.
        cause = error.with_traceback(None) if isinstance(error, LeafkeyError) else error
        return cls(file, page, explain(error), None if seen is None else len(seen), cause)

    def raised(self) -> LeafkeyError:
        """The error to raise where there is no list to stand in."""
        if isinstance(self.cause, LeafkeyError):
            return self.cause
        error = LeafkeyError(self.error)
        error.__cause__ = self.cause
        return error

    @property
    def record(self) -> dict[str, Any]:
        return {"leaf": None, "page": self.page, "error": self.error, "flags": [], "left_out": self.left_out}

    def __getitem__(self, name: str) -> Any:
        return self.file if name == "file" else self.record.get(name)
