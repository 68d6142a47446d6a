"""`leafkey train`, `evaluate` and `species`."""

import json
import zipfile
from pathlib import Path

from leafkey.cli.terminal import chosen_format, progress, results_to, warn
from leafkey.cli.text import print_evaluation
from leafkey.errors import SettingError
from leafkey.output.output_files import locked_outputs, written_whole
from leafkey.output.report import evaluation_report
from leafkey.output.writers import row_writer
from leafkey.reading.storage import has_pixels
from leafkey.species.table import lookup
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Reporter
from leafkey.training.dataset import read_dataset
from leafkey.training.evaluation import Protocol, evaluate
from leafkey.training.model_file import BUILT_IN, model_from, write_model
from leafkey.training.train import for_sharing, retrain, train
from leafkey.user_tables import is_workbook


def run_training(
    data: Path, output: Path, method: MethodName | None, extend: str | None, shareable: bool, jobs: int | None
) -> int:
    failures: list[Path] = []
    reporter = Reporter(progress, warn, failures.append)
    # A damaged model is reported as one, and not as a table.
    is_model = data.is_file() and zipfile.is_zipfile(data) and not is_workbook(data)
    if is_model and extend:
        raise SettingError("--extend adds images to a model; give a folder or a CSV as DATA")
    # A model that is read in keeps its leaves in the new one, so it may be replaced.
    updates = output.exists() and any(
        path and Path(path).exists() and output.samefile(path) for path in (is_model and data, extend)
    )
    if updates and shareable:
        raise SettingError(f"--shareable would remove the leaves' pixels from {output} for good; choose another name")
    with written_whole(output, inputs=[] if updates else [data], updates=updates) as scratch:
        if is_model:
            model = retrain(model_from(data, reporter), method, jobs or all_cores(), reporter)
        else:
            model = train(read_dataset(data), method, jobs or all_cores(), reporter, extend=extend)
        model = for_sharing(model) if shareable else model
        write_model(model, scratch)
    warn(f"Wrote {output}: {model.method}, {len(model.species)} species, {model.profiles.leaves.sum()} leaves.")
    warn(f"Its probabilities were calibrated on {model.calibration.basis}.")
    if pictured := sum(has_pixels(one.reading) for one in model.kept):
        warn(f"It holds the pixels of {pictured} leaves, which anyone who has it can see. --shareable leaves them out.")
    return int(bool(failures))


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
    model_file = Path(protocol.model) if isinstance(protocol.model, str) else None
    with locked_outputs(output, report, inputs=[data, test, terms, model_file]) as (table, page):
        examples, test_examples = read_dataset(data), read_dataset(test) if test else ()
        evaluation = evaluate(examples, protocol, test_examples, jobs or all_cores(), Reporter(progress, warn))
        summary = evaluation.summary()
        with results_to(table) as stream:
            if format == "json":
                print(json.dumps(summary), file=stream)
            else:
                print_evaluation(stream, summary)
        if page:
            evaluation_report(page, evaluation)
    return int(summary["failed"] > 0)


def list_species(model_file: Path | None) -> None:
    model = model_from(model_file or BUILT_IN, Reporter(progress, warn))
    columns = ("species", "common_name", "family", "native", "leaves", "synonyms", "other_names", "harm", "field_marks")
    with results_to(None) as stream:
        write = row_writer(stream, columns)
        for name, leaves in zip(model.species, model.profiles.leaves.tolist(), strict=True):
            entry = {
                field: list(value) if isinstance(value, tuple) else value for field, value in vars(lookup(name)).items()
            }
            write(entry | {"species": name, "leaves": leaves})
