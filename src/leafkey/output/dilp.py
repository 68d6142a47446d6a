"""The input table of the R package dilp."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from leafkey.errors import Failure
from leafkey.output.writers import Result, TableStream, Writer, part_name, row_writer
from leafkey.study.metadata import Metadata
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, SPOILING_FLAGS, Flag
from leafkey.user_tables import column_key, listed

# The blade's own sizes are those of the restored leaf.
_TRAITS = {
    "feret": "restored_feret_cm",
    "minimum_feret": "restored_minimum_feret_cm",
    "blade_area": "restored_area_cm2",
    "blade_perimeter": "restored_perimeter_cm",
    "petiole_area": "petiole_area_cm2",
    "petiole_width": "petiole_insertion_width_cm",
}
# dilp reports an error for an entire leaf with any of these.
_TOOTH_TRAITS = {
    "raw_blade_area": "raw_area_cm2",
    "raw_blade_perimeter": "raw_perimeter_cm",
    "internal_raw_blade_area": "internal_raw_area_cm2",
    "internal_raw_blade_perimeter": "internal_raw_perimeter_cm",
    "length_of_cut_perimeter": "cut_perimeter_cm",
    "no_of_primary_teeth": "primary_tooth_count",
    "no_of_subsidiary_teeth": "subsidiary_tooth_count",
}
# None of these depends on the margin. Leaving out leaves for their teeth would bias the share of untoothed morphotypes.
_LEFT_OUT = (*SPOILING_FLAGS, Flag.NATURAL_BACKGROUND, Flag.NOT_LEAF_LIKE, Flag.SPLIT_FROM_NEIGHBOUR)
_DOUBTFUL = (Flag.UNCERTAIN_TYPE, Flag.UNCERTAIN_MARGIN)


@dataclass
class _Site:
    rows: int = 0
    left_out: int = 0
    without_teeth: int = 0
    doubtful: list[str] = field(default_factory=list)
    margins: dict[str, set[int | None]] = field(default_factory=lambda: defaultdict(set))
    """For each morphotype, those of its rows. It is empty if all its leaves were left out."""


class DilpWriter:
    """Site and morphotype come from the metadata, or else from the two folders above the image."""

    def __init__(
        self,
        site: str | None,
        folders: Sequence[Path],
        metadata: Metadata | None,
        warn: Callable[[str], None],
        uploads: Mapping[str, str] | None = None,
    ) -> None:
        """`uploads` gives each file's digest by its name, where the files are not on disk."""
        self._uploads = uploads
        self._site, self._folders, self._metadata, self._warn = site, folders, metadata, warn
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._has_unassigned = False
        self._compound: Result | None = None

    def start(self, stream: TableStream) -> Writer:
        self._write = row_writer(stream, ["site", "specimen_number", "morphotype", "margin", *_TRAITS, *_TOOTH_TRAITS])
        return self._add

    def report(self) -> None:
        """Say for each site what the table lacks, since dilp cannot know."""
        if self._compound:
            self._leave_out(self._compound, ["its leaflets could not be separated"])
        if self._has_unassigned:
            self._warn(
                "Images outside a subfolder have no morphotype, so each leaf counts as its own until you fill it in."
            )
        for name, site in self._sites.items():
            lost = [morphotype for morphotype, margins in site.margins.items() if not margins]
            unjudged = [morphotype for morphotype, margins in site.margins.items() if margins == {None}]
            remarks = [
                f"Site {name}: {len(site.margins) - len(lost)} of {len(site.margins)} morphotypes have rows.",
                f"Rows: {site.rows}. Leaves or files left out: {site.left_out}.",
                site.without_teeth and f"Rows whose teeth could not be counted: {site.without_teeth}.",
                lost and f"Morphotypes lost: {'; '.join(lost)}.",
                unjudged and f"Morphotypes too small to tell whether they are toothed: {'; '.join(unjudged)}.",
                site.doubtful and f"Check the type and margin of {listed(site.doubtful)}.",
            ]
            self._warn(" ".join(remark for remark in remarks if isinstance(remark, str)))

    def _add(self, leaf: Result) -> None:
        # The leaflets of a compound leaf follow it, and take its place.
        if self._compound and not leaf["leaflet"]:
            self._leave_out(self._compound, ["its leaflets could not be separated"])
        self._compound = None
        reasons = [str(flag) for flag in _open_flags(leaf) if flag in _LEFT_OUT] + ["no scale"] * (
            not leaf["px_per_cm"]
        )
        if isinstance(leaf, Failure):
            self._leave_out(leaf, [])
        elif leaf["leaf_type"] in COMPOUND_TYPES and not SPOILING_FLAGS.intersection(leaf["flags"]):
            self._compound = leaf
        elif reasons or leaf["leaf_type"] not in BLADE_TYPES:
            self._leave_out(leaf, reasons or [leaf["leaf_type"]])
        else:
            self._add_row(leaf)

    def _leave_out(self, leaf: Result, reasons: list[str]) -> None:
        place, morphotype, _ = self._names(leaf)
        self._sites[place].left_out += 1
        self._sites[place].margins.setdefault(morphotype or _title(leaf), set())
        if reasons:
            self._warn(f"{_title(leaf)} is left out of the dilp table ({', '.join(reasons)}); check or correct it")

    def _add_row(self, leaf: Result) -> None:
        place, morphotype, path = self._names(leaf)
        # dilp matches rows on this alone, also when the tables of several runs are joined.
        digest = self._uploads[leaf["file"]][:8] if self._uploads else _fingerprint(Path(leaf["file"]))
        number = f"{place}/{path}~{digest}#{part_name(leaf)}"
        margin = {"toothed": 0, "untoothed": 1}.get(leaf["margin_type"])
        site = self._sites[place]
        site.rows += 1
        site.without_teeth += leaf["tooth_count"] is None
        site.doubtful += [_title(leaf)] * any(flag in _DOUBTFUL for flag in _open_flags(leaf))
        site.margins[morphotype or _title(leaf)].add(margin)
        self._has_unassigned |= not morphotype
        fields = _TRAITS | (_TOOTH_TRAITS if leaf["tooth_count"] else {})
        names = {"site": place, "specimen_number": number, "morphotype": morphotype or f"unassigned {number}"}
        self._write({column: leaf[name] for column, name in fields.items()} | names | {"margin": margin})

    def _names(self, leaf: Result) -> tuple[str, str | None, str]:
        """The site, the morphotype, and the image's path within the folder that was given."""
        of_file = self._metadata.of_file(leaf.file) if self._metadata else {}
        path, given = Path(leaf["file"]), {column_key(name): value for name, value in (of_file | leaf.record).items()}
        root = next((root for root in self._folders if path.is_relative_to(root)), path.parent)
        top = (root.name or "uploads") if self._uploads else root.resolve().name
        within = [top, *path.relative_to(root).parent.parts]
        site = self._site or given.get("site") or within[max(len(within) - 2, 0)]
        morphotype = given.get("morphotype") or (within[-1] if within[1:] else None)
        return str(site), morphotype and str(morphotype), path.relative_to(root).as_posix()


def _open_flags(leaf: Result) -> list[str]:
    """Without those that only ask for a look, once a person has checked the leaf."""
    settled = (Flag.SPLIT_FROM_NEIGHBOUR, *_DOUBTFUL) if "checked" in (leaf["corrected"] or ()) else ()
    return [flag for flag in leaf["flags"] if flag not in settled]


def _title(leaf: Result) -> str:
    return f"{leaf.file}, leaf {part_name(leaf)}" if leaf["leaf"] else str(leaf.file)


@lru_cache(maxsize=1)
def _fingerprint(path: Path) -> str:
    """Cameras reuse names, and people reuse folders."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(path.resolve()))).hexdigest()[:8]
