"""Name a tree from a leaf, say why, and measure the leaf down to its teeth.

>>> leafkey.identify("leaf.jpg").candidates[0].species
>>> leafkey.measure("scan.tif")[0]["blade_area_cm2"]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leafkey.errors import Failure, LeafkeyError
from leafkey.terms import Flag, LeafType, Margin, ScaleSource, Verdict

if TYPE_CHECKING:
    from leafkey.identifying import Identification, identify, identify_tree
    from leafkey.measuring import measure, read, to_dataframe
    from leafkey.naming.answer import Candidate
    from leafkey.naming.model import Model
    from leafkey.offline.site import app
    from leafkey.output.corrections_table import save_corrections
    from leafkey.output.species_list import species_list
    from leafkey.reading.reading import Reading
    from leafkey.reading.storage import load_readings, save_readings
    from leafkey.summarising import shape_map, summarise
    from leafkey.training.dataset import Example, read_dataset
    from leafkey.training.evaluation import Protocol, evaluate
    from leafkey.training.model_file import load_model, save_model
    from leafkey.training.scikit_learn import pipeline
    from leafkey.training.train import train
    from leafkey.traits.measurement import Measurement

__version__ = "0.4.0"
__all__ = [
    "Candidate", "Example", "Failure", "Flag", "Identification", "LeafType", "LeafkeyError", "Margin", "Measurement",
    "Model", "Protocol", "Reading", "ScaleSource", "Verdict", "app", "evaluate", "identify", "identify_tree",
    "load_model", "load_readings", "measure", "pipeline", "read", "read_dataset", "save_corrections", "save_model",
    "save_readings", "shape_map", "species_list", "summarise", "to_dataframe", "train",
]  # fmt: skip

# Imported on first use, so that `leafkey --help` does not wait for NumPy, nor `measure` for scikit-learn.
_HOMES = {
    "identifying": ("Identification", "identify", "identify_tree"),
    "measuring": ("Reading", "load_readings", "measure", "read", "to_dataframe"),
    "naming.answer": ("Candidate",),
    "naming.model": ("Model",),
    "offline.site": ("app",),
    "output.corrections_table": ("save_corrections",),
    "output.species_list": ("species_list",),
    "reading.storage": ("save_readings",),
    "summarising": ("shape_map", "summarise"),
    "training.dataset": ("Example", "read_dataset"),
    "training.evaluation": ("Protocol", "evaluate"),
    "training.model_file": ("load_model", "save_model"),
    "training.scikit_learn": ("pipeline",),
    "training.train": ("train",),
    "traits.measurement": ("Measurement",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"leafkey.{module}"), name)
        raise AttributeError(f"module 'leafkey' has no attribute '{name}'")
