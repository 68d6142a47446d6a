"""What an ecologist's study rests on: the scale from a ruler, and the share of a leaf that was eaten."""

import zlib
from collections import defaultdict

import cv2
import numpy as np

import leafkey
from benchmarks.common import computed, data_folder, images, print_table
from benchmarks.unfamiliar import main_leaf
from leafkey.geometry.outline import area, from_frame, unit
from leafkey.geometry.raster import cover, dilate, largest_region, turned
from leafkey.imaging.photo import read_photo
from leafkey.imaging.ruler import scale_from_ruler
from leafkey.species.table import accepted_name, genus_of, lookup
from leafkey.terms import BLADE_TYPES
from leafkey.threads import use_one_thread
from leafkey.user_tables import read_table
from scripts.lists import listed
from scripts.networks.annotate import training_images

# Each picture's zoom, and its turn in degrees.
VARIANTS = ((1, 0), (0.7, 33), (1.5, 100), (0.35, 0))
PLACES = ("side", "tip", "base")


def traced_scales(data):
    scales = defaultdict(list)
    for row in read_table(data / "grapevine/landmarks.csv", ["image"]):
        scales[data / "grapevine" / row["image"]].append(float(row["px_per_cm"]))
    return [(path, np.mean(own)) for path, own in scales.items()]


def ruler_error(task):
    """NaN where it gives no scale."""
    path, truth, zoom, degrees = task
    pixels = cv2.resize(read_photo(path).pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return abs((scale_from_ruler(turned(pixels, degrees)).px_per_cm or np.nan) / zoom / truth - 1)


def share_eaten(image):
    reading = main_leaf(image)
    share = reading and leafkey.measure(reading)[0].share_eaten
    return np.nan if share is None else share


def bite_error(task):
    """A round bite of known size is painted out of a leaf. Gives its share, and the error in the share eaten."""
    path, place = task
    rng = np.random.default_rng(zlib.crc32(f"{path.name}{place}".encode()))
    pixels, reading = read_photo(path).pixels, main_leaf(path)
    if reading is None:
        return np.nan, np.nan
    outline, shape, wanted = reading.outline, pixels.shape[:2], rng.uniform(0.02, 0.4)
    blade, whole = cover([outline], shape, fineness=1) > 0, cover([reading.leaf.whole], shape, fineness=1) > 0
    side = outline[int(len(outline) * (rng.uniform(0.18, 0.32) + rng.choice([0, 0.5])))]
    centre = {"side": side, "tip": reading.apex, "base": reading.base}[place]
    outward = unit(centre - from_frame(np.array([0.5, 0]), reading.base, reading.apex))
    centre = centre + (outward * rng.uniform(0, 0.25) + rng.normal(0, 0.04, 2)) * reading.leaf.size
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    distances = np.hypot(columns - centre[0], rows - centre[1])
    left = largest_region(whole & (distances > np.quantile(distances[blade], wanted)))
    lost = 1 - (left & blade).sum() / blade.sum()
    gone = dilate(whole, 12) & ~dilate(left, 12) | (dilate(whole & ~left, 12) & ~left)
    ground = np.median(pixels[dilate(whole, 30) & ~dilate(whole, 15)], axis=0)
    share = cv2.GaussianBlur(gone.astype(np.float32), (0, 0), 0.7)[..., None]
    bitten = (pixels + (ground - pixels) * share).astype(np.uint8)
    before = sum(map(area, reading.hole_outlines)) / area(outline)
    return lost, abs(share_eaten(bitten) - lost - before * (1 - lost))


def unseen_leaves(data):
    """Of species that no network has learnt from."""
    seen = {one.species for one in training_images(data.resolve())}
    return [
        path
        for path in images(data / "silva")
        if accepted_name(path.parent.name) not in seen and (data / "silva-masks" / path.parent.name).exists()
    ][::2] + images(data / "coffee")[::3]


def lobed_leaves(data):
    return [
        one.path
        for one in listed(data, "field-test")
        if genus_of(one.species) in ("Quercus", "Acer", "Morus") and lookup(one.species).leaf_type in BLADE_TYPES
    ][::5]


def main():
    data = data_folder()
    use_one_thread()
    rows = []
    for zoom, degrees in VARIANTS:
        errors = np.array(computed(ruler_error, [(*task, zoom, degrees) for task in traced_scales(data)]))
        counts = (int(count) for count in ((errors < 0.02).sum(), np.isnan(errors).sum()))
        rows.append((f"{zoom} times, turned {degrees}°", len(errors), *counts, float(np.nanmax([0, *errors]))))
    print_table("Rulers in grapevine", ("Picture", "Photos", "Within 2%", "No scale", "Largest error"), rows)

    leaves, rows = unseen_leaves(data), []
    bitten = {place: np.array(computed(bite_error, [(path, place) for path in leaves])) for place in PLACES}
    every = np.vstack(list(bitten.values()))
    for name, results in (bitten | {"all": every, "those under 15%": every[every[:, 0] < 0.15]}).items():
        errors = results[:, 1]
        rows.append(
            (name, len(errors), float((errors < 0.025).mean()), float(np.nanmean(errors)), int(np.isnan(errors).sum()))
        )
    print_table("Known bites", ("Place", "Leaves", "Within 2.5 points", "Mean error", "No figure"), rows)

    sets = {"The same leaves": leaves, "Oaks, maples and mulberries in field-test": lobed_leaves(data)}
    rows = [(name, len(own), float((np.array(computed(share_eaten, own)) < 0.01).mean())) for name, own in sets.items()]
    print_table("Leaves as they were picked, some of them damaged", ("Set", "Leaves", "Under 1% eaten"), rows)


if __name__ == "__main__":
    main()
