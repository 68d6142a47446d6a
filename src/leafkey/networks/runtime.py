"""The interface that every network shares, on ONNX Runtime."""

import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from safetensors import safe_open

from leafkey.arrays import Floats, Pixels
from leafkey.networks.weights import Weights
from leafkey.threads import allowed_threads

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255
# Only the builds of ONNX Runtime that are made for a GPU have these.
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")

Published: TypeAlias = Callable[[str], Floats]
"""Gives one of the publisher's tensors by its name."""


def standardise(pixels: Pixels) -> Floats:
    return np.asarray((pixels.astype(np.float32) - _IMAGENET_MEAN) / _IMAGENET_SPREAD)


class Network:
    """A graph from this package, loaded when first used. That of a published network has its `weights` bound to it."""

    def __init__(self, name: str, weights: Weights | None = None, suits_gpu: bool = False) -> None:
        self.name, self.weights, self._suits_gpu = name, weights, suits_gpu
        self._loading = threading.Lock()
        self._session: Any = None

    @cached_property
    def identity(self) -> str:
        """Differs whenever the network's answers could; model files and caches record it."""
        graph = hashlib.sha256(self._file(".onnx")).hexdigest()[:12]
        return f"{self.weights.repository}@{self.weights.commit} {graph}" if self.weights else graph

    @property
    def metadata(self) -> Mapping[str, str]:
        return dict(self.load().get_modelmeta().custom_metadata_map)

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return list(self.load().run(None, inputs))

    def load(self) -> Any:
        """Raises `WeightsError` if the weights cannot be had."""
        if self._session is None:
            with self._loading:
                self._session = self._session or self._open()
        return self._session

    def bind(self, published: Published, names: list[str]) -> Mapping[str, Floats]:
        """The tensors that the graph leaves open."""
        return {name: published(name) for name in names}

    def _file(self, suffix: str) -> bytes:
        return files("leafkey.networks").joinpath(self.name + suffix).read_bytes()

    def _open(self) -> Any:
        if not self.weights:
            return self._session_with({})
        path = self.weights.fetched()
        # Checking the file takes a third as long as loading it, and can go on beside that.
        with ThreadPoolExecutor(1) as pool:
            check = pool.submit(self.weights.checked)
            try:
                with safe_open(path, "numpy") as file:
                    tensors = self.bind(file.get_tensor, self._file(".weights.txt").decode().split())
                return self._session_with(tensors)
            finally:
                check.result()

    def _session_with(self, tensors: Mapping[str, Floats]) -> Any:
        # Read once, on import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(one)) for one in tensors.values()]
        if tensors:
            options.add_external_initializers(list(tensors), values)
        options.intra_op_num_threads = allowed_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Each network would otherwise keep the most memory that it ever needed.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        gpus = [name for name in _GPU_PROVIDERS if self._suits_gpu and name in onnxruntime.get_available_providers()]
        return onnxruntime.InferenceSession(self._file(".onnx"), options, providers=[*gpus, "CPUExecutionProvider"])
