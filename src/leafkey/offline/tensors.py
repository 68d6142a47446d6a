"""The tensors of the app's graphs, from the published weights and the model.

`scripts/export_app_graphs.py` writes the graphs. Each affine step of naming is exported by calling the Python code
that takes it, so the graphs hold only the few steps that are not affine.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from leafkey.arrays import Floats
from leafkey.naming import foliage, model_input
from leafkey.naming.calibration import Calibration, relative_terms
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.imagenet_classes import class_table
from leafkey.naming.model import Model
from leafkey.naming.name_embeddings import nearness_to_cut_outs
from leafkey.naming.view_fusion import SURE_PROBABILITY, table_columns, view_fusion
from leafkey.networks.dinov2 import DINOV2, WIDTH
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.networks.runtime import Network

GRAPHS = Path(__file__).with_name("graphs")


def network_files(model: Model) -> Iterator[tuple[str, bytes]]:
    """The name and contents of each graph that the model needs, and of a safetensors file to go with it."""
    for name, tensors in _tensors_by_graph(model):
        yield from ((graph.name, graph.read_bytes()) for graph in sorted(GRAPHS.glob(f"{name}.*onnx")))
        yield f"{name}.safetensors", save({key: _stored(value) for key, value in tensors.items()})


def external_names(graph: str) -> list[str]:
    """The published tensors that are a graph's external data. Its other tensors are given as inputs."""
    listing = GRAPHS / f"{graph}.weights.txt"
    return listing.read_text().split() if listing.exists() else []


def calibrations(model: Model) -> dict[str, Calibration]:
    """Those of the two graphs that give scores, by their names."""
    # With the second network, `view_scores` stands alone only for a leaf on paper.
    alone = view_fusion().uncut_on_paper if model.uses_imagenet else model.outdoors or model.calibration
    return {"view_scores": alone, "view_fusion": view_fusion().calibration}


def default_prior(model: Model) -> Floats:
    """Each species' weight where no place is given."""
    return model.prior(None) if model.is_general else np.ones(len(model.species))


def _tensors_by_graph(model: Model) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield from ((name, _published(DINOV2, name)) for name in ("dinov2_tokens", "dinov2"))
    yield "view_scores", _score_tensors(model) | _calibration_tensors("view_scores", model)
    if model.uses_imagenet:
        yield from ((name, _published(IMAGENET21K, name)) for name in ("imagenet21k_tokens", "imagenet21k"))
        head = _published(IMAGENET21K, "view_fusion")
        own = _fusion_tensors(model, len(head["head.bias"])) | _calibration_tensors("view_fusion", model)
        yield "view_fusion", {**head, **own}


def _published(network: Network, graph: str) -> Mapping[str, Floats]:
    assert network.weights
    with safe_open(network.weights.checked(), "numpy") as file:
        return network.bind(file.get_tensor, external_names(graph))


def _score_tensors(model: Model) -> dict[str, Any]:
    assert isinstance(model.classifier, FusedClassifier)
    terms, references = model.classifier.whole_view_terms, foliage.reference_embeddings()
    targets = terms(np.zeros((1, WIDTH)))[1]
    return {
        **_affine("point", lambda tokens: terms(tokens)[0], WIDTH),
        **_affine("exponent", lambda tokens: terms(tokens)[2], WIDTH),
        **_affine("paper", lambda tokens: nearness_to_cut_outs(tokens)[:, None], WIDTH),
        "targets": targets.T / np.linalg.norm(targets, axis=1),
        "foliage": references["foliage"],
        "other": references["other"],
        "min_foliage_similarity": foliage.MIN_FOLIAGE_SIMILARITY,
        "min_similarity_ratio": foliage.MIN_SIMILARITY_RATIO,
    }


def _fusion_tensors(model: Model, classes: int) -> dict[str, Any]:
    table, fusion = class_table(), view_fusion()
    member_plants, member_taxa = np.nonzero(table.members)
    return {
        "plants": table.plants,
        "other_classes": np.setdiff1d(np.arange(classes), table.plants),
        "listed": table.listed,
        "other_plants": np.setdiff1d(table.plants, table.listed),
        "class_bias": fusion.class_bias,
        "member_plants": member_plants,
        "member_taxa": member_taxa,
        "member_weights": table.members[member_plants, member_taxa],
        "is_empty": 1.0 - table.members.any(axis=0),
        **_affine("support", lambda taxon_logits: fusion.support(taxon_logits, model), table.members.shape[1]),
        "is_own": table_columns(tuple(model.species), model.added)[1],
        "unlisted_weights": fusion.unlisted_weights,
        "sure_probability": SURE_PROBABILITY,
        "min_plant_log_odds": float(model_input.MIN_PLANT_LOG_ODDS),
        "max_non_plant_probability": model_input.MAX_NON_PLANT_PROBABILITY,
    }


def _calibration_tensors(graph: str, model: Model) -> dict[str, Any]:
    calibration = calibrations(model)[graph]
    gain, offset = relative_terms(calibration.usual_score)
    return {"gain": gain / calibration.temperature, "best_offset": offset, "log_prior": np.log(default_prior(model))}


def _affine(name: str, function: Callable[[Floats], Floats], width: int) -> dict[str, Floats]:
    """The matrix and the offset of an affine function of rows, from its values at zero and at each unit vector."""
    values = function(np.eye(width + 1, width))
    return {f"{name}.matrix": values[:-1] - values[-1], f"{name}.offset": values[-1]}


def _stored(value: Any) -> Floats:
    """In the type that the graphs take."""
    array = np.asarray(value)
    if array.dtype.kind == "f":
        return array.astype(np.float16 if array.ndim > 1 else np.float32, order="C")
    return array.astype(np.int32 if array.dtype == np.int64 else array.dtype, order="C")
