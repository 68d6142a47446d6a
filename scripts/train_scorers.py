"""Train the small scorers that ship in the package.

    python -m scripts.train_scorers DATA [leaf_or_not] [axis] [base] [leaf_type] [margin]

Each builds on the ones before it. None sees `field-test.csv` or `students/`. The axis network and the base
scorer see neither `swedish/`, `silva/` nor the leaves in `labels/axes.csv`, and the leaf-type scorer does not see
`uci100/`, since those measure them. The axis network learns from leaves as the one already in place reads them.
"""

import random
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

from leafkey.batch.workers import run_locally
from leafkey.drawn.painting import lay_out, paint
from leafkey.drawn.variety import random_form
from leafkey.imaging.photo import read_photo
from leafkey.reading.segmentation.edges import refine
from leafkey.reading.segmentation.plain import survey
from leafkey.reading.sheet import Sheet
from leafkey.reading.storage import anonymous
from leafkey.threads import all_cores, use_one_thread
from leafkey.training.dataset import Example, read_dataset
from leafkey.user_tables import read_table
from scripts.scorers import base, leaf_or_not, leaf_type, margin, save

AXIS_SOURCES = ("leafsnap-lab", "leafsnap-field", "imageclef", "uci100")


def silhouette_of(source):
    pixels = read_photo(source).pixels
    scene = survey(pixels)
    return refine(pixels, scene.small, scene.objects[0].patch) if scene.objects else None


def drawn_leaf(seed):
    rng = np.random.default_rng(seed)
    form = random_form(rng)
    leaf, shape = lay_out(form, rng.uniform(300, 560), rng.uniform(0, 360))
    reading = reading_of(paint([leaf], shape))
    return reading and (reading, form)


def reading_of(source):
    sheet = Sheet(read_photo(source))
    reading = None if sheet.is_outdoors else sheet.main_leaf_if_any
    return reading and anonymous(reading)


def real_leaf(example):
    reading = reading_of(example.path)
    return reading and (reading, example.species)


def computed(work, items):
    return [result for result in run_locally(work, items, all_cores()) if result]


def allowed_examples(data):
    return read_dataset(data / "splits/without-field.csv") + read_dataset(data / "splits/field-dev.csv")


def by_species_and_source(examples):
    groups = defaultdict(list)
    for example in examples:
        groups[example.species, example.source].append(example)
    return list(groups.values())


def at_most(count, examples):
    groups = by_species_and_source(examples)
    return [one for group in groups for one in random.Random(0).sample(group, min(count, len(group)))]


def margin_examples(data, drawn):
    sharp = [
        one
        for one in allowed_examples(data)
        if one.source in ("uci100", "swedish", "silva", "imageclef", "leafsnap-field")
    ]
    return margin.examples(computed(real_leaf, at_most(16, sharp)), drawn)


def train_axis(examples):
    from scripts.scorers import axis  # Only this scorer needs PyTorch.

    cells = by_species_and_source(examples)
    readings = run_locally(reading_of, [one.path for cell in cells for one in cell], all_cores())
    axis.train([list(filter(None, islice(readings, len(cell)))) for cell in cells])


def cluttered_examples(data):
    """Leaves beside real rulers, colour cards and watermarks. The other half of `with-ruler/` measures the scorer."""
    wild = [
        Example(data / "splits" / row["path"], row["species"])
        for row in read_table(data / "splits/wild.csv", ["path"])
        if row["view"] == "plain" and row["source"] in ("web", "virginia-tech", "thomas-pressed", "aveiro")
    ]
    return wild[::2] + 2 * read_dataset(data / "with-ruler")[1::2]


def main(data, *names):
    use_one_thread()
    data, names = Path(data), names or ("leaf_or_not", "axis", "base", "leaf_type", "margin")
    examples = allowed_examples(data)
    held_out = {(data / row["path"]).resolve() for row in read_table(data / "labels/axes.csv", ["path"])}
    if "leaf_or_not" in names:
        leaf_or_not.train(*leaf_or_not.examples(at_most(7, examples) + cluttered_examples(data)))
    if "axis" in names:
        train_axis([one for one in examples if one.source in AXIS_SOURCES and one.path.resolve() not in held_out])
    if "base" in names:
        photos = [one.path for one in examples if one.source in ("leafsnap-lab", "imageclef", "leafsnap-field")]
        scans = [path for path in sorted((data / "uci100").glob("*/*.png")) if path.resolve() not in held_out]
        base.train(computed(silhouette_of, photos + 4 * scans))
    drawn = computed(drawn_leaf, range(700)) if {"leaf_type", "margin"} & set(names) else []
    if "leaf_type" in names:
        leaf_type.train(computed(real_leaf, at_most(14, [one for one in examples if one.source != "uci100"])), drawn)
    if "margin" in names:
        save(margin.fit(margin_examples(data, drawn)), "margin")


if __name__ == "__main__":
    main(*sys.argv[1:])
