"""Write a site's files in parts, with `release.json`, which lists each part's checksum for the browser."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from leafkey import __version__
from leafkey.atomic import replacing
from leafkey.errors import OutputError

RELEASE_FILE = "release.json"
# An interrupted download loses at most one part.
PART_BYTES = 8_000_000
_MEDIA_TYPES = {
    **dict.fromkeys((".js", ".mjs"), "text/javascript"),
    **{".html": "text/html", ".css": "text/css", ".txt": "text/plain; charset=utf-8", ".json": "application/json"},
    **{".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg", ".wasm": "application/wasm"},
    ".webmanifest": "application/manifest+json",
}


def write_release(folder: Path, kept: Mapping[str, bytes], online: Mapping[str, bytes]) -> None:
    """The browser downloads the `kept` files, and takes the `online` ones from the host.

    An earlier release in the folder is replaced. No other file is changed.
    """
    contents, files = dict(online), {}
    for path, whole in sorted(kept.items()):
        parts = _parts(path, whole)
        contents |= parts
        files[path] = {
            "type": _MEDIA_TYPES.get(PurePosixPath(path).suffix, "application/octet-stream"),
            "parts": [{"path": name, "size": len(part), "sha256": _digest(part)} for name, part in parts.items()],
        }
    digest = _digest(json.dumps(files).encode())
    release = {"leafkey": __version__, "digest": digest, "files": files, "written": sorted(contents)}

    earlier = _earlier_paths(folder)
    for path, own in contents.items():
        if path not in earlier and (folder / path).exists() and (folder / path).read_bytes() != own:
            raise _in_the_way(folder / path)
    # The list comes last, so that it never names a part that is not there.
    for path, own in (contents | {RELEASE_FILE: json.dumps(release).encode()}).items():
        with replacing(folder / path) as scratch:
            scratch.write_bytes(own)
    for path in earlier - set(contents):
        (folder / path).unlink(missing_ok=True)


def download_bytes(folder: Path) -> int:
    """How much a browser downloads of the release in a folder."""
    files = json.loads((folder / RELEASE_FILE).read_bytes())["files"]
    return sum(part["size"] for file in files.values() for part in file["parts"])


def _parts(path: str, whole: bytes) -> dict[str, bytes]:
    # Some hosts add to a page as they serve it, which would fail its checksum.
    if len(whole) <= PART_BYTES and not path.endswith(".html"):
        return {path: whole}
    starts = range(0, len(whole), PART_BYTES)
    return {f"{path}.{number}.bin": whole[start : start + PART_BYTES] for number, start in enumerate(starts)}


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def _earlier_paths(folder: Path) -> set[str]:
    if not (listing := folder / RELEASE_FILE).exists():
        return set()
    try:
        release: dict[str, Any] = json.loads(listing.read_bytes())
        return {path for path in release["written"] if (folder / path).resolve().is_relative_to(folder.resolve())}
    except (ValueError, LookupError, TypeError) as error:
        raise _in_the_way(listing) from error


def _in_the_way(path: Path) -> OutputError:
    return OutputError(f"{path} is not from `leafkey app`, and will not be overwritten; choose another folder")
