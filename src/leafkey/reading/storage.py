"""A reading as bytes: its geometry, what a person set, and a lossless picture of the leaf alone."""

import io
import json
import zipfile
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from leafkey.arrays import Floats, Points
from leafkey.atomic import archive_entries, replacing_same_kind
from leafkey.errors import DAMAGED_ARCHIVE, SettingError, TableError
from leafkey.geometry.outline import project
from leafkey.imaging.scale import Scale
from leafkey.imaging.view import View
from leafkey.reading.corrections import cells_of, from_cells
from leafkey.reading.leaf import LayoutPrediction, Leaf, Petiole
from leafkey.reading.marks import Mark
from leafkey.reading.orientation import orient
from leafkey.reading.reading import Page, Reading
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag, LeafType, Margin, ScaleSource

# Outlines are stored as steps on a grid this much finer than the pixels, which compress well.
_STEPS_PER_PX = 1024
# Each field of a `LayoutPrediction`, and its entry in the released file format.
_PREDICTED = {
    "types": "seen_types",
    "axis_confidence": "seen_axis_belief",
    "several_probability": "seen_several_belief",
    "midvein": "seen_midvein",
    "whole": "seen_whole",
    "surely_whole": "seen_surely_whole",
    "gaps": "seen_gaps",
    "leaflet_axes": "seen_leaflet_axes",
    "leaflet_confidences": "seen_leaflet_beliefs",
}


def anonymous(reading: Reading) -> Reading:
    """The leaf and its own pixels, with nothing about its file or its surroundings."""
    return Reading(reading.leaf, reading.cutout)


def with_fresh_axis(reading: Reading) -> Reading:
    """A stored leaf with its petiole, base and apex found again, unless a person set them."""
    leaf = reading.leaf
    if {"base", "apex"} & set(reading.corrected):
        return reading
    return replace(
        reading, leaf=orient(Silhouette(leaf.whole, leaf.holes, leaf.pixel, leaf.flags), reading.view, is_even=True)
    )


def has_pixels(contents: bytes) -> bool:
    return bool(contents) and "picture" in np.load(io.BytesIO(contents), allow_pickle=False)


def without_pixels(contents: bytes) -> bytes:
    """A stored reading with its geometry alone. It opens as a silhouette."""
    saved, archive = dict(np.load(io.BytesIO(contents), allow_pickle=False)), io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **{name: saved[name] for name in saved if name != "picture"})
    return archive.getvalue()


def to_bytes(reading: Reading) -> bytes:
    leaf, scale, picture, archive = reading.leaf, reading.scale, io.BytesIO(), io.BytesIO()
    Image.fromarray(reading.cutout.pixels).save(picture, "WEBP", lossless=True, method=1, quality=20)
    facts = {
        "apex_index": leaf.apex_index,
        "pixel": leaf.pixel,
        "leaflet": reading.leaflet,
        "flags": leaf.flags,
        "petiole": leaf.petiole and [leaf.petiole.length, leaf.petiole.width],
        "scale": [scale.px_per_cm, scale.source, scale.note],
        "place": [reading.page.file, reading.page.number, reading.number],
        "set": [reading.corrected, reading.chosen_type, reading.chosen_margin],
        "leaflet_count": reading.chosen_leaflet_count,
        "marks": [mark.column for mark in reading.marks],
        "has_bite_margins": reading.bite_margins is not None,
        "origin": [cells_of(row) for row in reading.origin],
    }
    arrays = {
        "facts": np.array(json.dumps(facts)),
        "picture": np.frombuffer(picture.getvalue(), np.uint8),
        "placing": reading.cutout.placing,
        "homography": scale.homography,
        "inner_base": leaf.inner_base,
        "tips": reading.chosen_tips,
        "restored": reading.chosen_restored,
        "blade": _pack(leaf.blade),
        "petiole": _pack(leaf.petiole.outline) if leaf.petiole else None,
        **({entry: getattr(leaf.prediction, name) for name, entry in _PREDICTED.items()} if leaf.prediction else {}),
        **{f"hole{number}": _pack(hole) for number, hole in enumerate(leaf.holes)},
        **{f"left_out{number}": _pack(outline) for number, outline in enumerate(reading.page.left_out)},
        **{f"discoloured{number}": _pack(outline) for number, outline in enumerate(reading.chosen_discoloured or ())},
        **{f"mark{number}": mark.points for number, mark in enumerate(reading.marks)},
        **{f"bite{number}": _pack(margin) for number, margin in enumerate(reading.bite_margins or ())},
    }
    np.savez_compressed(archive, allow_pickle=False, **{name: one for name, one in arrays.items() if one is not None})
    return archive.getvalue()


def from_bytes(contents: bytes) -> Reading:
    saved = dict(np.load(io.BytesIO(contents), allow_pickle=False))
    facts = json.loads(saved["facts"].item())

    def outlines(prefix: str) -> tuple[Points, ...]:
        return tuple(unpack(steps) for name, steps in saved.items() if name.startswith(prefix))

    petiole = Petiole(unpack(saved["petiole"]), *facts["petiole"]) if facts["petiole"] else None
    flags = tuple(map(Flag, facts["flags"]))
    leaf = Leaf(
        unpack(saved["blade"]),
        facts["apex_index"],
        petiole,
        outlines("hole"),
        facts["pixel"],
        flags,
        saved.get("inner_base"),
        LayoutPrediction(**{name: saved[entry] for name, entry in _PREDICTED.items()})
        if "seen_types" in saved
        else None,
    )
    if "picture" in saved:
        picture = np.asarray(Image.open(io.BytesIO(saved["picture"].tobytes()), formats=["WEBP"]).convert("RGB"))
    else:
        picture = np.full((*project(leaf.whole, saved["placing"]).max(axis=0).astype(int)[::-1] + 4, 3), 128, np.uint8)
    (px_per_cm, source, note), (file, page, number), (corrected, leaf_type, margin) = (
        facts[key] for key in ("scale", "place", "set")
    )
    return Reading(
        leaf,
        View(picture, saved["placing"], is_cutout=True),
        Scale(px_per_cm, source and ScaleSource(source), saved.get("homography"), note),
        Page(file, page, outlines("left_out")),
        number,
        tuple(corrected),
        leaf_type and LeafType(leaf_type),
        margin and Margin(margin),
        saved.get("tips"),
        saved.get("restored"),
        facts.get("leaflet"),
        chosen_discoloured=outlines("discoloured") if "discoloured_outlines" in corrected else None,
        chosen_leaflet_count=facts.get("leaflet_count"),
        marks=tuple(Mark(column, saved[f"mark{number}"]) for number, column in enumerate(facts.get("marks", ()))),
        bite_margins=outlines("bite") if facts.get("has_bite_margins") else None,
        origin=tuple(map(from_cells, facts.get("origin", ()))),
    )


def save_readings(readings: Reading | list[Reading], path: str | PathLike[str]) -> None:
    """Write readings to one file, each with a picture of its leaf alone.

    Parameters
    ----------
    readings : Reading or list of Reading
    path : path
        It replaces only an earlier file of readings, once the new one is whole.

    Raises
    ------
    SettingError
        If an item is not a reading.
    OutputError
        If `path` is another kind of file, or cannot be written.
    """
    readings = [readings] if isinstance(readings, Reading) else readings
    if not isinstance(readings, list | tuple) or not all(isinstance(one, Reading) for one in readings):
        raise SettingError("expected what `read` gives")
    with (
        replacing_same_kind(Path(path), "a file of readings", _holds_readings) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        for number, reading in enumerate(readings):
            archive.writestr(f"readings/{number}.npz", to_bytes(reading))


def _holds_readings(path: Path) -> bool:
    names = archive_entries(path)
    return names is not None and names == [f"readings/{number}.npz" for number in range(len(names))]


def load_readings(path: str | PathLike[str]) -> list[Reading]:
    """Open a file that `save_readings` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : path

    Returns
    -------
    list of Reading
        With their corrections, in the order in which they were saved.

    Raises
    ------
    TableError
        If the file cannot be opened, or is damaged.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            return [from_bytes(archive.read(f"readings/{number}.npz")) for number in range(len(archive.namelist()))]
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise TableError(f"cannot open {path}: {error.strerror}") from error
    except DAMAGED_ARCHIVE as error:
        raise TableError(f"{path} is damaged, or was not written by `save_readings`") from error


def _pack(points: Points) -> Floats:
    return np.diff(np.round(points * _STEPS_PER_PX), axis=0, prepend=0).astype(np.int32)


def unpack(steps: Floats, steps_per_px: int = _STEPS_PER_PX) -> Points:
    return np.asarray(np.cumsum(steps, axis=0) / steps_per_px)
