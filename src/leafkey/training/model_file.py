"""Model files: a zip of JSON and NumPy arrays. docs/training.md gives the layout."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from leafkey.arrays import Floats
from leafkey.atomic import replacing
from leafkey.errors import ModelError
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.registry import DESCRIPTORS, describe
from leafkey.naming.descriptors.remembered import NUMBERS, SIDE_POINTS, TERMS
from leafkey.naming.descriptors.specimen import Specimen
from leafkey.naming.methods import METHODS
from leafkey.naming.profiles import Profiles
from leafkey.training.corpus import SILENT, Corpus, Reporter
from leafkey.training.dataset import Example
from leafkey.training.extraction import Extracted
from leafkey.training.model import KeptLeaf, Model, descriptors_for, fit

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 4 * 2**30
BUILT_IN_FOLDER = Path(__file__).parent.parent / "data"


class _Version(BaseModel):
    format_version: int


class _Manifest(_Version):
    model_config = ConfigDict(allow_inf_nan=False)

    method: str
    descriptor_versions: dict[str, int]
    feature_count: int
    calibration: Calibration
    leaves: list[tuple[str, str, str]]
    """Species, group and source of each kept leaf."""


def _current_versions(method: str) -> dict[str, int]:
    return {name: DESCRIPTORS[name].version for name in descriptors_for(method)}


def save_model(model: Model, path: str | Path) -> None:
    """Write a model, replacing any file at `path` only once the new one is whole."""
    manifest = _Manifest(
        format_version=FORMAT_VERSION,
        method=model.method,
        descriptor_versions=_current_versions(model.method),
        feature_count=int(model.classifier.n_features_in_),
        calibration=model.calibration,
        leaves=[(leaf.species, leaf.group, leaf.source) for leaf in model.kept],
    )
    with replacing(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def add(name: str, contents: bytes | str) -> None:
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)

        add("model.json", manifest.model_dump_json(indent=1))
        for folder, arrays in (("classifier", model.classifier.state()), ("profiles", vars(model.profiles))):
            for name, array in arrays.items():
                encoded = io.BytesIO()
                np.save(encoded, array, allow_pickle=False)
                add(f"{folder}/{name}.npy", encoded.getvalue())
        for number, leaf in enumerate(model.kept):
            add(f"leaves/{number}.npz", leaf.specimen)


def load_model(path: str | Path, reporter: Reporter = SILENT) -> Model:
    """Open a model. One made with other descriptors than today's is fitted again from the leaves it keeps."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, Path(path), reporter)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ModelError(f"cannot open the model {path}: {error.strerror}") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
        MemoryError,
    ) as error:
        raise ModelError(f"{path} is damaged or is not a leafkey model; copy it again, or train a new one") from error


@cache
def built_in_model(method: str) -> Model:
    return load_model(BUILT_IN_FOLDER / f"{method}.leafkey")


def _read(archive: zipfile.ZipFile, path: Path, reporter: Reporter) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ModelError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB, the most that a model may")
    text = archive.read("model.json")
    newer = ModelError(f"{path} was written by a newer leafkey; upgrade leafkey to use it")
    if _Version.model_validate_json(text).format_version > FORMAT_VERSION:
        raise newer
    manifest = _Manifest.model_validate_json(text)
    if manifest.method not in METHODS:
        raise newer
    kept = [KeptLeaf(*labels, archive.read(f"leaves/{number}.npz")) for number, labels in enumerate(manifest.leaves)]
    if manifest.descriptor_versions != _current_versions(manifest.method):
        if not kept:
            raise ModelError(f"{path} belongs to another release of leafkey and keeps no leaves to fit again")
        reporter.warn(
            f"{path} is from another release and is being fitted again; `leafkey train {path} -o NEW` saves that"
        )
        return refit(kept, manifest.method, reporter)

    def arrays(folder: str) -> Mapping[str, Floats]:
        names = [name for name in archive.namelist() if name.startswith(f"{folder}/")]
        return {Path(name).stem: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names}

    classifier = METHODS[manifest.method].classifier().restore(arrays("classifier"))
    model = Model(manifest.method, classifier, manifest.calibration, Profiles(**arrays("profiles")), kept)
    _check(model, manifest.feature_count)
    return model


def _check(model: Model, feature_count: int) -> None:
    """Fail now, not on some later leaf, if the arrays do not fit together."""
    count = len(model.species)
    scores = model.classifier.decision_function(np.zeros((1, feature_count), np.float32))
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


def refit(kept: list[KeptLeaf], method: str, reporter: Reporter = SILENT) -> Model:
    names = descriptors_for(method)
    extracted = [
        Extracted(
            describe(Specimen.from_bytes(leaf.specimen), names),
            leaf.specimen,
            hashlib.sha256(leaf.specimen).hexdigest(),
        )
        for leaf in reporter.progress(kept, len(kept))
    ]
    return fit(
        Corpus([Example(Path(), leaf.species, leaf.group, leaf.source) for leaf in kept], extracted), method, reporter
    )
