"""Name a tree from a leaf, say why, and measure the leaf down to its teeth.

>>> leafkey.identify("leaf.jpg").candidates[0].species
>>> leafkey.measure("scan.tif")[0]["blade_area_cm2"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leafkey.errors import LeafkeyError

if TYPE_CHECKING:
    from leafkey.identifying import Candidate, Identification, identify, identify_tree
    from leafkey.measuring import measure, to_dataframe
    from leafkey.training.dataset import Example, read_dataset
    from leafkey.training.evaluation import Protocol, evaluate
    from leafkey.training.model import Model, train
    from leafkey.training.model_file import load_model, save_model
    from leafkey.training.scikit_learn import pipeline
    from leafkey.traits.measurement import Measurement

__version__ = "0.2.0"
__all__ = [
    "Candidate", "Example", "Identification", "LeafkeyError", "Measurement", "Model", "Protocol", "evaluate",
    "identify", "identify_tree", "load_model", "measure", "pipeline", "read_dataset", "save_model",
    "to_dataframe", "train",
]  # fmt: skip

# Imported on first use, so that `leafkey --help` does not wait for NumPy, nor `measure` for scikit-learn.
_HOMES = {
    "identifying": ("Candidate", "Identification", "identify", "identify_tree"),
    "training.dataset": ("Example", "read_dataset"),
    "training.evaluation": ("Protocol", "evaluate"),
    "training.scikit_learn": ("pipeline",),
    "training.model": ("Model", "train"),
    "training.model_file": ("load_model", "save_model"),
    "measuring": ("measure", "to_dataframe"),
    "traits.measurement": ("Measurement",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"leafkey.{module}"), name)
        raise AttributeError(f"module 'leafkey' has no attribute '{name}'")
