"""Run any OpenCLIP model, from the Hugging Face hub or a folder. Its libraries are an optional extra."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from leafkey.arrays import Floats, Pixels
from leafkey.errors import SettingError, WeightsError
from leafkey.networks.weights import OFFLINE_VARIABLE

HUB_PREFIX = "hf-hub:"
_FOLDER_PREFIX = "local-dir:"
_CONFIG = "open_clip_config.json"
# In the order that open_clip prefers. It reads the last with PyTorch's loader for tensors only.
_WEIGHTS = ("open_clip_model.safetensors", "open_clip_pytorch_model.safetensors", "open_clip_pytorch_model.bin")
_TOKENIZER_FILES = ("tokenizer*", "*tokens*.json", "vocab.*", "merges.txt", "*.model")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# Settings with which `transformers` would run, or offer to run, a publisher's code.
_REMOTE_CODE = re.compile(r'"auto_map"|"trust_remote_code": (?!false)')
_INSTALL = "an expert model needs more libraries; install them with `pip install 'leafkey[expert]'`"


class OpenClipModel:
    """Embeds texts and pictures in one space."""

    def __init__(self, name: str) -> None:
        try:
            self._torch, open_clip = import_module("torch"), import_module("open_clip")
        except (ImportError, OSError, RuntimeError) as error:
            raise SettingError(f"{_INSTALL} ({error})") from error
        folder = model_folder(name)
        self._device, self._dtype = _device_and_dtype(self._torch)
        try:
            overrides, source = _checked_settings(folder), f"{_FOLDER_PREFIX}{folder}"
            self._tokenizer = open_clip.get_tokenizer(source)
            # Training photos are squashed for SigLIP, and so are BioCLIP's users' photos. No leaf is cropped away.
            model, self._prepare = open_clip.create_model_from_pretrained(
                source, weights_only=True, image_resize_mode="squash", **overrides
            )
            self.scale = float(model.logit_scale.detach().exp())
            self._model = model.eval().to(self._device, self._dtype)
            self.identity = f"{_identity(folder)} {self._dtype}"
        except WeightsError:
            raise
        except ImportError as error:
            raise SettingError(f"{_INSTALL} ({error})") from error
        except Exception as error:  # Each of several libraries has its own errors for a bad file.
            raise WeightsError(f"{name} cannot be loaded as an OpenCLIP model ({_brief(error)})") from error

    def of_texts(self, texts: Sequence[str]) -> Floats:
        with self._torch.inference_mode():
            tokens = self._tokenizer(list(texts)).to(self._device)
            return np.asarray(self._model.encode_text(tokens).float().cpu().numpy())

    def of_picture(self, pixels: Pixels) -> Floats:
        with self._torch.inference_mode():
            batch = self._prepare(Image.fromarray(pixels))[None].to(self._device, self._dtype)
            return np.asarray(self._model.encode_image(batch)[0].float().cpu().numpy())


def model_folder(name: str) -> Path:
    """The folder that holds a model's files. A model on the hub is downloaded once."""
    folder = Path(os.path.expanduser(name.removeprefix(_FOLDER_PREFIX)))  # noqa: PTH111 (Path's version can raise)
    if not name.startswith(HUB_PREFIX) and name and os.path.isdir(folder):  # noqa: PTH112
        if not (folder / _CONFIG).is_file():
            raise WeightsError(f"{name} holds no {_CONFIG}; give the folder of an OpenCLIP model")
        return folder.resolve()
    repository = name.removeprefix(HUB_PREFIX)
    if not _HUB_NAME.fullmatch(repository):
        raise SettingError(f"the expert {name!r} is neither a folder nor a name on the hub, like imageomics/bioclip-2")
    if (weights := next(filter(None, (_cached(repository, file) for file in _WEIGHTS)), None)) is not None:
        return weights.parent
    return _download(repository)


def _cached(repository: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file)
    return Path(path) if isinstance(path, str) else None


def _download(repository: str, settings_only: bool = False) -> Path:
    if os.environ.get(OFFLINE_VARIABLE):
        raise WeightsError(f"the model {repository} is not here, and {OFFLINE_VARIABLE} is set; run once without it")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    try:
        if settings_only:
            return Path(hub.hf_hub_download(repository, "config.json")).parent
        files = hub.list_repo_files(repository)
        weights = next((file for file in _WEIGHTS if file in files), None)
        if weights is None or _CONFIG not in files:
            raise WeightsError(f"{repository} is not in OpenCLIP's format; choose a model that has an {_CONFIG}")
        tokenizer = [file for file in files if "/" not in file and any(map(Path(file).match, _TOKENIZER_FILES))]
        # The weights come last, so that having them means that the download is complete.
        paths = [hub.hf_hub_download(repository, file) for file in (_CONFIG, *tokenizer, weights)]
    except WeightsError:
        raise
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise WeightsError(
            f"the expert {repository} is not a folder, and could not be downloaded from the hub; "
            f"check its name and the connection ({type(error).__name__})"
        ) from error
    return Path(paths[-1]).parent


def _checked_settings(folder: Path) -> dict[str, Any]:
    """Refuse a model that brings its own code. Returns the settings that keep open_clip from going online."""
    text = _settings(folder / _CONFIG)["model_cfg"].get("text_cfg", {})
    if text.get("hf_tokenizer_name"):
        for file in ("tokenizer_config.json", "config.json"):
            if (folder / file).is_file():
                _settings(folder / file)
    if not (tower := text.get("hf_model_name")):
        return {}
    # The text encoder's architecture is described in another repository.
    settings = Path(tower, "config.json")
    if not settings.is_file():
        settings = _cached(tower, settings.name) or _download(tower, settings_only=True) / settings.name
    _settings(settings)
    return {"text_cfg": {**text, "hf_model_name": str(settings.parent), "hf_model_pretrained": False}}


def _settings(path: Path) -> Any:
    settings = json.loads(path.read_bytes())
    if _REMOTE_CODE.search(json.dumps(settings)):
        raise WeightsError(f"{path} asks to run its publisher's code, which leafkey never does; choose another model")
    return settings


def _identity(folder: Path) -> str:
    """Changes when any of the model's files does. Hashing gigabytes of weights would slow every start."""
    files = [path.resolve() for path in sorted(folder.iterdir()) if path.is_file()]
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _device_and_dtype(torch: Any) -> tuple[str, Any]:
    if torch.cuda.is_available():
        return "cuda", torch.float32
    if torch.backends.mps.is_available():
        return "mps", torch.float32
    has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return "cpu", torch.bfloat16 if has_bfloat16 else torch.float32


def _brief(error: Exception) -> str:
    # PyTorch's message for a pickle that holds code explains how to load it anyway.
    if type(error).__name__ == "UnpicklingError":
        return "its weights file holds something other than tensors"
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
