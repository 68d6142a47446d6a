"""The share of discoloured tissue, against the lesion masks that people drew on coffee leaves."""

import numpy as np
from PIL import Image

from benchmarks.common import computed, data_folder, images, print_table
from scripts.common import main_leaf


def shares(path):
    """leafkey's share, and that of the authors' masks."""
    lesions, leaf = (
        np.array(Image.open(path.parents[1] / folder / f"{path.stem}.png").convert("1"))
        for folder in ("coffee-lesions", "coffee-masks")
    )
    found = main_leaf(path).discolouration
    return found.share if found else np.nan, lesions.sum() / (leaf | lesions).sum()


def compared(data):
    """For the leaves that get a share: leafkey's, and the authors'."""
    pairs = np.array(computed(shares, images(data / "coffee")))
    return pairs[np.isfinite(pairs[:, 0])].T


def main():
    found, drawn = compared(data_folder())
    errors = found - drawn
    row = len(found), f"{np.corrcoef(found, drawn)[0, 1]:.3f}", (abs(errors) <= 0.02).mean(), errors.mean()
    print_table(
        "Discoloured tissue",
        ("Leaves", "Correlation", "Within 2 points", "Mean error", "Largest"),
        [(*row, abs(errors).max())],
    )


if __name__ == "__main__":
    main()
