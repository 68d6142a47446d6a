"""`leafkey app`."""

from pathlib import Path

from leafkey.cli.terminal import progress, warn
from leafkey.offline.release import download_bytes
from leafkey.offline.site import app
from leafkey.species.checklist import match_names, read_checklist
from leafkey.training.corpus import Reporter
from leafkey.training.model_file import BUILT_IN, model_from


def write_app(output: Path, model_file: Path | None, checklist: Path | None) -> None:
    only = read_checklist(checklist) if checklist else None
    model = model_from(model_file or BUILT_IN, Reporter(progress, warn))
    matched, unknown = (model.species, []) if only is None else match_names(only, model.species)
    if unknown:
        warn(f"The model does not know these names in {checklist}: {'; '.join(unknown)}")
    app(output, model=model, only=only)
    warn(f"Wrote {output}: {len(matched)} species, in a download of {download_bytes(output) / 1e6:.0f} MB.")
    warn("Put the whole folder on any HTTPS host.")
