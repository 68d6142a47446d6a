"""Each feature through each interface, and then each target beside its peer or limit."""

import compileall
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

import leafkey
from benchmarks import peers
from benchmarks.common import data_folder, images, print_table
from benchmarks.timing import LEAFKEY, call, command, running_page
from leafkey.drawn.painting import paint
from leafkey.drawn.shapes import LeafForm, construct
from leafkey.training.cache import CACHE_VARIABLE
from scripts.lists import listed

SCANS = 30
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
    scan, leaf = data / "sheets/167 12453 A.jpeg", images(data / "coffee")[7]
    outdoors = [one.path for one in listed(data, "wild-test") if one.view == "outdoors"][40]
    return SimpleNamespace(
        leaf=leaf,
        sheets={count: sheet(count // 25) for count in (50, 500)},
        huge=enlarged(leaf, 48, "huge.jpg"),
        phone=enlarged(leaf, 12, "phone.jpg"),
        outdoors=enlarged(outdoors, 12, "outdoors.jpg"),
        compound=next((data / "hard").glob("pinnate*")),
        ruler=images(data / "grapevine")[5],
        scans={count: folder(f"{count}-scans", [scan] * count) for count in (SCANS, 10 * SCANS)},
        on_paper=folder("on-paper", [one.path for one in listed(data, "field-test")][::11][:150]),
        species=scratch / "species",
    )


def seconds(value):
    return "" if value is None else f"{value:.3f} s"


def measuring(given, page):
    cases = {
        "One leaf": (given.leaf, {}),
        "A sheet of 50 drawn leaves": (given.sheets[50], {}),
        "A sheet of 500": (given.sheets[500], {}),
        "48 megapixels": (given.huge, {}),
        "A compound leaf": (given.compound, {}),
        "The same with `--leaflets`": (given.compound, {"leaflets": True}),
        "Several leaves with `--ruler`": (given.ruler, {"ruler": True}),
    }
    for name, (path, options) in cases.items():
        times = 1 if path == given.sheets[500] else 3

        def in_page(_, path=path, options=options):
            if "leaflets" in options:
                return page.ask("/api/measure", files={"files": path.read_bytes()}, data=options)
            return page.measure(path, [{"changes": options}])

        yield (
            f"Measure: {name[0].lower()}{name[1:]}",
            command(*LEAFKEY, "measure", path, *(f"--{option}" for option in options), *TABLE),
            call(lambda _, path=path, options=options: leafkey.measure(path, **options), times),
            call(in_page, times),
        )
    for option, value in (("--overlays", "{out}/overlays"), ("--report", "{out}/report.html")):
        yield f"Measure: one leaf with `{option}`", command(*LEAFKEY, "measure", given.leaf, option, value), None, None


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
    yield "The name alone, outdoors", "", None, call(lambda _: page.name(given.outdoors), 7)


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


def targets(given, features):
    few, many = (
        command(*LEAFKEY, "measure", own, "--dpi", 300, "--jobs", 1, *TABLE, times=3 if count == SCANS else 1)
        for count, own in given.scans.items()
    )
    shared = command(*LEAFKEY, "measure", given.scans[SCANS], "--dpi", 300, *TABLE)
    plantcv, old = command(*peers.plantcv(given.scans[SCANS])), peers.old_release()
    count, bare = len(images(given.on_paper)), peers.bare_dinov2_seconds()
    batch = command(*LEAFKEY, "identify", given.on_paper, *TABLE).seconds / count
    cold = features["Identify, with the outline: 12 megapixels outdoors"][0]
    before = command(*old, "identify", given.outdoors, times=3)
    small, large = (features[f"Measure: a sheet of {name}"][1] for name in ("50 drawn leaves", 500))
    return [
        (
            f"{SCANS} scans, one job",
            few,
            f"PlantCV: {plantcv}",
            f"{plantcv.seconds / few.seconds:.1f} times as fast",
            "14 times, in 300 MB",
        ),
        ("The same on all cores", shared, "", f"{plantcv.seconds / shared.seconds:.1f} times as fast", ""),
        (
            f"`identify`, each of {count} on paper",
            seconds(batch),
            f"Bare DINOv2: {seconds(bare)}",
            f"{batch / bare:.2f} of its time",
            "1",
        ),
        (
            "Outdoors from a cold start",
            cold,
            f"0.3.0: {before}",
            f"{cold.seconds / before.seconds:.2f} of its time",
            "",
        ),
        ("The name outdoors, in the page", seconds(features["The name alone, outdoors"][2]), "", "", "0.5 s"),
        ("A correction in the page", seconds(features["Move the base of one leaf"][2]), "", "", "0.05 s"),
        ("Ten times the leaves", seconds(large), seconds(small), f"{large / small:.1f} times the time", "10"),
        ("Ten times the files", many, few, f"{many.seconds / few.seconds:.1f} times the time", "10, with flat memory"),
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
    print_table("Targets", ("Job", "leafkey", "Beside", "Ratio", "Target"), targets(given, features))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder(), Path(folder))
