"""Write over nothing but leafkey's own untouched output, and let one run at a time write it.

A hidden folder beside each output holds its lock, the digest of what was written, and what a run needs to resume.
"""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from leafkey.atomic import is_read_only, replacing
from leafkey.errors import OutputError

_FOLDER = ".leafkey"
_OTHER_SPREADSHEETS = (".xls", ".xlsm", ".xlsb", ".ods", ".numbers")


class OutputFile:
    def __init__(self, path: Path, updates: bool = False) -> None:
        """`updates` says that the output is made from the file that it replaces, so that nothing in that is lost."""
        self.path = path
        self._updated = _digest(path) if updates else None
        # A pipe or a device holds nothing to lose.
        self.is_file = path.is_file() or not path.exists()
        self._target = path.resolve()
        self.folder = self._target.parent / _FOLDER / self._target.name
        self._digests, self._copy = self.folder / "sha256", self.folder / "unfinished"

    def check(self) -> None:
        if is_read_only(self.path):
            raise OutputError(f"{self.path} is read-only, and will not be overwritten; choose another name")
        if self.path.is_file() and self.path.stat().st_size and not self._is_untouched():
            raise OutputError(
                f"{self.path} is not leafkey's own untouched output, and will not be overwritten; "
                "choose another name, or move or delete it"
            )

    @contextmanager
    def streamed(self) -> Iterator[TextIO]:
        """Text that reaches the file as it comes. A copy runs ahead of it, so that a stopped run's part is known."""
        self.check()
        with self._explained(), ExitStack() as stack:
            files = [stack.enter_context(self.path.open("wb", buffering=0))]
            if self.is_file:
                files.insert(0, stack.enter_context(self._copy.open("wb", buffering=0)))
            yield stack.enter_context(io.TextIOWrapper(io.BufferedWriter(_Tee(files)), "utf-8", "backslashreplace", ""))
        if self.is_file:
            with self._explained():
                self._digests.write_text(_digest(self._copy))
                self._copy.unlink()

    @contextmanager
    def whole(self) -> Iterator[Path]:
        """A scratch path that takes the output's place once it is complete."""
        if not self.is_file:
            yield self.path
            return
        with self._explained(), replacing(self._target) as scratch:
            yield scratch
            self.check()
            kept = [self._target] if self._target.is_file() else []
            self._digests.write_text(" ".join(map(_digest, [*kept, scratch])))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror or error}") from error

    def _is_untouched(self) -> bool:
        recorded = self._digests.read_text(errors="replace").split() if self._digests.exists() else []
        if _digest(self.path) in (*recorded, self._updated):
            return True
        if not self._copy.exists():
            return False
        with self.path.open("rb") as written, self._copy.open("rb") as copy:
            return all(block == copy.read(len(block)) for block in iter(lambda: written.read(2**20), b""))


class _Tee(io.RawIOBase):
    def __init__(self, files: Iterable[IO[bytes]]) -> None:
        self.files = list(files)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        for file in self.files:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
        return len(data)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def locked_outputs(
    *outputs: Path | None, inputs: Iterable[Path | None] = (), updates: bool = False
) -> Iterator[list[OutputFile | None]]:
    """Refuse, before any work, to write over an input, another output, a person's file, or a run under way."""
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise OutputError("two outputs have the same name; change one")
    if others := [path for path in named if path.suffix.lower() in _OTHER_SPREADSHEETS]:
        raise OutputError(f"cannot write '{others[0].name}'; for a spreadsheet, end the name with .xlsx or .csv")
    taken = [path for path in inputs if path and path.exists()] if any(map(Path.is_file, named)) else []
    with ExitStack() as stack:
        output_files = [OutputFile(path, updates) if path else None for path in outputs]
        for output_file in output_files:
            if output_file and output_file.is_file:
                if output_file.path.exists() and any(map(output_file.path.samefile, taken)):
                    raise OutputError(
                        f"{output_file.path} is an input, and will not be overwritten; choose another name"
                    )
                stack.enter_context(_locked(output_file))
        yield output_files


@contextmanager
def written_whole(output: Path, inputs: Iterable[Path | None] = (), updates: bool = False) -> Iterator[Path]:
    with locked_outputs(output, inputs=inputs, updates=updates) as (output_file,):
        assert output_file
        with output_file.whole() as scratch:
            yield scratch


@contextmanager
def _locked(output_file: OutputFile) -> Iterator[None]:
    import filelock

    if not output_file.folder.exists():
        output_file.check()
    lock = filelock.FileLock(output_file.folder / "lock", timeout=0)
    try:
        output_file.folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise OutputError(f"another run is writing {output_file.path}; wait for it, or choose another name") from None
    except OSError as error:
        raise OutputError(f"cannot write beside {output_file.path}: {error.strerror}") from error
    try:
        output_file.check()
        yield
    finally:
        lock.release()
