"""Rebuild the two built-in models in src/leafkey/data/.

python -m scripts.build_models DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from leafkey.batch.workers import all_cores
from leafkey.cli.terminal import progress, warn
from leafkey.training.corpus import Corpus, Reporter
from leafkey.training.dataset import read_dataset
from leafkey.training.model import descriptors_for, fit
from leafkey.training.model_file import BUILT_IN_FOLDER, save_model


def main(data):
    splits, reporter = Path(data) / "splits", Reporter(progress, warn)
    corpus = Corpus.read(read_dataset(splits / "all.csv"), descriptors_for("fused"), all_cores(), reporter)
    # field-test.csv is learnt from, but takes no part in choosing temperatures and thresholds.
    tunable = {one.path for name in ("without-field", "field-dev") for one in read_dataset(splits / f"{name}.csv")}
    tuning = corpus.select(np.array([one.path in tunable for one in corpus.examples]))
    for method in ("shape", "fused"):
        model = fit(corpus, method, reporter, tuning)
        path = BUILT_IN_FOLDER / f"{method}.leafkey"
        # The built-in models hold statistics only: nothing of any image.
        save_model(replace(model, kept=()), path)
        print(f"{path.name}: {len(model.species)} species, {path.stat().st_size / 1e6:.1f} MB; {model.calibration}")


if __name__ == "__main__":
    main(*sys.argv[1:])
