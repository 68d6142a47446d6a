"""The interface that every network shares, on ONNX Runtime."""

import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.resources import files
from typing import Any, TypeAlias

import cv2
import numpy as np
from safetensors import safe_open

from leafkey.arrays import Floats, Pixels
from leafkey.networks.weights import Weights
from leafkey.threads import allowed_threads

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255
# Weights use 7 bits: on processors without VNNI, sums of full 8-bit products overflow.
_MAX_QUANTIZED_WEIGHT = 63

Published: TypeAlias = Callable[[str], Floats]
"""Returns a tensor of the published checkpoint by name."""


def standardise(pixels: Pixels) -> Floats:
    return np.asarray((pixels.astype(np.float32) - _IMAGENET_MEAN) / _IMAGENET_STD)


class Network:
    """An ONNX graph from this package, loaded on first use. A published network's tensors come from `weights`."""

    def __init__(self, name: str, weights: Weights | None = None, *, is_tiny: bool = False) -> None:
        """A network that `is_tiny` runs on one thread, since waking others would take longer than they save."""
        self.name, self.weights, self._is_tiny = name, weights, is_tiny
        self._loading = threading.Lock()
        self._session: Any = None

    @cached_property
    def identity(self) -> str:
        """A fingerprint of the graph and its weights. Model files and caches record it to detect stale results."""
        graph = hashlib.sha256(self._file(".onnx")).hexdigest()[:12]
        return f"{self.weights.repository}@{self.weights.commit} {graph}" if self.weights else graph

    @property
    def metadata(self) -> Mapping[str, str]:
        return dict(self.load().get_modelmeta().custom_metadata_map)

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return list(self.load().run(None, inputs))

    def load(self) -> Any:
        """The inference session. Raises `WeightsError` if the weights are unavailable or damaged."""
        if self._session is None:
            with self._loading:
                self._session = self._session or self._open()
        return self._session

    def bind(self, published: Published, names: list[str]) -> Mapping[str, Floats]:
        """The tensors for the graph's external initializers, which are listed in `names`.

        A layer's `.integers` and `.steps` are its published weights, quantized with one step size for each output.
        """
        tensors: dict[str, Floats] = {}
        for name in names:
            if name.endswith(".integers"):
                layer = name.removesuffix(".integers")
                matrix = published(f"{layer}.weight")
                steps = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / _MAX_QUANTIZED_WEIGHT
                matrix /= steps[:, None]
                tensors |= {name: cv2.transpose(np.rint(matrix, out=matrix).astype(np.int8)), f"{layer}.steps": steps}
            elif not name.endswith(".steps"):
                tensors[name] = published(name)
        return tensors

    def _file(self, suffix: str) -> bytes:
        return files("leafkey.networks").joinpath(self.name + suffix).read_bytes()

    def _open(self) -> Any:
        if not self.weights:
            return self._session_with({})
        path = self.weights.fetched()
        # The checksum takes a third as long as loading, so the two run concurrently.
        with ThreadPoolExecutor(1) as pool:
            check = pool.submit(self.weights.checked)
            try:
                with safe_open(path, "numpy") as file:
                    tensors = self.bind(file.get_tensor, self._file(".weights.txt").decode().split())
                return self._session_with(tensors)
            finally:
                check.result()

    def _session_with(self, tensors: Mapping[str, Floats]) -> Any:
        # ONNX Runtime reads this only once, on import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(one)) for one in tensors.values()]
        if tensors:
            options.add_external_initializers(list(tensors), values)
        options.intra_op_num_threads = 1 if self._is_tiny else allowed_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # With a memory arena, each network would hold on to its peak memory.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self._file(".onnx"), options, providers=["CPUExecutionProvider"])
