"""Which image a row of a user's table is about. Corrections, metadata and the page all ask here."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from leafkey.batch.inputs import IMAGE_SUFFIXES
from leafkey.errors import TableError
from leafkey.study.images import absolute, loosely, shared_ending


class ImageNames:
    """A row names its image by a path from the table's folder, or else by the end of a path that only one image has.

    Letter case and the extension may be left out of account. A row that names another file which exists is never
    taken to be about one of these images.
    """

    def __init__(self, table: Path, images: Sequence[Path], confined: bool = False) -> None:
        """With `confined`, only `images` are known, and nothing is looked up on disk."""
        self._folder, self._confined = absolute(table).parent, confined
        self._places = {image: absolute(image) for image in images}
        self._by_path: dict[tuple[int, str], list[Path]] = {}
        self._by_name: dict[str, list[Path]] = {}
        for image, place in self._places.items():
            for key in self._path_keys(place) | {(_WITHOUT_EXTENSION, loosely(str(place.parent / place.stem)))}:
                self._by_path.setdefault(key, []).append(image)
            for name in {loosely(place.name), loosely(place.stem)}:
                self._by_name.setdefault(name, []).append(image)
        self._is_among_images = any(place.parent == self._folder for place in self._places.values())
        self._listings: dict[Path, set[str]] = {}
        self._foreign_names: dict[Path, str] = {}

    def image(self, file: str, where: str) -> Path | None:
        """None if the row is about none of these images. Raises `TableError` if it could be about several."""
        path = _as_path(file)
        for start in (self._folder, Path.cwd())[: 1 + (len(path.parts) > 1 and not self._confined)]:
            if named := self._at(absolute(start / path)):
                return _only(named, file, where)
            if self._exists(start / path):
                return None
        return self._by_ending(file, where)

    def exists(self, file: str) -> bool:
        """Whether a row that matches none of these images is about a file that is merely not in this run."""
        path = _as_path(file)
        starts = (self._folder, Path.cwd(), *self._folder.parents[: len(path.parts) - 1])
        return any(self._exists(start / path) for start in starts)

    def _path_keys(self, place: Path) -> set[tuple[int, str]]:
        real = str(place) if self._confined else os.path.realpath(place)
        return set(enumerate((str(place), real, loosely(str(place)), loosely(real))))

    def _at(self, place: Path) -> list[Path]:
        """The closest kind of match that there is."""
        keys = [*sorted(self._path_keys(place)), (_WITHOUT_EXTENSION, loosely(str(place)))]
        return next((self._by_path[key] for key in keys if key in self._by_path), [])

    def _exists(self, path: Path) -> bool:
        if self._confined:
            return False
        if path.parent not in self._listings:
            try:
                files = [entry for entry in path.parent.iterdir() if not entry.is_dir()]
            except (OSError, ValueError):
                files = []
            stems = [file.stem for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
            self._listings[path.parent] = set(map(loosely, [*(file.name for file in files), *stems]))
        return loosely(path.name) in self._listings[path.parent]

    def _by_ending(self, file: str, where: str) -> Path | None:
        path = _as_path(file)
        is_foreign = "\\" in file or path.is_absolute() or bool(PureWindowsPath(file).drive)
        folders = [part for part in path.parts[:-1] if part != ".."]
        shared = {
            image: shared_ending(self._places[image].parent.parts, folders)
            for image in self._by_name.get(loosely(path.name), [])
            # A table that lies among images is about those, and about the ones in their subfolders.
            if folders or not self._is_among_images or self._places[image].is_relative_to(self._folder)
        }
        fitting = {
            image: count
            for image, count in shared.items()
            if count == len(folders) or (is_foreign and not self._names_sibling(image, folders, count))
        }
        if not fitting:
            return None
        image = _only([image for image, count in fitting.items() if count == max(fitting.values())], file, where)
        if fitting[image] < len(folders):
            earlier = self._foreign_names.setdefault(image, file)
            if loosely(str(_as_path(earlier).parent)) != loosely(str(path.parent)):
                raise TableError(f"{where}: both {earlier} and {file} fit {image}; give paths from the table's folder")
        return image

    def _names_sibling(self, image: Path, folders: list[str], shared: int) -> bool:
        """Whether a path from another computer parts from the image's at a folder that is here too."""
        ancestors = self._places[image].parents[shared : shared + 2]
        others = [ancestor / folders[-1 - shared] for ancestor in ancestors]
        if self._confined:
            return any(place.is_relative_to(other) for place in self._places.values() for other in others)
        return any(os.path.isdir(other) and other != Path(other.anchor) for other in others)  # noqa: PTH112


_WITHOUT_EXTENSION = 4


def _as_path(file: str) -> PurePosixPath:
    return PurePosixPath(file.replace("\\", "/").replace("\0", ""))


def _only(named: list[Path], file: str, where: str) -> Path:
    if len(named) > 1:
        raise TableError(f"{where}: {len(named)} images are called {file}; give its path from the table's folder")
    return named[0]


def uploads_named(file: str, uploads: Sequence[str]) -> list[str]:
    """A browser gives no folders, or only the last few, so paths are compared from their ends."""
    wanted = _as_path(loosely(file)).parts

    def fits(upload: PurePosixPath) -> bool:
        return (upload.stem,) == wanted or all(map(str.__eq__, reversed(wanted), reversed(upload.parts)))

    return [file] if file in uploads else [one for one in uploads if wanted and fits(PurePosixPath(loosely(one)))]
