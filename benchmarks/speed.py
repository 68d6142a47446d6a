"""The time of each feature through each interface, and then of each target beside what it is compared with."""

import compileall
import os
import shutil
import statistics
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

import leafkey
from benchmarks import peers
from benchmarks.common import data_folder, images, print_table
from benchmarks.scans import write_scans
from benchmarks.timing import LEAFKEY, Cost, call, command, running_page
from leafkey.drawn.painting import paint
from leafkey.drawn.shapes import LeafForm, construct
from leafkey.training.cache import CACHE_VARIABLE
from scripts.lists import listed

OUTDOOR_PHOTOS = 12
MARKERS_CM = "17x25.5"
TABLE = "-o", "{out}/table.csv"


def inputs(data, scratch):
    def enlarged(source, megapixels, name):
        image = Image.open(source).convert("RGB")
        zoom = (megapixels * 1e6 / image.width / image.height) ** 0.5
        image.resize((round(zoom * image.width), round(zoom * image.height))).save(scratch / name, quality=90)
        return scratch / name

    def sheet(rows):
        places = [np.array([60.0 + 100 * column, 150.0 + 170 * row]) for row, column in np.ndindex(rows, 25)]
        leaves = [construct(LeafForm(petiole_width=0.03)).placed(base, base - [0, 120]) for base in places]
        Image.fromarray(paint(leaves, (170 * rows + 50, 2550))).save(path := scratch / f"{rows}-rows.jpg", quality=90)
        return path

    def folder(name, files):
        for number, file in enumerate(files):
            (scratch / name).mkdir(exist_ok=True, parents=True)
            shutil.copyfile(file, scratch / name / f"{number}{file.suffix}")
        return scratch / name

    for species in sorted((data / "students").iterdir())[:5]:
        folder(f"species/{species.name}", images(species)[:8])
    leaf, field = images(data / "coffee")[7], data / "field-sheets"
    outdoors = [one.path for one in listed(data, "wild-test") if one.view == "outdoors"]
    tagged = write_scans(data, scratch / "tagged", has_tag=True)
    return SimpleNamespace(
        leaf=leaf,
        sheets={count: sheet(count // 25) for count in (50, 500)},
        huge=enlarged(leaf, 48, "huge.jpg"),
        phone=enlarged(leaf, 12, "phone.jpg"),
        outdoors=enlarged(outdoors[40], 12, "outdoors.jpg"),
        outdoor_batch=folder("outdoors", outdoors[::13][:OUTDOOR_PHOTOS]),
        compound=[
            data / "hard/pinnate.jpg",
            field / "hickory.jpg",
            field / "tomato-1.jpg",
            *images(data / "swedish/class-10")[5::25],
        ],
        with_ruler=[*images(data / "grapevine")[1::4], field / "clipboard-1.jpg", data / "hard/red-disc-and-ruler.jpg"],
        with_markers=[field / f"markers-{name}.jpg" for name in ("on-grass", "sun", "dappled")],
        with_dots=images(data / "four-dots")[::5],
        scans={"with a scale": tagged, "with no scale": write_scans(data, scratch / "untagged", has_tag=False)},
        many_scans=folder("many", 10 * images(tagged)),
        on_paper=folder("on-paper", [one.path for one in listed(data, "field-test")][::11][:150]),
        species=scratch / "species",
    )


def seconds(value):
    return "" if value is None else f"{value:.3f} s"


def as_arguments(options):
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]


def measuring(given, page):
    cases = {
        "One leaf": (given.leaf, {}),
        "A sheet of 50 drawn leaves": (given.sheets[50], {}),
        "A sheet of 500": (given.sheets[500], {}),
        "48 megapixels": (given.huge, {}),
        "A compound leaf with `--leaflets`": (given.compound[0], {"leaflets": True}),
        "Two leaves with `--ruler`": (given.with_ruler[0], {"ruler": True}),
        "Six leaves with `--paper`": (given.with_markers[0], {"paper": "A4"}),
        "The same with `--markers-cm`": (given.with_markers[0], {"markers_cm": MARKERS_CM}),
        "One leaf with `--dots-cm`": (given.with_dots[0], {"dots_cm": 17}),
    }
    for name, (path, options) in cases.items():
        times = 1 if path == given.sheets[500] else 3

        def in_page(_, path=path, options=options):
            if "leaflets" in options:
                return page.ask("/api/measure", files={"files": path.read_bytes()}, data=options)
            return page.measure(path, [{"changes": options}])

        yield (
            f"Measure: {name[0].lower()}{name[1:]}",
            command(*LEAFKEY, "measure", path, *as_arguments(options), *TABLE),
            call(lambda _, path=path, options=options: leafkey.measure(path, **options), times),
            call(in_page, times),
        )
    for name, words in {
        "`--overlays`": ("--overlays", "{out}/overlays"),
        "`--masks`": ("--masks", "{out}/masks"),
        "`--report`": ("--report", "{out}/report.html"),
        "`--summary`, `--fourier` and `--shape-scores`": (
            *("--summary", "{out}/summary.xlsx", "--fourier", 20, "--shape-scores", "{out}/scores.csv"),
        ),
    }.items():
        yield (
            f"Measure: the sheet of 50 with {name}",
            command(*LEAFKEY, "measure", given.sheets[50], *words, *TABLE),
            None,
            None,
        )


def correcting(given, page, scratch):
    for name, path in (("one leaf", given.leaf), ("one of 500", given.sheets[500])):
        reading, digest = leafkey.read(path)[0], page.upload(path)
        leaves = page.leaves(digest)
        known, bases = [one["key"] for one in leaves], [(reading.base + shift).tolist() for shift in range(1, 8)]
        leafkey.save_corrections(reading.correct(base=bases[0]), table := scratch / f"{name}.csv")

        def in_page(number, digest=digest, known=known, anchor=leaves[0]["anchor"], bases=bases):
            page.leaves(digest, [{"point": anchor, "changes": {"base": bases[number]}}], known)

        yield (
            f"Move the base of {name}",
            command(*LEAFKEY, "measure", path, "--corrections", table, *TABLE) if path == given.leaf else "",
            call(lambda number, reading=reading, bases=bases: leafkey.measure(reading.correct(base=bases[number])), 7),
            call(in_page, 7),
        )


def naming(given, page):
    for name, path in (("12 megapixels on paper", given.phone), ("12 megapixels outdoors", given.outdoors)):
        yield (
            f"Identify, with the outline: {name}",
            command(*LEAFKEY, "identify", path, times=3),
            call(lambda _, path=path: leafkey.identify(path), 3),
            call(lambda _, path=path: page.name_and_outline(path), 3),
        )
    yield (
        "The name alone, outdoors",
        command(*LEAFKEY, "identify", given.outdoors, "--names-only"),
        call(lambda _: leafkey.identify(given.outdoors, names_only=True), 3),
        call(lambda _: page.name(given.outdoors), 7),
    )


def learning(given, scratch):
    folder, model = given.species, ("-o", "{out}/model.leafkey")
    cases = {
        "`train`": (("train", folder, *model), lambda: leafkey.train(folder)),
        "`train --extend`": (
            ("train", folder, "--extend", "built-in", *model),
            lambda: leafkey.train(folder, extend="built-in"),
        ),
        "`evaluate`": (("evaluate", folder, "--folds", 4), lambda: leafkey.evaluate(folder, leafkey.Protocol(folds=4))),
    }
    for name, (words, work) in cases.items():
        os.environ[CACHE_VARIABLE] = tempfile.mkdtemp(dir=scratch)
        yield f"{name}, 40 images of 5 species", command(*LEAFKEY, *words), call(lambda _, work=work: work()), None


def against_plantcv(given):
    """With default options but for `--jobs 1`, since PlantCV works on one file at a time."""
    plantcv = command(*peers.plantcv(given.scans["with a scale"]))
    runs = {f"{name}, to CSV": (folder, *TABLE) for name, folder in given.scans.items()}
    for name in ("json", "xlsx", "tps"):
        runs[f"with a scale, to `.{name}`"] = given.scans["with a scale"], "-o", f"{{out}}/table.{name}"
    runs["with a scale, as text"] = (given.scans["with a scale"],)
    runs["with a scale, for dilp"] = given.scans["with a scale"], "--format", "dilp", *TABLE
    costs = {f"30 scans {name}": command(*LEAFKEY, "measure", *words, "--jobs", 1) for name, words in runs.items()}
    few = costs["30 scans with a scale, to CSV"]
    costs["30 scans on both cores"] = command(*LEAFKEY, "measure", given.scans["with a scale"], *TABLE)
    for name, cost in costs.items():
        yield name, cost, f"PlantCV: {plantcv}", f"{plantcv.seconds / cost.seconds:.1f} times as fast"
    many = command(*LEAFKEY, "measure", given.many_scans, "--jobs", 1, *TABLE)
    yield compared("Ten times the scans", many, "30 scans", few)


def compared(job, own, other_name, other):
    own_seconds, other_seconds = (getattr(one, "seconds", one) for one in (own, other))
    own, other = (one if isinstance(one, Cost) else seconds(one) for one in (own, other))
    return job, own, f"{other_name}: {other}", f"{own_seconds / other_seconds:.2f} times as long"


def options_against_none(given):
    """Mean seconds for each photo, in Python."""

    def mean_seconds(paths, options):
        return statistics.mean(call(lambda _, path=path: leafkey.measure(path, **options), 3) for path in paths)

    for paths, options in (
        (given.with_ruler, {"ruler": True}),
        (given.with_markers, {"paper": "A4"}),
        (given.with_markers, {"markers_cm": MARKERS_CM}),
        (given.with_dots, {"dots_cm": 17}),
        (given.compound, {"leaflets": True}),
    ):
        job = f"`{as_arguments(options)[0].split('=')[0]}`, mean of {len(paths)} photos"
        yield compared(job, mean_seconds(paths, options), "Without it", mean_seconds(paths, {}))


def against_old_release(given, features):
    old = peers.old_release()
    for job, words in (
        ("A sheet of 500 leaves", ("measure", given.sheets[500], *TABLE)),
        (f"`identify`, {OUTDOOR_PHOTOS} outdoor photos with outlines", ("identify", given.outdoor_batch, *TABLE)),
    ):
        yield compared(job, command(*LEAFKEY, *words), "Release 0.3.0", command(*old, *words))
    with running_page(program=old) as page:
        page.name(given.outdoors)
        before = call(lambda _: page.name(given.outdoors), 7)
    yield compared("The name outdoors, in the page", features["The name alone, outdoors"][2], "Release 0.3.0", before)


def targets(given, features):
    count = len(images(given.on_paper))
    batch = command(*LEAFKEY, "identify", given.on_paper, *TABLE).seconds / count
    small, large = (features[f"Measure: a sheet of {name}"][1] for name in ("50 drawn leaves", 500))
    return [
        *against_plantcv(given),
        compared("Ten times the leaves", large, "50 leaves", small),
        *options_against_none(given),
        *against_old_release(given, features),
        compared(f"`identify`, each of {count} photos on paper", batch, "DINOv2 alone", peers.bare_dinov2_seconds()),
    ]


def main(data, scratch):
    # As installing does, and as the peers are.
    compileall.compile_dir(Path(leafkey.__file__).parent, quiet=1)
    given = inputs(data, scratch)
    with running_page() as page:
        leafkey.identify(given.outdoors)
        page.name_and_outline(given.outdoors)
        rows = [*measuring(given, page), *correcting(given, page, scratch), *naming(given, page)]
    features = {name: costs for name, *costs in [*rows, *learning(given, scratch)]}
    print_table(
        "Each feature",
        ("Job", "Command, from a cold start", "Python, warm", "The page's requests, warm"),
        [(name, cold, *map(seconds, warm)) for name, (cold, *warm) in features.items()],
    )
    print_table("Targets", ("Job", "leafkey", "Compared with", "Ratio"), targets(given, features))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder(), Path(folder))
