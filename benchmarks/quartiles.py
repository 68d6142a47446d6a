"""Hamid and Al-Haddad (2019) on Flavia: Tables 1-5, the alignment audit and Figures 5-8."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import KFold

from benchmarks.common import RESULTS, computed, contact_sheet, data_folder, print_table
from benchmarks.reading import main_leaf
from leafkey.errors import NoLeafError
from leafkey.geometry.raster import turned
from leafkey.imaging.photo import read_photo
from leafkey.papers.hamid import (
    NearestNeighbour,
    align,
    align_major_axis,
    blade_mask,
    crop,
    hu_moments,
    quartile_ratios,
)
from leafkey.training.dataset import read_dataset

ANGLES = (0, 45, 90, 135, 180)
FOLDS = range(2, 21)
RUNS = 100
HF, VF, HU = range(6), range(6, 12), range(12, 19)
SINGLES = (
    23.55,
    20.25,
    23.34,
    23.13,
    20.88,
    23.27,
    24.39,
    23.62,
    28.10,
    23.69,
    21.51,
    27.47,
    36.16,
    37.21,
    26.56,
    27.33,
    30.20,
    26.35,
    26.91,
)
COMBINATIONS = {
    "HF1-3": (HF[:3], 32.24), "HF4-6": (HF[3:], 32.37), "HF1-6": (HF, 40.85),
    "VF1-3": (VF[:3], 48.91), "VF4-6": (VF[3:], 45.13), "VF1-6": (VF, 64.33),
    "Areas": ([*HF[:3], *VF[:3]], 59.71), "Perimeters": ([*HF[3:], *VF[3:]], 52.35), "All 12": ([*HF, *VF], 66.29),
    "Hu 1-2": (HU[:2], 48.56), "Hu 1-3": (HU[:3], 50.11), "Hu 1-7": (HU, 50.81),
}  # fmt: skip
TABLE_5 = {
    2: "83.8 / 86.5 / 89.5",
    4: "84.2 / 87.4 / 91.2",
    5: "84.3 / 88.0 / 92.7",
    6: "83.9 / 88.9 / 91.2",
    8: "83.2 / 88.2 / 94.1",
    10: "82.1 / 88.6 / 94.2",
}


def analyse(path):
    """At each angle: the features with no, major-axis and proposed alignment, the net turn, and a small picture."""
    pixels = read_photo(path).pixels
    features, turns, pictures = [], [], []
    for angle in ANGLES:
        try:
            mask = blade_mask(main_leaf(turned(pixels, angle)))
        except NoLeafError:
            # A square matches no species, so the image stays in every total as a miss.
            print(f"no leaf in {path} at {angle} degrees", flush=True)
            mask = np.pad(np.ones((64, 64), bool), 4)
        proposed = align(mask)
        features.append(
            [
                np.append(quartile_ratios(one), hu_moments(one))
                for one in (crop(mask), align_major_axis(mask).mask, proposed.mask)
            ]
        )
        turns.append(angle + proposed.degrees)
        pictures.append(proposed.mask[::4, ::4].copy())
    return features, turns, pictures


def accuracy(train, train_labels, test, test_labels):
    return float((NearestNeighbour().fit(train, train_labels).predict(test) == test_labels).mean())


def fixed_split(labels):
    """Fifteen leaves of each species: the paper's 480."""
    rng = np.random.default_rng(0)
    chosen = np.concatenate([rng.choice(np.flatnonzero(labels == one), 15, replace=False) for one in np.unique(labels)])
    return chosen, np.setdiff1d(np.arange(len(labels)), chosen)


def cross_validated(task):
    """One run's accuracy at each number of folds."""
    features, labels, seed = task
    means = []
    for folds in FOLDS:
        splits = KFold(folds, shuffle=True, random_state=seed).split(labels)
        means.append(np.mean([accuracy(features[a], labels[a], features[b], labels[b]) for a, b in splits]))
    return means


def feature_tables(upright, labels):
    train, test = fixed_split(labels)
    names = [f"{kind}{number}" for kind, count in (("HF", 6), ("VF", 6), ("Hu ", 7)) for number in range(1, count + 1)]
    sets = {
        name: ([column], paper) for column, (name, paper) in enumerate(zip(names, SINGLES, strict=True))
    } | COMBINATIONS
    rows = [
        (
            name,
            accuracy(upright[train][:, list(columns)], labels[train], upright[test][:, list(columns)], labels[test]),
            f"{paper:.1f}",
        )
        for name, (columns, paper) in sets.items()
    ]
    print_table(
        f"Tables 1-4: {len(train)} training and {len(test)} test leaves", ("Features", "leafkey", "Paper"), rows
    )


def rotation_experiment(features, labels):
    train, test = fixed_split(labels)
    rows = [
        (
            name,
            *(
                accuracy(features[train, 0, way, :12], labels[train], features[test, turn, way, :12], labels[test])
                for turn in range(len(ANGLES))
            ),
        )
        for way, name in enumerate(("None", "Major axis", "Proposed"))
    ]
    print_table(
        "Figure 5: quartile features, test leaves turned", ("Alignment", *(f"{angle}°" for angle in ANGLES)), rows
    )
    figure, axes = plt.subplots(figsize=(5, 3.2), layout="constrained")
    for name, *shares in rows:
        axes.plot(ANGLES, 100 * np.array(shares), "o-", label=name)
    axes.set(xlabel="Test leaves turned by (degrees)", ylabel="Accuracy (%)", xticks=ANGLES)
    axes.legend(title="Alignment")
    figure.savefig(RESULTS / "quartile-rotation.svg", metadata={"Date": None})


def audit(turns, pictures, labels):
    chosen = np.concatenate([np.flatnonzero(labels == one)[:10] for one in np.unique(labels)])
    agrees = np.abs((turns[chosen, 1:] - turns[chosen, :1] + 180) % 360 - 180) < 10
    print_table(
        "Audit: aligned within 10° of the unturned leaf",
        [*(f"{angle}°" for angle in ANGLES[1:]), "All four"],
        [[*agrees.mean(axis=0), agrees.all(axis=1).mean()]],
    )
    print("Species with a disagreement:", len(np.unique(labels[chosen][~agrees.all(axis=1)])))
    contact_sheet(
        [picture for row in chosen for picture in pictures[row][1:]], "quartile-audit.png", cell=64, columns=40
    )


def fold_curves(upright, labels):
    figure, panels = plt.subplots(1, 3, figsize=(9, 3), layout="constrained")
    rows = []
    for axes, (name, columns) in zip(
        panels, {"Quartile": [*HF, *VF], "Hu": list(HU), "Both": [*HF, *VF, *HU]}.items(), strict=True
    ):
        runs = np.array(computed(cross_validated, [(upright[:, columns], labels, seed) for seed in range(RUNS)]))
        for label, curve in (("Maximum", runs.max(axis=0)), ("Mean", runs.mean(axis=0)), ("Minimum", runs.min(axis=0))):
            axes.plot(FOLDS, 100 * curve, label=label)
        axes.set(title=name, xlabel="Folds", ylabel="Accuracy (%)", xticks=FOLDS[::3])
        rows.append((name, runs[:, 0].mean(), runs[:, -1].mean()))
    panels[0].legend()
    figure.savefig(RESULTS / "quartile-folds.svg", metadata={"Date": None})
    print_table(f"Figures 6-8: mean of {RUNS} runs", ("Features", "2 folds", "20 folds"), rows)
    rows = [
        (folds, *(summary(runs[:, folds - 2]) for summary in (np.min, np.mean, np.max)), paper)
        for folds, paper in TABLE_5.items()
    ]
    print_table("Table 5: both feature sets", ("Folds", "Minimum", "Mean", "Maximum", "Paper"), rows)


def main():
    plt.rcParams["svg.fonttype"] = "none"
    examples = read_dataset(data_folder() / "flavia")
    labels = np.unique([one.species for one in examples], return_inverse=True)[1]
    features, turns, pictures = zip(*computed(analyse, [one.path for one in examples]), strict=True)
    features = np.array(features)
    feature_tables(features[:, 0, 2], labels)
    rotation_experiment(features, labels)
    audit(np.array(turns), pictures, labels)
    fold_curves(features[:, 0, 2], labels)


if __name__ == "__main__":
    main()
