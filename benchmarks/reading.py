"""How well real leaves are found and read: masks, teeth, lobes, areas and boxes."""

import sys
import time

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import leafkey
from benchmarks.common import computed, contact_sheet, data_folder, images, print_table
from leafkey.geometry.outline import area, norm
from leafkey.geometry.raster import cover, turned
from leafkey.imaging.photo import read_photo
from leafkey.output.overlay import leaf_mask, overlay
from leafkey.papers.cerutti.analysis import analysed
from leafkey.reading.inputs import Settings
from leafkey.reading.page_reader import PageReader
from leafkey.species.table import lookup
from leafkey.threads import use_one_thread
from leafkey.traits.blade_shape import shape_of
from leafkey.traits.measurement import Measurement
from leafkey.user_tables import read_table
from scripts.lists import listed


def main_leaf(image, point=None):
    return PageReader(read_photo(image), settings=Settings(point=point)).main_leaf


def measure_main_leaf(image, point=None):
    return Measurement.of(main_leaf(image, point))


def dice(task):
    photo_path, mask_path, with_petiole = task
    photo, truth = read_photo(photo_path), read_photo(mask_path).pixels[..., 0] > 127
    reading = main_leaf(photo)
    leaf = reading.leaf
    found = (
        leaf_mask(truth.shape, [reading]) > 0 if with_petiole else cover([leaf.blade], truth.shape, leaf.holes) > 0.6
    )
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def dice_tasks(data, name, with_petiole):
    masks = data / f"{name}-masks"
    return [(data / name / mask.relative_to(masks).with_suffix(".jpg"), mask, with_petiole) for mask in images(masks)]


def in_hard_shadow(photo_path, mask_path):
    """The photo with a sharp shadow, a quarter as light as the ground and 3 to 8% of the leaf's size away."""
    pixels, truth = read_photo(photo_path).pixels, read_photo(mask_path).pixels[..., 0] / np.float32(255)
    rng = np.random.default_rng(int(truth.sum()))
    shift = np.exp(2j * np.pi * rng.random()) * rng.uniform(0.03, 0.08) * np.ptp(np.argwhere(truth > 0.5), axis=0).max()
    cast = cv2.warpAffine(truth, np.array([[1, 0, shift.real], [0, 1, shift.imag]]), truth.shape[::-1])
    shadow = cv2.GaussianBlur(cast, (0, 0), 0.05 * abs(shift)) * (1 - truth)
    return (pixels * (1 - 0.75 * shadow[..., None])).astype(np.uint8)


def shadow_error(task):
    photo_path, mask_path, _ = task
    plain, shaded = (area(main_leaf(one).leaf.whole) for one in (photo_path, in_hard_shadow(photo_path, mask_path)))
    return abs(shaded / plain - 1)


def tooth_f1(data):
    """F1 on the sure rows, and the teeth found on the untoothed leaves."""
    matched = total = on_untoothed = 0
    for row in read_table(data / "labels/teeth.csv", ["path"]):
        if row["sure"] == "yes":
            photo = read_photo(data / row["path"])
            found = np.reshape(measure_main_leaf(photo)["tooth_tips"] or [], (-1, 2))
            truth = np.array(row["tips"].replace("|", " ").split(), float).reshape(-1, 2)
            apart = norm(found[:, None] - truth) > 0.02 * max(photo.pixels.shape)
            matched += (~apart[linear_sum_assignment(apart)]).sum()
            total += len(found) + len(truth)
            on_untoothed += 0 if len(truth) else len(found)
    return 2 * matched / total, on_untoothed


def lobes_allowed(path):
    try:
        return measure_main_leaf(read_photo(path))["lobe_count"] in lookup(path.parent.name).lobes
    except leafkey.LeafkeyError:
        return False


def sheet_errors(data):
    """Each leaf's relative difference from ImageJ's area."""
    rows = read_table(data / "sheets/areas.csv", ["file"])
    errors = []
    for name in sorted({row["file"] for row in rows}):
        truth = sorted(float(row["leaf_area_cm2"]) for row in rows if row["file"] == name)
        found = sorted(leaf["leaf_area_cm2"] for leaf in leafkey.measure(data / "sheets" / name))
        errors += [ours / theirs - 1 for ours, theirs in zip(found, truth, strict=True)]
    return np.abs(errors)


def dots_errors(data):
    errors = []
    for row in read_table(data / "four-dots/areas.csv", ["file"]):
        leaves = leafkey.measure(data / "four-dots" / row["file"], dots_cm=17)
        errors.append(
            sum((leaf["blade_area_cm2"] or 0) + (leaf["petiole_area_cm2"] or 0) for leaf in leaves)
            / float(row["total_area_cm2"])
            - 1
        )
    return np.abs(errors)


def eaten_errors(data):
    """A leaf with no figure counts as a miss."""
    for row in read_table(data / "four-dots/areas.csv", ["file"]):
        eaten = leafkey.measure(data / "four-dots" / row["file"], dots_cm=17)[0].share_eaten
        yield np.inf if eaten is None else abs(eaten - row.number("eaten_area_cm2") / row.number("total_area_cm2"))


def box_overlap(task):
    path, box = task
    low, high = np.reshape(box, (2, 2))
    blade = np.array(measure_main_leaf(read_photo(path), tuple((low + high) / 2))["outline"])
    shared = np.prod((np.minimum(blade.max(axis=0), high) - np.maximum(blade.min(axis=0), low)).clip(0))
    return shared / (np.prod(np.ptp(blade, axis=0)) + np.prod(high - low) - shared)


def labelled_boxes(data):
    rows = read_table(data / "field-boxes/boxes.csv", ["file"])
    return [
        (data / "field-boxes" / row["file"], [float(row[key]) for key in ("xmin", "ymin", "xmax", "ymax")])
        for row in rows
    ]


def turning_spread(path):
    """The largest change in area, length and perimeter as a real leaf is turned."""
    pixels = read_photo(path).pixels
    fields = ("leaf_area_px2", "blade_length_px", "perimeter_px")
    values = np.array(
        [
            [leaf[field] for field in fields]
            for leaf in (measure_main_leaf(read_photo(turned(pixels, a))) for a in (0, 20, 45, 90, 200))
        ],
        float,
    )
    return np.abs(values / values[0] - 1).max(axis=0)


def describing_ms(paths):
    """From a leaf's outline to every trait and the paper's descriptors."""
    seconds = []
    for path in paths:
        reading = main_leaf(path)
        start = time.perf_counter()
        _ = reading.teeth, shape_of(reading), analysed(reading).structures.parameters
        seconds.append(time.perf_counter() - start)
    return 1000 * np.median(seconds)


def gives_one_leaf(path):
    return [isinstance(one, Measurement) for one in leafkey.measure([path])] == [True]


def overlaid(path):
    photo = read_photo(path)
    reading = main_leaf(photo)
    return overlay(photo, reading.page, [reading], 200)[:200]


def main():
    data = data_folder()
    use_one_thread()

    def share(values, test):
        return float(np.mean([test(value) for value in values]))

    def of_type(leaf_type):
        return [path for path in images(data / "uci100") if lookup(path.parent.name).leaf_type == leaf_type]

    f1, on_untoothed = tooth_f1(data)
    spreads = np.array(computed(turning_spread, images(data / "flavia-large") + images(data / "swedish")[::40]))
    shadowed = np.array(
        computed(shadow_error, dice_tasks(data, "coffee", True) + dice_tasks(data, "silva", False)[::5])
    )
    on_paper = images(data / "silva") + [one.path for one in listed(data, "field-test")][1::4]
    rows = [
        ("Dice, coffee, blade and petiole", f"{np.mean(computed(dice, dice_tasks(data, 'coffee', True))):.4f}"),
        ("Dice, silva, blade", f"{np.mean(computed(dice, dice_tasks(data, 'silva', False))):.4f}"),
        (f"Area within 3% under a hard shadow, {len(shadowed)} leaves (%)", float((shadowed < 0.03).mean())),
        ("The same, mean error (%)", float(shadowed.mean())),
        ("Tooth tips, F1", f"{f1:.3f}"),
        ("Teeth found on untoothed leaves", on_untoothed),
        ("Lobe count allowed, palmate uci100 (%)", share(computed(lobes_allowed, of_type("palmately_lobed")), bool)),
        ("Lobe count 1, simple uci100 (%)", share(computed(lobes_allowed, of_type("simple")), bool)),
        (
            "One row beside a ruler and a colour card (%)",
            share(computed(gives_one_leaf, images(data / "with-ruler")[::2]), bool),
        ),
        ("One row for a phone photo, students (%)", share(computed(gives_one_leaf, images(data / "students")), bool)),
        (f"One row for {len(on_paper)} of silva and field-test (%)", share(computed(gives_one_leaf, on_paper), bool)),
        ("Largest difference from ImageJ (%)", float(sheet_errors(data).max())),
        ("Share eaten within 3 points of LeafByte (%)", share(list(eaten_errors(data)), lambda error: error < 0.03)),
        ("Within 5% of LeafByte (%)", share(dots_errors(data), lambda error: error < 0.05)),
        ("Change on turning: area, length, perimeter; median (%)", (100 * np.nanmedian(spreads, axis=0)).round(2)),
        ("The same, largest (%)", (100 * np.nanmax(spreads, axis=0)).round(2)),
        ("Describing one uci100 leaf, median (ms)", f"{describing_ms(images(data / 'uci100')[7::16]):.0f}"),
    ]
    if "--plain-only" not in sys.argv:
        rows.append(
            (
                "Box overlap above 0.8, field-boxes (%)",
                share(computed(box_overlap, labelled_boxes(data)), lambda iou: iou > 0.8),
            )
        )
    print_table("Reading real leaves", ("Measure", "Result"), rows)
    for folder in ("with-ruler", "students"):
        contact_sheet(computed(overlaid, images(data / folder)), f"{folder}.png")


if __name__ == "__main__":
    main()
