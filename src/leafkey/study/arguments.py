"""Whatever is natural to hand to the Python functions, as inputs and readings."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from leafkey.errors import SettingError
from leafkey.imaging.photo import ImageSource
from leafkey.reading.inputs import ImageInput
from leafkey.reading.reading import Reading
from leafkey.reading.segmentation.masks import MaskSource
from leafkey.study.study import Study

Given: TypeAlias = ImageSource | Reading | Iterable[ImageSource | Reading]


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_folder(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and Path(value).is_dir()


def _is_list(given: Given) -> bool:
    is_one = isinstance(given, str | bytes | Image.Image) or hasattr(given, "read")
    is_one |= isinstance(given, np.ndarray) and given.dtype.kind not in "OU" and given.ndim < 4
    return isinstance(given, Iterable) and not is_one


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def is_many(given: Given) -> bool:
    return _is_list(given) or _is_folder(given)


def sources_given(
    given: Given, corrections: str | os.PathLike[str] | None = None, mask: MaskSource | None = None
) -> list[ImageInput | Reading]:
    items = list(given) if _is_list(given) else [given]  # type: ignore[arg-type]
    if not items:
        raise SettingError("the list is empty; give at least one image")
    if corrections is not None and not _is_path(corrections):
        raise SettingError("give `corrections` as the path of a table, or call `correct` on a reading")
    folder_of_masks = Path(mask) if isinstance(mask, str | os.PathLike) and _is_folder(mask) else None
    if corrections or folder_of_masks:
        if not all(map(_is_path, items)):
            raise SettingError(
                "a table of corrections and a folder of masks go by file names; give the images as paths"
            )
        paths = [Path(item) for item in items]  # type: ignore[arg-type]
        sources: list[ImageInput | Reading] = [
            *Study.of(paths, Path(corrections) if corrections else None, folder_of_masks, warn).inputs
        ]
    else:
        sources = []
        for item in items:
            if isinstance(item, Reading):
                sources.append(item)
            else:
                sources += Study.of([Path(item)]).inputs if _is_folder(item) else [ImageInput.of(item)]  # type: ignore[arg-type]
    if mask is None or folder_of_masks:
        return sources
    if len(sources) > 1 or not isinstance(sources[0], ImageInput):
        raise SettingError("one mask goes with one image; for several, give a folder of masks")
    return [replace(sources[0], mask=lambda page: (mask, page))]
