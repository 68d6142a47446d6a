"""`leafkey.app`: write the field guide as a static site that names trees offline."""

import io
import json
import os
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from leafkey.arrays import Mask
from leafkey.drawn.examples import EXAMPLES
from leafkey.drawn.painting import PAPER, lay_out, paint
from leafkey.errors import ModelError, OutputError
from leafkey.identifying import Names, checklist_names
from leafkey.naming.answer import NamingOptions
from leafkey.naming.model import Model
from leafkey.offline.naming_data import naming_data
from leafkey.offline.release import write_release
from leafkey.offline.runtime_package import runtime_files
from leafkey.offline.tensors import network_files
from leafkey.species.places import towns
from leafkey.terms import MethodName
from leafkey.training.model_file import BUILT_IN, ModelSource, model_from
from leafkey.traits.glossary import GLOSSARY
from leafkey.web import guide

_HERE = Path(__file__).parent
_PAGE = Path(guide.__file__).with_name("static")
_ICON_SIDES_PX = (192, 512)
_BACKEND = b'export * from "../app/backend.js";\n'


def app(output: str | os.PathLike[str], *, model: ModelSource | None = None, only: Names | None = None) -> Path:
    """Write the field guide as a static site, which names trees in the browser and works offline.

    Parameters
    ----------
    output : path
        The folder to write. An earlier site in it is replaced, and other files are left alone.
    model : Model or path, optional
        A `fused` model from `train`. The default is the built-in one.
    only : list of str or path, optional
        Answer only from these names, or from this checklist, and show only their pages.

    Returns
    -------
    Path
        The folder, to put on any HTTPS host.

    Raises
    ------
    ModelError, WeightsError
        If the model needs outlines, or it, a network or ONNX Runtime Web cannot be loaded.
    TableError
        If the checklist cannot be used.
    OutputError
        If the folder cannot be written, or a file of another kind is in the way.
    """
    folder, chosen = Path(output), model_from(BUILT_IN if model is None else model)
    if chosen.method is not MethodName.FUSED:
        raise ModelError(f"a `{chosen.method}` model needs outlines, which the app lacks; train with --method fused")
    listed = NamingOptions(only=checklist_names(only)).listed(chosen.species)
    root = _files_in(_HERE / "root")
    kept = {
        **{name: contents for name, contents in root.items() if name != "service-worker.js"},
        **_within("static", _page_files()),
        **_within("data", _data_files(chosen, listed)),
        **_within("runtime", runtime_files()),
        **_within("networks", dict(network_files(chosen))),
        **_within("licences", _licences()),
        **{f"icon-{side}.png": _icon(side) for side in _ICON_SIDES_PX},
    }
    try:
        # Without .nojekyll, GitHub Pages would treat the site as sources to build.
        write_release(folder, kept, online=root | {".nojekyll": b""})
    except OSError as error:
        raise OutputError(f"cannot write {error.filename or folder}: {error.strerror}") from error
    return folder


def _files_in(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _within(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": contents for name, contents in files.items()}


def _page_files() -> dict[str, bytes]:
    """The page's own modules, with the app's backend in place of the server's."""
    files = _files_in(_PAGE) | _files_in(_HERE / "static") | {"state/backend.js": _BACKEND}
    return {name: contents for name, contents in files.items() if not name.endswith((".html", ".md"))}


def _data_files(model: Model, listed: Mask) -> dict[str, bytes]:
    species = [name for name, is_listed in zip(model.species, listed, strict=True) if is_listed]
    tables: dict[str, Any] = {
        "naming": naming_data(model, listed),
        "species": guide.species_entries(model, species),
        "pictures": guide.species_pictures(model, species),
        "glossary": guide.glossary_entries(),
        "towns": towns(),
        "examples": list(EXAMPLES),
    }
    return {
        **{f"{name}.json": _as_json(table) for name, table in tables.items()},
        **{f"glossary/{term.name}.svg": term.svg().encode() for term in GLOSSARY},
        **{f"examples/{name}.jpg": guide.example_jpeg(name) for name in EXAMPLES},
    }


def _as_json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def _licences() -> dict[str, bytes]:
    runtime = Path(str(distribution("onnxruntime").locate_file("onnxruntime")))
    own = distribution("leafkey").read_text("licenses/LICENSE")
    assert own
    return _files_in(_HERE / "licences") | {
        "leafkey.txt": own.encode(),
        "onnxruntime.txt": (runtime / "LICENSE").read_bytes(),
        "onnxruntime-third-parties.txt": (runtime / "ThirdPartyNotices.txt").read_bytes(),
    }


def _icon(side: int) -> bytes:
    leaf, shape = lay_out(EXAMPLES["sweetgum"].form, side, 20)
    picture = ImageOps.pad(Image.fromarray(paint([leaf], shape)), (side, side), color=PAPER)
    picture.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()
