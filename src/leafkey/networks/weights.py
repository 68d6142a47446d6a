"""Get the networks' weights from their publisher, or from a folder, and check them."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from leafkey.errors import WeightsError

FOLDER_VARIABLE = "LEAFKEY_WEIGHTS"
OFFLINE_VARIABLE = "LEAFKEY_OFFLINE"
_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    repository: str
    commit: str
    sha256: str
    megabytes: int

    @property
    def path(self) -> Path:
        folder = Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("leafkey") / "weights")
        return folder / self.repository.split("/")[1] / _FILE


DINOV2 = Weights(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88,
)
SAM = Weights(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    156,
)

downloading: set[Weights] = set()
"""What is being fetched right now, for front doors that show it."""


def read(weights: Weights) -> bytes:
    """The checked contents of the weights file, which is downloaded first if need be."""
    if not weights.path.exists():
        _download(weights)
    contents = weights.path.read_bytes()
    if hashlib.sha256(contents).hexdigest() != weights.sha256:
        raise WeightsError(f"{weights.path} is damaged; delete it and run `leafkey fetch`")
    return contents


def _download(weights: Weights) -> None:
    missing = f"the weights of {weights.repository} are not here"
    if os.environ.get(OFFLINE_VARIABLE):
        raise WeightsError(f"{missing}, and {OFFLINE_VARIABLE} is set; run `leafkey fetch` without it")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    downloading.add(weights)
    try:
        hf_hub_download(weights.repository, _FILE, revision=weights.commit, local_dir=weights.path.parent, token=False)
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise WeightsError(
            f"{missing} and could not be downloaded ({type(error).__name__}); run `leafkey fetch` when online"
        ) from error
    finally:
        downloading.discard(weights)
