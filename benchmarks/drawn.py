"""Measuring error on drawn leaves of known geometry. Needs no data."""

import numpy as np

import leafkey
from benchmarks.common import computed, print_table
from leafkey.drawn.painting import lay_out, paint
from leafkey.drawn.variety import random_form
from leafkey.geometry.outline import area, perimeter, to_frame

LEAVES = 60


def errors(task):
    seed, length_px = task
    rng = np.random.default_rng(10_000 + seed)
    while (form := random_form(rng)).leaflets > 1 or form.pinnate_lobes:
        pass
    leaf, shape = lay_out(form, length_px, rng.uniform(0, 360))
    measured = leafkey.measure(paint([leaf], shape, shadow=0.15))[0]
    blade = leaf.blades[0]
    length, width = np.ptp(to_frame(blade, leaf.base, leaf.apex), axis=0) * length_px
    truth = {
        "blade_area_px2": area(blade),
        "blade_length_px": length,
        "blade_width_px": width,
        "perimeter_px": perimeter(blade),
    }
    teeth = measured["tooth_count"]
    return [
        *((measured[name] or np.nan) / value - 1 for name, value in truth.items()),
        teeth == len(leaf.tooth_tips),
        teeth is None,
    ]


def main():
    rows = []
    for length_px in (300, 600, 1200):
        found = np.array(computed(errors, [(seed, length_px) for seed in range(LEAVES)]), float)
        sizes = [
            f"{100 * np.nanmedian(column):+.2f} ({100 * np.nanpercentile(np.abs(column), 95):.2f})"
            for column in found.T[:4]
        ]
        rows.append((length_px, *sizes, *(int(column.sum()) for column in found.T[4:])))
    header = ("Blade (px)", "Area", "Length", "Width", "Perimeter", "Tooth count exact", "Withheld")
    print_table(f"Median error in % (95th percentile of its size), {LEAVES} leaves", header, rows)


if __name__ == "__main__":
    main()
