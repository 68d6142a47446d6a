"""The identity of a study's images: each one's path from the root, and the name that its pictures get."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

# Leaves room for an ending within the 255 bytes that file systems allow.
_MAX_STEM_BYTES = 200


@dataclass(frozen=True)
class ImageFile:
    id: str
    """Its path from the study's root, with forward slashes. It stays the same when the study is moved or renamed."""
    name: str
    """Its path as it was given or found, which is what tables show."""
    path: Path
    """Absolute."""

    @classmethod
    def under(cls, root: Path, path: Path) -> "ImageFile":
        own = absolute(path)
        from_root = own.relative_to(root) if own.is_relative_to(root) else Path(own.drive.strip(":\\"), *own.parts[1:])
        return cls(from_root.as_posix(), str(path), path.absolute())


def absolute(path: Path) -> Path:
    """Without `..`, and without following links."""
    return Path(os.path.normpath(path.absolute()))


def common_root(paths: Sequence[Path]) -> Path:
    """The deepest folder that holds all of these, or all that are on the first one's drive."""
    folders = [absolute(path) if path.is_dir() else absolute(path).parent for path in paths]
    return Path(os.path.commonpath([folder for folder in folders if folder.drive == folders[0].drive]))


def loosely(text: str) -> str:
    """What two spellings of a name have in common, whatever their letter case and kind of space."""
    return unicodedata.normalize("NFKC", text).casefold()


def shared_ending(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many of their last parts two paths share."""
    pairs = zip(reversed(ours), reversed(theirs), strict=False)
    return len(list(takewhile(bool, (loosely(one) == loosely(other) for one, other in pairs))))


def shortened(stem: str) -> str:
    return os.fsencode(stem)[:_MAX_STEM_BYTES].decode(errors="replace")


def picture_stems(images: Iterable[ImageFile]) -> list[str]:
    """For each image, the shortest name that is its alone: its stem, then with its folders, then with its extension."""
    choices = [
        (shortened(path.stem), str(path.parent / shortened(path.stem)), str(path.parent / shortened(path.name)))
        for path in (PurePosixPath(image.id) for image in images)
    ]
    counts = [Counter(loosely(names[level]) for names in choices) for level in range(2)]
    taken: Counter[str] = Counter()
    stems = []
    for names in choices:
        stem = next((name for name, count in zip(names, counts, strict=False) if count[loosely(name)] == 1), names[-1])
        taken[loosely(stem)] += 1
        stems.append(stem if taken[loosely(stem)] == 1 else f"{stem}~{taken[loosely(stem)]}")
    return stems
