"""Write the weightless graphs of the offline app to src/leafkey/offline/graphs/.

    python -m scripts.export_app_graphs

Needs onnx. Together they take a whole view from pixels to probabilities. `leafkey.offline.tensors` supplies their
tensors from the published weights and the model, so they hold for every model.
"""

import numpy as np
import onnx
from onnx import TensorProto

from leafkey.naming.descriptors.upright_crop import SIDE_PX
from leafkey.naming.imagenet_classes import CENTRAL_SHARE
from leafkey.naming.model_input import VIEW_PX
from leafkey.networks import dinov2, imagenet21k
from leafkey.networks.runtime import standardise
from leafkey.offline.tensors import GRAPHS
from scripts.app_graph_builder import Value, WebGpuGraph, WebGraph
from scripts.transformer_graphs import WIDTH, dinov2_blocks, imagenet21k_blocks

_IMAGENET_CLASSES = 21843


def _planes(graph: WebGraph) -> Value:
    """The input, of shape (height, width, 3), as floats of shape (1, 3, height, width)."""
    return graph.input("pixels", 3, TensorProto.UINT8).floats().op("Transpose", perm=[2, 0, 1]).op("Unsqueeze", [0])


def _size(planes: Value) -> Value:
    return planes.op("Shape", start=2).floats()


def _area_weights(old: Value, new: Value) -> Value:
    """Of shape (old, new): each old pixel's share in each new one."""
    graph, step = old.graph, old / new
    starts, pixels = graph.op("Range", 0.0, new, 1.0) * step, graph.op("Range", 0.0, old, 1.0).op("Unsqueeze", [1])
    return ((starts + step).op("Min", pixels + 1.0) - starts.op("Max", pixels)).op("Relu") / step


def _averaged_to(planes: Value, size: Value) -> Value:
    """As OpenCV's INTER_AREA, which ONNX's Resize lacks."""
    down, across = (_area_weights(_size(planes)[axis], size[axis]) for axis in (0, 1))
    return (down.op("Transpose") @ (planes @ across)).op("Round")


def _interpolated_to(planes: Value, size: Value, mode: str = "cubic") -> Value:
    """As OpenCV's INTER_CUBIC or INTER_LINEAR."""
    shape = planes.op("Shape", end=2).op("Concat", size.integers(), axis=0)
    return planes.op("Resize", None, None, shape, mode=mode)


def _halved_for(planes: Value, long_side: Value) -> Value:
    """As `shrink` begins, for a view of at most `VIEW_PX`."""
    for _ in range(int(np.log2(VIEW_PX / SIDE_PX))):
        own = _size(planes)
        size = (own.reduced("Max") > long_side * 2.0 - 1.0).op("Where", (own / 2.0).op("Floor").op("Max", 1.0), own)
        planes = (_interpolated_to(planes, size, "linear") + 0.5).op("Floor")
    return planes


def _resized(planes: Value, averaged_size: Value, size: Value) -> Value:
    return _interpolated_to(_averaged_to(planes, averaged_size), size).op("Round").op("Clip", 0.0, 255.0)


def _patches(planes: Value, layer: str, side: int) -> Value:
    """Of shape (1, WIDTH, rows, columns)."""
    weight = planes.graph.published(f"{layer}.weight", WIDTH, 3, side, side)
    return planes.op("Conv", weight, planes.graph.published(f"{layer}.bias", WIDTH), strides=[side, side])


def _in_sequence(grid: Value) -> Value:
    return grid.op("Reshape", [1, WIDTH, -1]).op("Transpose", perm=[0, 2, 1])


def dinov2_tokens() -> onnx.ModelProto:
    """As `appearance.whole_view` and `Dinov2.tokens` prepare a picture."""
    graph, side, trained = WebGraph(), float(SIDE_PX // dinov2.PATCH_PX), dinov2.TRAINED_GRID
    planes = _planes(graph)
    own = _size(planes)
    rows = ((own[[0]] / own[[1]]).op("Sqrt") * side).op("Round").op("Clip", side / 2, 2 * side)
    grid = rows.op("Concat", graph.op("Div", side**2, rows).op("Round"), axis=0)
    size = grid * float(dinov2.PATCH_PX)
    shrunk = (own * (size.reduced("Max") / own.reduced("Max")).op("Min", 1.0)).op("Round").op("Max", 1.0)
    black, white = (standardise(np.full(3, level)).reshape(3, 1, 1) for level in (0, 255))
    picture = _resized(_halved_for(planes, size.reduced("Max")), shrunk, size) * ((white - black) / 255) + black

    positions = graph.published("embeddings.position_embeddings", 1, 1 + trained**2, WIDTH)
    of_patches = positions.op("Slice", [1], [1 + trained**2], [1]).op("Transpose", perm=[0, 2, 1])
    patches = _patches(picture, "embeddings.patch_embeddings.projection", dinov2.PATCH_PX)
    patches += _interpolated_to(of_patches.op("Reshape", [1, WIDTH, trained, trained]), grid)
    class_token = graph.published("embeddings.cls_token", 1, 1, WIDTH) + positions.op("Slice", [0], [1], [1])
    return graph.finished("dinov2_tokens", tokens=class_token.op("Concat", _in_sequence(patches), axis=1))


def imagenet21k_tokens() -> onnx.ModelProto:
    """As `crop_embeddings` and `ImageNet21k.embedding` prepare the whole picture or its mirrored centre."""
    graph, side = WebGraph(), float(imagenet21k.SIDE_PX)
    planes, is_centre = _planes(graph), graph.input("is_centre", 0, TensorProto.BOOL)
    margins = (_size(planes) * ((1 - CENTRAL_SHARE) / 2) * is_centre.floats()).op("Round")
    crop = planes.op("Slice", margins.integers(), (_size(planes) - margins).integers(), [2, 3])
    square = graph.op("Identity", [side, side])
    picture = _resized(crop, (_size(crop).reduced("Min") > side).op("Where", square, _size(crop)), square)
    picture = is_centre.op("Where", picture.op("Gather", np.arange(imagenet21k.SIDE_PX)[::-1], axis=3), picture)

    patches = _in_sequence(_patches(picture / 127.5 - 1.0, "patch_embed.proj", imagenet21k.PATCH_PX))
    tokens = graph.published("cls_token", 1, 1, WIDTH).op("Concat", patches, axis=1)
    positions = graph.published("pos_embed", 1, 1 + (imagenet21k.SIDE_PX // imagenet21k.PATCH_PX) ** 2, WIDTH)
    return graph.finished("imagenet21k_tokens", tokens=tokens + positions)


def _affine(x: Value, name: str) -> Value:
    return x @ x.graph.matrix(f"{name}.matrix") + x.graph.input(f"{name}.offset", 1)


def _calibrated(scores: Value) -> dict[str, Value]:
    """As `Calibration.logits`, and the probabilities where no place is known."""
    graph = scores.graph
    logits = scores * graph.input("gain", 0) / (scores.reduced("Max") + graph.input("best_offset", 0))
    return {"scores": scores, "logits": logits, "probabilities": (logits + graph.input("log_prior", 1)).op("Softmax")}


def view_scores() -> onnx.ModelProto:
    """As `FusedClassifier.whole_view_terms`, `shows_foliage` and `nearness_to_cut_outs`."""
    graph = WebGraph()
    token = graph.input("class_token", 1)
    cosines = _affine(token, "point").op("LpNormalization") @ graph.matrix("targets")
    scores = -(-cosines + 1.0).op("Max", 1e-6) * _affine(token, "exponent").op("Exp")
    foliage, other = (
        (graph.matrix(kind) @ token.op("LpNormalization")).reduced("Max") for kind in ("foliage", "other")
    )
    least = graph.input("min_foliage_similarity", 0).op("Max", other * graph.input("min_similarity_ratio", 0))
    is_on_paper = _affine(token, "paper")[0] > 0.0
    return graph.finished("view_scores", **_calibrated(scores), shows_foliage=foliage > least, is_on_paper=is_on_paper)


def view_fusion() -> onnx.ModelProto:
    """As `ViewFusion.fused`, for the crops so far, and `check_is_plant`."""
    graph = WebGraph()

    def indices(name: str) -> Value:
        return graph.input(name, 1, TensorProto.INT32)

    def log_odds(classes: Value, others: Value) -> Value:
        return logits[classes].reduced("LogSumExp") - logits[others].reduced("LogSumExp")

    scores, embedding = graph.input("own_scores", 1), graph.input("embeddings", 2).op("ReduceMean", [0])
    logits, plants = Value(graph, graph.linear(embedding.name, "head", WIDTH, _IMAGENET_CLASSES))[0], indices("plants")
    weights = (logits[plants] - logits[plants].reduced("Mean") - graph.input("class_bias", 1)).op("Exp")
    members = weights[indices("member_plants")] * graph.input("member_weights", 1)
    sums = graph.input("is_empty", 1).op("ScatterElements", indices("member_taxa"), members, reduction="add")
    support, is_own = _affine(sums.op("Log"), "support"), graph.input("is_own", 1, TensorProto.BOOL)
    likeliest_own = is_own.op("Where", support - (-scores).op("Log"), -np.inf).op("ArgMax")
    support = is_own.op("Where", support, support[likeliest_own])
    joint = scores * (support.reduced("Max") - support).op("Exp")

    regression, listed_odds = graph.input("unlisted_weights", 1), log_odds(indices("listed"), indices("other_plants"))
    unlisted_odds = (-joint.reduced("Max")).op("Log") * regression[0] + listed_odds * regression[1] + regression[2]
    calibrated = _calibrated(joint)
    best = calibrated["probabilities"].reduced("Max")
    is_plant = log_odds(plants, indices("other_classes")) > graph.input("min_plant_log_odds", 0)
    return graph.finished(
        "view_fusion",
        **calibrated,
        unlisted=is_own[joint.op("ArgMax", keepdims=0)].op("Where", unlisted_odds.op("Sigmoid"), 0.0),
        is_sure=best > graph.input("sure_probability", 0),
        shows_plant=is_plant.op("Or", best > graph.input("max_non_plant_probability", 0)),
    )


def main() -> None:
    models = {make.__name__: make() for make in (dinov2_tokens, imagenet21k_tokens, view_scores, view_fusion)}
    for name, blocks in (("dinov2", dinov2_blocks), ("imagenet21k", imagenet21k_blocks)):
        models |= {name: blocks(WebGraph), f"{name}.webgpu": blocks(WebGpuGraph)}
    for name, model in models.items():
        (GRAPHS / f"{name}.onnx").write_bytes(model.SerializeToString())
        if model.graph.initializer and not name.endswith(".webgpu"):
            (GRAPHS / f"{name}.weights.txt").write_text("".join(f"{one.name}\n" for one in model.graph.initializer))


if __name__ == "__main__":
    main()
