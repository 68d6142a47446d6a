"""Model files: a zip of JSON and NumPy arrays. docs/training.md gives the layout."""

import io
import os
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict

from leafkey.arrays import Floats
from leafkey.atomic import archive_entries, replacing_same_kind
from leafkey.errors import DAMAGED_ARCHIVE, ModelError, SettingError
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.profile_traits import NUMBERS, SIDE_POINTS, TERMS
from leafkey.naming.descriptors.registry import DESCRIPTORS, WHOLE_VIEW, published_networks
from leafkey.naming.methods import DEFAULT_METHOD, METHODS
from leafkey.naming.model import KeptImage, Model
from leafkey.naming.profiles import Profiles
from leafkey.reading.page_reader import reading_identity
from leafkey.reading.storage import has_pixels
from leafkey.species.table import DATA_FOLDER
from leafkey.terms import MethodName
from leafkey.training import format_1
from leafkey.training.corpus import SILENT, Corpus, Reporter
from leafkey.training.fitting import extended, fit

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 4 * 2**30
BUILT_IN = "built-in"
ModelSource: TypeAlias = Model | str | os.PathLike[str]


class _Heading(BaseModel):
    format_version: int
    method: str = ""


class _Manifest(_Heading):
    model_config = ConfigDict(allow_inf_nan=False)

    networks: list[str]
    """The published networks that it needs."""
    depends_on: dict[str, str]
    calibration: Calibration
    outdoors: Calibration | None
    is_general: bool
    added: list[str]
    kept: list[tuple[str, str, str, bool, list[str]]]
    """For each image: species, group, source, whether its leaf's pixels are kept, and its descriptors."""


def dependencies(method: MethodName) -> dict[str, str]:
    """All that a model's stored numbers depend on. If any differs, the model is fitted again when it is opened."""
    descriptors = {name: DESCRIPTORS[name].identity for name in METHODS[method].descriptors_with_traits}
    return {"reading": reading_identity(), "classifier": METHODS[method].identity} | descriptors


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model to a file, atomically.

    The file holds the pixels of the model's training leaves, unless it was trained with ``shareable=True``.

    Parameters
    ----------
    model : Model
        The model to save.
    path : str or path-like
        Where to write it. Missing folders are created. An existing file is replaced only if it is a model or empty.

    Raises
    ------
    SettingError
        If `model` is not a `Model`.
    OutputError
        If `path` holds something else, or cannot be written.
    ModelError
        If the model would unpack to more than 4 GB.
    """
    if not isinstance(model, Model):
        raise SettingError(f"expected a model and then a path, not {type(model).__name__}")
    with replacing_same_kind(Path(path), "a leafkey model", is_model_file) as scratch:
        write_model(model, scratch)


def is_model_file(path: Path) -> bool:
    return "model.json" in (archive_entries(path) or ())


def write_model(model: Model, path: Path) -> None:
    names = METHODS[model.method].descriptors_with_traits
    # A whole view cannot be computed again, so it is kept even under a method that has no use for it.
    stored = [[name for name in dict.fromkeys([*names, WHOLE_VIEW]) if name in one.vectors] for one in model.kept]
    manifest = _Manifest(
        format_version=FORMAT_VERSION,
        method=model.method,
        networks=[network.identity.split()[0] for network in published_networks(names)],
        depends_on=dependencies(model.method) | {WHOLE_VIEW: DESCRIPTORS[WHOLE_VIEW].identity},
        calibration=model.calibration,
        outdoors=model.outdoors,
        is_general=model.is_general,
        added=list(model.added),
        kept=[
            (one.species, one.group, one.source, has_pixels(one.reading), own)
            for one, own in zip(model.kept, stored, strict=True)
        ],
    )
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, contents: bytes | str, compression: int = zipfile.ZIP_DEFLATED) -> None:
            archive.writestr(zipfile.ZipInfo(name), contents, compression)

        add("model.json", manifest.model_dump_json(indent=1))
        for folder, arrays in (("classifier", model.classifier.state()), ("profiles", vars(model.profiles))):
            for name, array in arrays.items():
                encoded = io.BytesIO()
                np.save(encoded, array, allow_pickle=False)
                add(f"{folder}/{name}.npy", encoded.getvalue())
        for number, (one, own) in enumerate(zip(model.kept, stored, strict=True)):
            encoded = io.BytesIO()
            np.savez(encoded, allow_pickle=False, **{name: one.vectors[name] for name in own})
            add(f"features/{number}.npz", encoded.getvalue(), zipfile.ZIP_STORED)
            if one.reading:
                add(
                    f"{'leaves' if has_pixels(one.reading) else 'outlines'}/{number}.npz",
                    one.reading,
                    zipfile.ZIP_STORED,
                )
        _check_size(archive, "the model would be", "train it on fewer images")


def model_from(source: ModelSource, reporter: Reporter = SILENT) -> Model:
    if isinstance(source, Model):
        return source
    return built_in_model(DEFAULT_METHOD) if str(source) == BUILT_IN else load_model(source, reporter)


def load_model(path: str | os.PathLike[str], reporter: Reporter = SILENT) -> Model:
    """Read a model from a file.

    If the file is of an older format, or its descriptors, networks or classifier differ from this release's, the model
    is fitted again from the images that it keeps. That can be slow, and the file is not changed; `save_model` keeps the
    result. An outdated copy of the built-in model is replaced by this release's.

    Parameters
    ----------
    path : str or path-like
        A file written by `save_model` or ``leafkey train``.
    reporter : Reporter, optional
        Receives a warning, and progress, if the model is fitted again or replaced. By default they are discarded.

    Returns
    -------
    Model
        The model, ready for `identify`.

    Raises
    ------
    SettingError
        If `path` is not a path.
    ModelError
        If the file cannot be opened, is damaged, is from a newer release, or unpacks to more than 4 GB.
    TableError
        If the model must be fitted again, and too few of its kept images are still usable.
    WeightsError
        If fitting it again needs a network whose weights are unavailable or damaged.
    """
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"expected a model or the path of one, not {type(path).__name__}")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, Path(path), reporter)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ModelError(f"cannot open the model {path}: {error.strerror}") from error
    except DAMAGED_ARCHIVE as error:
        raise ModelError(f"{path} is damaged or is not a leafkey model; copy it again, or train a new one") from error


@cache
def built_in_model(method: str) -> Model:
    if not (path := built_in_path(method)).exists():
        raise SettingError(f"there is no built-in `{method}` model; use `fused` or `shape`")
    return load_model(path)


def built_in_path(method: str) -> Path:
    return DATA_FOLDER / f"{method}.leafkey"


def fit_or_extend(corpus: Corpus, method: MethodName, on_built_in: bool, reporter: Reporter = SILENT) -> Model:
    return extended(built_in_model(method), corpus, reporter) if on_built_in else fit(corpus, method, reporter)


def _check_size(archive: zipfile.ZipFile, subject: str, remedy: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ModelError(
            f"{subject} more than {MAX_UNPACKED_BYTES // 2**30} GB, the most that a model may be; {remedy}"
        )


def _read(archive: zipfile.ZipFile, path: Path, reporter: Reporter) -> Model:
    _check_size(archive, f"{path} unpacks to", "train a smaller one")
    text = archive.read("model.json")
    heading = _Heading.model_validate_json(text)
    if heading.format_version > FORMAT_VERSION or heading.method not in METHODS:
        raise ModelError(f"{path} was written by a newer leafkey; upgrade leafkey to use it")
    method = MethodName(heading.method)
    if heading.format_version == 1:
        kept = format_1.kept_images(archive)
        return _refitted(path, method, kept, not kept, reporter)
    manifest = _Manifest.model_validate_json(text)
    current_dependencies = dependencies(method)
    kept = _kept_images(archive, manifest)
    if any(manifest.depends_on.get(name) != identity for name, identity in current_dependencies.items()):
        return _refitted(path, method, kept, manifest.is_general, reporter)

    def arrays(folder: str) -> Mapping[str, Floats]:
        names = [name for name in archive.namelist() if name.startswith(f"{folder}/")]
        return {Path(name).stem: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names}

    classifier, profiles = METHODS[method].classifier().restore(arrays("classifier")), Profiles(**arrays("profiles"))
    model = Model(
        method,
        classifier,
        manifest.calibration,
        profiles,
        kept,
        manifest.outdoors,
        manifest.is_general,
        tuple(manifest.added),
    )
    _check(model)
    return model


def _kept_images(archive: zipfile.ZipFile, manifest: _Manifest) -> list[KeptImage]:
    """The model's kept images, with only those descriptors that are still valid in this release."""
    current = {name for name, own in DESCRIPTORS.items() if manifest.depends_on.get(name) == own.identity}
    is_read_alike, entries = manifest.depends_on["reading"] == reading_identity(), set(archive.namelist())
    kept = []
    for number, (species, group, source, with_pixels, names) in enumerate(manifest.kept):
        # A leaf without its pixels cannot be analysed again, so keep its descriptors even if `reading_identity`
        # changed.
        valid = current if is_read_alike or not with_pixels else current & {WHOLE_VIEW}
        with np.load(io.BytesIO(archive.read(f"features/{number}.npz")), allow_pickle=False) as saved:
            vectors = {name: saved[name] for name in names if name in valid}
        entry = f"{'leaves' if with_pixels else 'outlines'}/{number}.npz"
        reading = archive.read(entry) if with_pixels or entry in entries else b""
        kept.append(KeptImage(species, group, source, reading, vectors))
    return kept


def _refitted(path: Path, method: MethodName, kept: list[KeptImage], is_general: bool, reporter: Reporter) -> Model:
    if not kept:
        if path.resolve() == built_in_path(method).resolve():
            raise ModelError("the built-in model is out of date; rebuild it with scripts/build_models.py")
        reporter.warn(f"{path} is the built-in model of another release, so this release's stands in for it")
        return built_in_model(method)
    reporter.warn(f"{path} is from another release and is being fitted again; `leafkey train {path} -o NEW` saves that")
    corpus = Corpus.of_kept(kept, METHODS[method].descriptors_with_traits, reporter=reporter)
    return fit_or_extend(corpus, method, is_general, reporter)


def _check(model: Model) -> None:
    """Fail now, not on some later leaf, if the arrays do not fit together."""
    count, method = len(model.species), METHODS[model.method]
    blank = {name: np.zeros(DESCRIPTORS[name].size) for name in method.descriptors}
    scores = model.classifier.decision_function(method.features([blank]))
    shapes = [getattr(model.profiles, field.name).shape for field in fields(Profiles)]
    expected = [
        (count, len(NUMBERS), 3),
        *((count, len(options)) for options in TERMS.values()),
        (count, 2 * SIDE_POINTS),
        (count,),
    ]
    named = model.classifier.classes_.dtype.kind == "U"
    if not (
        named
        and scores.shape == (1, count)
        and np.isfinite(scores).all()
        and shapes == expected
        and model.calibration.temperature > 0
    ):
        raise ValueError("inconsistent arrays")
