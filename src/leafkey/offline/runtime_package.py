"""Get ONNX Runtime Web from its npm package, which is downloaded once and kept beside the weights."""

import hashlib
import io
import os
import tarfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from leafkey.atomic import replacing
from leafkey.errors import WeightsError
from leafkey.networks.weights import OFFLINE_VARIABLE, weights_folder

NAME, VERSION = "onnxruntime-web", "1.31.1"
_SHA256 = "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c"
_PUBLIC_REGISTRY = "https://registry.npmjs.org"
_TIMEOUT_SECONDS = 30
# The WebGPU build that needs JavaScript Promise Integration. The one that does not is 11 MB larger.
_FILES = (
    *("ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"),
    *("ort.jspi.bundle.min.mjs", "ort-wasm-simd-threaded.jspi.wasm"),
)


def package_path() -> Path:
    """Where the package is kept, under the name that `npm pack` also gives it."""
    return weights_folder() / f"{NAME}-{VERSION}.tgz"


def runtime_files() -> dict[str, bytes]:
    """The contents of each file that the app needs, by name."""
    path = package_path()
    if not path.exists():
        contents = _downloaded()
        with replacing(path) as scratch:
            scratch.write_bytes(contents)
    if not _is_intact(contents := path.read_bytes()):
        raise WeightsError(f"{path} is damaged; delete it and run the command again")
    wanted = {f"package/dist/{name}": name for name in _FILES}
    with tarfile.open(fileobj=io.BytesIO(contents), mode="r|gz") as package:
        members = ((wanted[one.name], package.extractfile(one)) for one in package if one.name in wanted)
        return {name: file.read() for name, file in members if file}


def _is_intact(contents: bytes) -> bool:
    return hashlib.sha256(contents).hexdigest() == _SHA256


def _downloaded() -> bytes:
    missing = f"ONNX Runtime Web is not at {package_path()}"
    if os.environ.get(OFFLINE_VARIABLE):
        raise WeightsError(f"{missing}, and {OFFLINE_VARIABLE} is set; run `leafkey app` once without it")
    registry = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY") or _PUBLIC_REGISTRY  # noqa: SIM112
    try:
        with urlopen(f"{registry.rstrip('/')}/{NAME}/-/{package_path().name}", timeout=_TIMEOUT_SECONDS) as reply:
            contents: bytes = reply.read()
    except (OSError, ValueError, HTTPException) as error:
        raise WeightsError(
            f"{missing} and could not be downloaded ({type(error).__name__}); try again online"
        ) from error
    if not _is_intact(contents):
        raise WeightsError(f"{missing}, and the download failed its checksum; try again")
    return contents
