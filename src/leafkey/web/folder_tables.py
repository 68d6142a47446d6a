"""The folder's corrections.csv and metadata.csv, which a person may also edit by hand while the page is open.

A change names the rows that the page last saw for one image. If the table now has others, that change is not made.
"""

import hashlib
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from leafkey.atomic import is_read_only, replacing
from leafkey.errors import LeafkeyError, TableError
from leafkey.reading.corrections import COLUMNS, Correction, cells_of, corrections_in
from leafkey.study.images import ImageFile
from leafkey.study.matching import ImageNames
from leafkey.study.metadata import MASS, Metadata
from leafkey.study.study import CORRECTIONS_TABLE, METADATA_TABLE
from leafkey.user_tables import Row, read_bytes
from leafkey.web.metadata_entries import Entry, Place, entries_in, own_columns, place_cells, place_of
from leafkey.web.rows import comparable
from leafkey.web.saved_table import NewRow, SavedTable


@dataclass
class TableVersion:
    """The table as it was read, with its rows' indices by image id, or by `file` cell where they match no image."""

    contents: bytes
    table: SavedTable
    by_image: dict[str, list[int]] = field(default_factory=dict)
    unmatched: dict[str, list[int]] = field(default_factory=dict)
    corrections: list[Correction] = field(default_factory=list)
    is_checked: bool = False

    def digest(self, indices: Sequence[int]) -> str:
        filled = [sorted(item for item in self.table.rows[index].cells.items() if item[1]) for index in indices]
        return hashlib.sha256(ascii(filled).encode()).hexdigest()[:16]

    def digest_of(self, image: ImageFile) -> str:
        return self.digest(self.by_image.get(image.id, ()))

    def file_cell(self, image: ImageFile) -> str:
        # A leading space or apostrophe would be stripped when the cell is read.
        path = f"./{image.id}" if image.id[0].isspace() or image.id[0] == "'" else image.id
        return next((self.table.rows[index]["file"] for index in self.by_image.get(image.id, ())), path)


class FolderTable:
    name: ClassVar[str]
    new_header: ClassVar[Sequence[str]]

    def __init__(self, root: Path) -> None:
        self.path, self._lock = root / self.name, threading.RLock()
        self._real_root = root.resolve()
        self._images: Sequence[ImageFile] = ()
        self._version: TableVersion | None = None

    def use_images(self, images: Sequence[ImageFile]) -> None:
        with self._lock:
            if images != self._images:
                self._images, self._version = images, None

    def current(self) -> TableVersion:
        """Raises `TableError` if the table cannot be used."""
        with self._lock:
            contents = self._contents()
            if self._version is None or self._version.contents != contents:
                self._version = self._parsed(contents)
            return self._version

    def checked(self) -> TableVersion:
        """As `current`, but also raises if the command would refuse the table's values."""
        return self.current()

    def read_only_message(self) -> str | None:
        if is_read_only(self.path):
            return f"{self.name} is read-only, so changes cannot be saved"
        return None if os.access(self.path.parent, os.W_OK) else "the folder is read-only, so changes cannot be saved"

    def ids_meant(self, rows: Sequence[Row]) -> dict[str, str]:
        """The image's id for each `file` cell that names one."""
        ids = {image.path: image.id for image in self._images} if rows else {}
        names = ImageNames(self.path, list(ids), confined=True)
        return {row["file"]: ids[path] for row in rows if (path := names.image(row["file"], row.where))}

    def remove_unmatched(self, file: str, digest: str) -> None:
        with self._lock:
            version = self.current()
            if version.digest(indices := version.unmatched.get(file, [])) != digest:
                raise TableError(f"{self.name} was changed elsewhere, so nothing was removed; look at its rows again")
            self._write(version, version.table.replaced([(indices, [])]))

    def _target(self) -> Path:
        target = Path(os.path.realpath(self.path))
        if not target.is_relative_to(self._real_root):
            raise TableError(f"{self.name} is a link to a file outside the folder; put the table itself there")
        if target.exists() and not target.is_file():
            raise TableError(f"{self.name} is not a file; move it out of the way")
        return target

    def _contents(self) -> bytes:
        target = self._target()
        return read_bytes(target) if target.exists() else b""

    def _parsed(self, contents: bytes) -> TableVersion:
        version = TableVersion(contents, SavedTable(self.name, contents, self.new_header))
        ids = self.ids_meant(version.table.rows)
        for index, row in enumerate(version.table.rows):
            if row["file"] in ids:
                version.by_image.setdefault(ids[row["file"]], []).append(index)
            else:
                version.unmatched.setdefault(row["file"], []).append(index)
        return version

    def _write(
        self, old: TableVersion, contents: bytes, check: Callable[[TableVersion, Path], object] = lambda *_: None
    ) -> None:
        """Atomically, and only if the new contents are valid. `check` is given them, and the file that holds them."""
        if message := self.read_only_message():
            raise TableError(message)
        new = self._parsed(contents)
        try:
            with replacing(self._target()) as scratch:
                with scratch.open("xb") as file:
                    file.write(contents)
                    file.flush()
                    os.fsync(file.fileno())
                check(new, scratch)
                if self._contents() != old.contents:
                    raise TableError(f"{self.name} was changed elsewhere just now; try again")
        except OSError as error:
            raise TableError(
                f"cannot write {self.name} ({error.strerror}); if it is open elsewhere, close it"
            ) from error
        self._version = new


@dataclass(frozen=True)
class RowsChange:
    image: ImageFile
    before: Sequence[Correction]
    after: Sequence[Correction]


class CorrectionsTable(FolderTable):
    name, new_header = CORRECTIONS_TABLE, COLUMNS

    def rows_of(self, image: ImageFile, version: TableVersion | None = None) -> list[Correction]:
        version = version or self.current()
        return [version.corrections[index] for index in version.by_image.get(image.id, ())]

    def save(self, changes: Sequence[RowsChange]) -> tuple[list[ImageFile], TableVersion]:
        """Returns the images whose rows had been changed elsewhere, and so were left alone; and the table."""
        with self._lock:
            version = self.current()
            made: list[RowsChange] = []
            conflicts: list[RowsChange] = []
            for change in changes:
                saved = comparable(self.rows_of(change.image, version))
                if saved != comparable(change.after):
                    (made if saved == comparable(change.before) else conflicts).append(change)

            def check(new: TableVersion, _: Path) -> None:
                for change in made:
                    if comparable(self.rows_of(change.image, new)) != comparable(change.after):
                        raise TableError(f"the rows for {change.image.id} would not read back from {self.name}")

            if made:
                self._write(version, version.table.replaced([self._replacement(one, version) for one in made]), check)
            return [change.image for change in conflicts], self._version or version

    def _replacement(self, change: RowsChange, version: TableVersion) -> tuple[list[int], list[NewRow]]:
        """A row that has not changed keeps its cells as they were typed."""
        indices = version.by_image.get(change.image.id, [])
        saved, rows = comparable(self.rows_of(change.image, version)), []
        for row, key in zip(change.after, comparable(change.after), strict=True):
            if key in saved:
                rows.append(NewRow({}, indices[saved.index(key)]))
                continue
            cells = {
                column: value if column in ("note", "species") else version.table.with_decimal_mark(str(value))
                for column, value in cells_of(row).items()
            }
            rows.append(NewRow(cells | {"file": version.file_cell(change.image)}))
        return indices, rows

    def _parsed(self, contents: bytes) -> TableVersion:
        version = super()._parsed(contents)
        version.corrections = corrections_in(version.table.rows, self.name)
        return version


@dataclass(frozen=True)
class EntriesChange:
    image: ImageFile
    before: Sequence[Entry]
    after: Sequence[Entry]


class MetadataTable(FolderTable):
    name, new_header = METADATA_TABLE, ("file",)

    def entries_of(self, image: ImageFile, version: TableVersion) -> list[Entry]:
        return entries_in(version.table.rows[index] for index in version.by_image.get(image.id, ()))

    def columns(self, version: TableVersion) -> list[str]:
        return [title for row in version.table.rows[:1] for title in own_columns(row).values()]

    def save(self, changes: Sequence[EntriesChange]) -> list[ImageFile]:
        """All or none. Returns the images whose rows had been changed elsewhere, in which case it is none."""
        with self._lock:
            version = self.current()
            if conflicts := [one.image for one in changes if self.entries_of(one.image, version) != list(one.before)]:
                return conflicts

            def check(written: TableVersion, path: Path) -> None:
                for change in changes:
                    if change.after and change.image.id not in written.by_image:
                        raise TableError(f"a table cannot hold the name {change.image.id}; rename the file")
                self._joining(written, path)

            if replacements := [one for change in changes for one in self._replacements(change, version)]:
                self._write(version, version.table.replaced(replacements), check)
            return []

    def _replacements(self, change: EntriesChange, version: TableVersion) -> list[tuple[list[int], list[NewRow]]]:
        """Only the cells that differ are written. A row that is left with no value goes."""
        before, after = ({one.cell: one for one in entries} for entries in (change.before, change.after))
        changed: dict[Place, dict[str, str]] = {}
        for (place, key), entry in (before | after).items():
            value = entry.value.strip() if (place, key) in after else ""
            if (place, key) not in before or value != before[place, key].value:
                written = version.table.with_decimal_mark(value) if key == MASS else value
                changed.setdefault(place, {})[entry.column.strip()] = written
        replacements, indices = [], version.by_image.get(change.image.id, ())
        for place, cells in changed.items():
            own = [index for index in indices if place_of(version.table.rows[index]) == place]
            keys = {"file": version.file_cell(change.image)} | place_cells(place)
            new = [NewRow(cells, index) for index in own] or [NewRow(keys | cells)]
            replacements.append((own, new if any(place == other for other, _ in after) else []))
        return replacements

    def checked(self) -> TableVersion:
        with self._lock:
            version = self.current()
            if not version.is_checked:
                self._joining(version, self.path)
                version.is_checked = True
            return version

    def for_joining(self, warn: Callable[[str], None]) -> Metadata | None:
        """None if no row is about one of the images."""
        with self._lock:
            return self._joining(self.current(), self.path, lambda text: warn(text.replace(str(self.path), self.name)))

    def _joining(
        self, version: TableVersion, path: Path, warn: Callable[[str], None] = lambda _: None
    ) -> Metadata | None:
        if not version.by_image:
            return None
        try:
            return Metadata(path, [Path(image.name) for image in self._images], warn, confined=True)
        except LeafkeyError as error:
            raise TableError(str(error).replace(str(path), self.name)) from error

    def _parsed(self, contents: bytes) -> TableVersion:
        version = super()._parsed(contents)
        for row in version.table.rows:
            place_of(row)
        return version
