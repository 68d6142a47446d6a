"""The offline app's accuracy beside the command's. Its exported graphs are run in Python's ONNX Runtime."""

from dataclasses import replace
from functools import cache

import numpy as np
import onnxruntime
from safetensors.numpy import load

import leafkey
from benchmarks.common import data_folder, print_table
from benchmarks.identification import HEADER, answers_row, held_out_model, phone_model, row, wild_test, with_imagenet
from leafkey.imaging.photo import read_photo
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.descriptors.profile_traits import TRAIT_COUNT
from leafkey.naming.evidence import Evidence
from leafkey.naming.model_input import VIEW_PX
from leafkey.offline.tensors import external_names, network_files
from leafkey.terms import MethodName
from leafkey.training.evaluation import scored
from leafkey.training.model_file import built_in_model
from scripts.lists import listed

FIELD_TEST_STEP = 10
# Those of the transformers' graphs.
_SUFFIXES = {"WebAssembly": "", "WebGPU": ".webgpu"}


def graph_runner(model):
    """A function that runs one of the app's graphs by name, and gives its outputs by name."""
    files = dict(network_files(model))

    @cache
    def opened(name):
        network = name.removesuffix(".webgpu")
        tensors, options = load(files[f"{network}.safetensors"]), onnxruntime.SessionOptions()
        external = {key: tensors.pop(key) for key in external_names(network)}
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, external.values()))
        options.add_external_initializers(list(external), values)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Otherwise the graphs for WebGPU would be turned back into 8-bit ones.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        return onnxruntime.InferenceSession(files[f"{name}.onnx"], options), tensors

    def run(name, **inputs):
        session, fixed = opened(name)
        return dict(zip((one.name for one in session.get_outputs()), session.run(None, fixed | inputs), strict=True))

    return run


def evidence_in(path, run, suffix):
    """As the app's worker gets it; None if the photo is refused."""
    pixels, embeddings = read_photo(path).view.picture(VIEW_PX), []
    tokens = run("dinov2" + suffix, **run("dinov2_tokens", pixels=pixels))["after12"]
    own = run("view_scores", class_token=tokens[0, 0])
    if not own["shows_foliage"]:
        return None
    evidence = Evidence(own["scores"], np.full(TRAIT_COUNT, np.nan), True)
    if own["is_on_paper"]:
        return replace(evidence, is_uncut_on_paper=True)
    for is_centre in (False, True):
        tokens = run("imagenet21k_tokens", pixels=pixels, is_centre=np.array(is_centre))
        embeddings.append(run("imagenet21k" + suffix, **tokens)["norm"][0, 0])
        joint = run("view_fusion", own_scores=own["scores"], embeddings=np.array(embeddings))
        if joint["is_sure"]:
            break
    fused = replace(evidence, scores=joint["scores"], has_imagenet=True, unlisted=joint["unlisted"])
    return fused if joint["shows_plant"] else None


def app_row(title, model, examples, suffix):
    """A refused photo counts as wrong."""
    run = graph_runner(model)
    named = [(one.species, evidence) for one in examples if (evidence := evidence_in(one.path, run, suffix))]
    answers = [conclude([evidence], model, NamingOptions())[0] for _, evidence in named]
    title, _, top1, top5, genus, error, *verdicts = answers_row(title, [name for name, _ in named], answers)
    kept = len(named) / len(examples)
    verdicts[::2] = (kept * given for given in verdicts[::2])
    return title, len(examples), kept * top1, kept * top5, kept * genus, error, *verdicts, len(examples) - len(named)


def rows_for(title, model, corpus, providers=("WebAssembly",)):
    yield *row(f"{title}: the command", scored(model, corpus)), ""
    for provider in providers:
        yield app_row(f"{title}: the app, {provider}", model, corpus.examples, _SUFFIXES[provider])


def main(data):
    wild = wild_test(data)
    outdoors = wild.select(np.array([one.view == "outdoors" for one in wild.examples]))
    field, students = listed(data, "field-test")[::FIELD_TEST_STEP], leafkey.read_dataset(data / "students")
    rows = [
        *rows_for("wild-test, outdoors", held_out_model(data)[0], outdoors, _SUFFIXES),
        *rows_for("field-test, a tenth", phone_model(data), with_imagenet(field)),
        *rows_for("students", built_in_model(MethodName.FUSED), with_imagenet(students)),
    ]
    print_table("The offline app", (*HEADER, "Refused"), rows)


if __name__ == "__main__":
    main(data_folder())
