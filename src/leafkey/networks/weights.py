"""Get the networks' weights from their publisher, or from a folder, and check them."""

import hashlib
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from leafkey.errors import WeightsError

FOLDER_VARIABLE = "LEAFKEY_WEIGHTS"
OFFLINE_VARIABLE = "LEAFKEY_OFFLINE"
_FILE = "model.safetensors"
_CONNECTION_TIMEOUT_SECONDS = 3
# A download that failed is not tried again for this long, so that a batch does not wait on it for every image.
_RETRY_SECONDS = 60
_FETCHING = threading.Lock()


def weights_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("leafkey") / "weights")


@dataclass(frozen=True)
class Weights:
    repository: str
    commit: str
    sha256: str
    megabytes: int

    @property
    def path(self) -> Path:
        return weights_folder() / self.repository.split("/")[1] / _FILE

    @property
    def megabytes_fetched(self) -> int:
        """How far its download has come. The hub writes to an `.incomplete` file beside the weights."""
        with suppress(OSError):
            return sum(part.stat().st_size for part in self.path.parent.rglob("*.incomplete")) // 10**6
        return self.megabytes

    def fetched(self) -> Path:
        """The weights file, which is downloaded first if need be."""
        with _FETCHING:
            if not self.path.exists():
                _download(self)
        return self.path

    def checked(self) -> Path:
        status = self.fetched().stat()
        if _digest(self.path, status.st_size, status.st_mtime_ns) != self.sha256:
            raise WeightsError(f"{self.path} is damaged; delete it and run `leafkey fetch`")
        return self.path


@cache
def _digest(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


DINOV2 = Weights(
    "facebook/dinov2-base",
    "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    346,
)
IMAGENET21K = Weights(
    "timm/vit_base_patch16_224.augreg_in21k",
    "bb70896cd6bffdd579c3d4f7284f39d0c4ab46c3",
    "2d31bb5597c720912f8ea5e4f1de73909a6911798d78ae5d1b9d63a955fed049",
    410,
)
SAM = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    156,
)

downloading: set[Weights] = set()
"""The downloads in progress, for user interfaces to show."""
_next_try: dict[Path, float] = {}


def _download(weights: Weights) -> None:
    missing = f"the weights of {weights.repository} are not here"
    if os.environ.get(OFFLINE_VARIABLE):
        raise WeightsError(f"{missing}, and {OFFLINE_VARIABLE} is set; run `leafkey fetch` without it")
    failed = WeightsError(f"{missing} and could not be downloaded; run `leafkey fetch` when online")
    if time.monotonic() < _next_try.get(weights.path, 0):
        raise failed
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_session, hf_hub_download, hf_hub_url

    downloading.add(weights)
    try:
        # The download retries for half a minute. One plain request shows at once that there is no connection.
        get_session().head(
            hf_hub_url(weights.repository, _FILE, revision=weights.commit), timeout=_CONNECTION_TIMEOUT_SECONDS
        )
        hf_hub_download(weights.repository, _FILE, revision=weights.commit, local_dir=weights.path.parent, token=False)
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        _next_try[weights.path] = time.monotonic() + _RETRY_SECONDS
        raise WeightsError(f"{failed} ({type(error).__name__})") from error
    finally:
        downloading.discard(weights)
