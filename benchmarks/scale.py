"""The scale from paper, markers and dots: on composed views of known geometry, and against each other on photos."""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.common import data_folder, images, print_table
from benchmarks.sheet_views import DOTS_CM, HAZARDS, MARKERS_CM, sheet_view
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, norm
from leafkey.imaging.photo import read_photo
from leafkey.imaging.scale_targets import ScaleTarget, TargetFinder
from leafkey.imaging.sizes import PAPER_SIZES_CM
from leafkey.imaging.view import View
from leafkey.terms import ScaleSource
from leafkey.threads import use_one_thread

A4 = ScaleTarget(ScaleSource.PAPER, PAPER_SIZES_CM["A4"])
TARGETS = (A4, ScaleTarget(ScaleSource.MARKERS, MARKERS_CM), ScaleTarget(ScaleSource.DOTS, (DOTS_CM, DOTS_CM)))
OTHER_SHEETS_CM = {"square": (21, 21), "letter": PAPER_SIZES_CM["letter"]}
VIEWS = 15


def scale_of(finder, target):
    try:
        return finder.rectangle(target).scale(target.source)
    except ScaleError:
        return None


def composed_views(backgrounds, first_seed):
    """Views tilted evenly from 0 to 40 degrees. Paper is tried on plain sheets and on printed ones."""
    rows, seed = [], first_seed
    for hazard in (*HAZARDS, *OTHER_SHEETS_CM):
        errors = defaultdict(list)
        for tilt in np.linspace(0, 40, VIEWS):
            seed += 1
            background = read_photo(backgrounds[seed % len(backgrounds)]).pixels
            sheet_cm = OTHER_SHEETS_CM.get(hazard, A4.sides_cm)
            view = sheet_view(seed, tilt, hazard, background, hazard in HAZARDS and seed % 3 > 0, sheet_cm)
            finder = TargetFinder(View(view.pixels))
            for target in TARGETS if hazard in HAZARDS and seed % 3 else [A4]:
                scale = scale_of(finder, target)
                errors[target].append(np.nan if scale is None else max(view.errors(scale)))
        rows.append((hazard, *(_counts(np.array(errors[target])) for target in TARGETS)))
    return rows


def _counts(errors):
    if not len(errors):
        return ""
    largest = f" ({100 * np.nanmax(errors):.1f}%)" if np.isfinite(errors).any() else ""
    return f"{(errors <= 0.02).sum()} / {np.isnan(errors).sum()} / {(errors > 0.02).sum()}{largest}"


def real_photos(data):
    """One printed sheet is in all these photos, so each way must give the same sizes in each.

    It is taken to be A4, which puts its dots about 17.7 cm apart and its markers 17 by 20.5 cm.
    """
    rows = []
    dots, markers = ScaleTarget(ScaleSource.DOTS, (17.7, 17.7)), ScaleTarget(ScaleSource.MARKERS, (17, 20.5))
    for name in (
        "square-on",
        "oblique-1",
        "oblique-2",
        "oblique-3",
        "oblique-glare",
        "markers-on-grass",
        "markers-dappled",
    ):
        finder = TargetFinder(read_photo(data / f"field-sheets/{name}.jpg").view)

        def measured(by, other, finder=finder):
            if (scale := scale_of(finder, by)) is None:
                return "no scale"
            corners = scale.flatten(finder.rectangle(other).corners) / scale.px_per_cm
            sides = np.sort(norm(corners - np.roll(corners, 1, axis=0)).reshape(2, 2).mean(axis=0))
            return f"{sides[0]:.2f} x {sides[1]:.2f} = {area(corners):.1f}"

        rows.append((name, measured(dots, markers), measured(A4, markers), measured(markers, dots)))
    return rows


if __name__ == "__main__":
    use_one_thread()
    data = data_folder()
    backgrounds = [*images(data / "field-boxes"), *images(data / "wild/aveiro")[::8]]
    print_table(
        "Composed views: within 2% / no scale / further off (largest error)",
        ("Sheet", "--paper A4", "--markers-cm", "--dots-cm"),
        composed_views(backgrounds, int(sys.argv[2]) if sys.argv[2:] else 3000),
    )
    header = ("Photo", "Markers' rectangle, by the dots", "The same, by the paper", "Dots' square, by the markers")
    print_table("Real photos, in cm", header, real_photos(data))
