"""`leafkey train`, `evaluate` and `species`."""

import json
import sys
import zipfile
from pathlib import Path

from leafkey.batch.workers import all_cores
from leafkey.cli.terminal import chosen_format, progress, protect, results_to, warn
from leafkey.cli.text import print_evaluation
from leafkey.output.report import evaluation_report
from leafkey.output.writers import row_writer
from leafkey.species.table import lookup
from leafkey.training.corpus import Corpus, Reporter
from leafkey.training.dataset import read_dataset
from leafkey.training.evaluation import Protocol, evaluate
from leafkey.training.model import descriptors_for, fit
from leafkey.training.model_file import built_in_model, load_model, save_model

_REPORTER = Reporter(progress, warn)


def run_training(data: Path, output: Path, method: str, jobs: int | None) -> int:
    failed = False
    if data.is_file() and data.suffix.lower() not in (".xlsx", ".ods") and zipfile.is_zipfile(data):
        protect([], output)
        model = load_model(data, _REPORTER)
    else:
        protect([data], output)
        examples = read_dataset(data)
        corpus = Corpus.read(examples, descriptors_for(method), jobs or all_cores(), _REPORTER)
        model, failed = fit(corpus, method, _REPORTER), not corpus.usable.all()
    save_model(model, output)
    warn(f"Wrote {output}: {model.method}, {len(model.species)} species, {model.profiles.leaves.sum()} leaves.")
    warn(f"Its probabilities were calibrated on {model.calibration.basis}.")
    return int(failed)


def run_evaluation(
    data: Path,
    test: Path | None,
    terms: Path | None,
    protocol: Protocol,
    format: str | None,
    output: Path | None,
    report: Path | None,
    jobs: int | None,
) -> int:
    format = chosen_format(format, output, ("text", "json"))
    protect([data, test, terms], output, report)
    examples, test_examples = read_dataset(data), read_dataset(test) if test else ()
    evaluation = evaluate(examples, protocol, test_examples, jobs or all_cores(), _REPORTER)
    if report:
        evaluation_report(report, evaluation)
    summary = evaluation.summary()
    with results_to(output) as stream:
        if format == "json":
            print(json.dumps(summary), file=stream)
        else:
            print_evaluation(stream, summary)
    return int(summary["failed"] > 0)


def list_species(model_file: Path | None) -> None:
    model = load_model(model_file, _REPORTER) if model_file else built_in_model("shape")
    write = row_writer(sys.stdout, ("species", "common_name", "family", "native", "leaves"))
    for name, leaves in zip(model.species, model.profiles.leaves.tolist(), strict=True):
        entry = lookup(name)
        write(vars(entry) | {"species": name, "native": list(entry.native), "leaves": leaves})
