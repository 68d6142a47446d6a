"""Run a graph from this package. Those of published networks are weightless, and have the weights bound to them."""

import os
from collections.abc import Mapping
from importlib.resources import files

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


def standardise(pixels: Pixels) -> Floats:
    return np.asarray((pixels.astype(np.float32) - _IMAGENET_MEAN) / _IMAGENET_SPREAD)


class Network:
    def __init__(self, graph: str, tensors: Mapping[str, Floats] | None = None) -> None:
        # Read once, on import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        here = files("leafkey.networks")
        options = onnxruntime.SessionOptions()
        if tensors:
            names = here.joinpath(f"{graph}.weights.txt").read_text().split()
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(tensors[name])) for name in names]
            options.add_external_initializers(names, values)
        # Workers hold OpenCV to one thread, and the networks follow it.
        options.intra_op_num_threads = cv2.getNumThreads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            here.joinpath(f"{graph}.onnx").read_bytes(), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return list(self._session.run(None, inputs))
