"""A study: a root folder, its images, and the user's corrections and masks, each resolved to an image once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from leafkey.batch.inputs import find_images
from leafkey.errors import TableError
from leafkey.reading.corrections import Correction, read_corrections
from leafkey.reading.inputs import ImageInput
from leafkey.study.images import ImageFile, common_root
from leafkey.study.mask_files import pair_masks, warn_of_new_numbers
from leafkey.study.matching import ImageNames
from leafkey.user_tables import listed

CORRECTIONS_TABLE, METADATA_TABLE = "corrections.csv", "metadata.csv"
"""The tables that the page keeps in a study's folder."""


@dataclass(frozen=True)
class Study:
    root: Path
    images: list[ImageFile]
    inputs: list[ImageInput]
    """One for each image."""

    @classmethod
    def of(
        cls,
        paths: Sequence[Path],
        corrections: Path | None = None,
        masks: Path | None = None,
        warn: Callable[[str], None] = lambda message: None,
        confined: bool = False,
    ) -> "Study":
        """The images that `paths` name or hold. With `confined`, links that lead out of a folder are passed over."""
        root, files = common_root(paths), find_images(paths, confined)
        if masks:
            if not masks.is_dir():
                raise TableError(f"{masks} is not a folder of masks")
            # The masks often lie in a subfolder of the images'.
            files = [file for file in files if not file.resolve().is_relative_to(masks.resolve())] or files
        if not files:
            raise TableError(f"no images were found in {', '.join(map(str, paths))}")
        images = [ImageFile.under(root, file) for file in files]
        paired = pair_masks(images, masks) if masks else {}
        images = list(paired) or images
        files = [Path(image.name) for image in images]
        rows = _by_image(corrections, ImageNames(corrections, files, confined), warn) if corrections else {}
        inputs = [
            ImageInput(file, image.name, rows.get(file, ()), paired.get(image))
            for file, image in zip(files, images, strict=True)
        ]
        if corrections:
            by_number = (one for one in inputs if any(row.leaf and not row.point for row in one.corrections))
            warn_of_new_numbers(by_number, corrections, warn)
        return cls(root, images, inputs)


def _by_image(table: Path, names: ImageNames, warn: Callable[[str], None]) -> dict[Path, list[Correction]]:
    """Each image's rows. One for an image that exists, but is not in the study, is for another run."""
    matched: dict[Path, list[Correction]] = {}
    problems, passed_over = [], []
    for row in read_corrections(table):
        if image := names.image(row.file, row.where):
            matched.setdefault(image, []).append(row)
        elif names.exists(row.file):
            passed_over.append(f"{row.where} is passed over: {row.file} is not among these images")
        else:
            problems.append(f"{row.where}: no image is called {row.file}; check the name, or remove the line")
    if problems:
        raise TableError(listed(problems))
    if passed_over:
        warn(listed(passed_over))
    return matched
