"""Which file in a folder of masks belongs to which page of which image.

A mask that leafkey wrote carries a digest of its image, and goes with no other. Any other mask goes by its name and
folder, and is refused where those fit two images.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from leafkey.batch.inputs import IMAGE_SUFFIXES, files_under, is_image
from leafkey.errors import ImageError
from leafkey.imaging.own_pictures import PictureMark, SourceImage
from leafkey.reading.inputs import ImageInput
from leafkey.reading.segmentation.mask_record import has_record
from leafkey.study.images import ImageFile, absolute, loosely, shared_ending, shortened
from leafkey.user_tables import listed

_ENDING = re.compile(r"(?P<name>.+)-mask(?:-(?P<copy>\d+))?")
_PAGE = re.compile(r"(.+)-page([1-9]\d*)")


class Fit(NamedTuple):
    """How well a mask fits an image. Earlier fields count for more."""

    is_not_from_other_path: bool
    shared_folders: int
    mirrors_folders: bool
    has_extension: bool
    has_no_ending: bool
    minus_copy_number: int
    """A numbered copy is written only when a person's own or edited mask has taken the name."""
    is_from_this_path: bool
    written_ns: int


@dataclass(frozen=True)
class Candidate:
    path: Path
    page: int
    fit: Fit
    mark: PictureMark | None
    rival: str | None = None
    """Another image that the mask fits at least as well."""

    @property
    def image_digest(self) -> str:
        return self.mark.contents_digest if self.mark else ""


@dataclass(frozen=True)
class ImageMasks:
    """Call it with a page's number, for that page's mask and the frame of it to read."""

    image: Path
    folder: Path
    candidates: tuple[Candidate, ...]
    """The best fit first."""

    def __call__(self, page: int) -> tuple[Path, int]:
        source = SourceImage(self.image)
        named = [one for one in self.candidates if one.page == page]
        # A mask of several frames serves a file of several pages.
        named = named or [one for one in self.candidates if one.page == 1 and not one.mark]
        own = [one for one in named if not one.image_digest or one.image_digest == source.contents_digest]
        name = self.image.stem + (f"-page{page}" if page > 1 else "")
        if named and not own:
            raise ImageError(
                f"{named[0].path} was made from another image, or from this one before it changed; "
                f"write the mask again, or rename it {name}.png to use it all the same"
            )
        if not own:
            raise ImageError(f"{self.folder} holds no mask called {name}")
        if own[1:] and own[0].fit == own[1].fit:
            raise ImageError(f"both {own[0].path} and {own[1].path} could be its mask; remove one")
        if own[0].rival:
            raise ImageError(
                f"{own[0].path} fits {own[0].rival} too; put the masks in subfolders named as the images' are, "
                f"or name each with its image's extension, as in {self.image.name}.png"
            )
        return own[0].path, page if own[0].page != page else 1

    def edited(self) -> list[Path]:
        """The masks in use that are named as leafkey's are, but no longer record the leaves' numbers."""
        best = {one.page: one for one in reversed(self.candidates)}.values()
        return [one.path for one in best if not (one.fit.has_no_ending or has_record(one.path))]


def warn_of_new_numbers(sources: Iterable[ImageInput], table: Path, warn: Callable[[str], None]) -> None:
    """`sources` are the images whose leaves `table` picks by number."""
    masks = [source.mask for source in sources if isinstance(source.mask, ImageMasks)]
    if edited := [path.name for own in masks for path in own.edited()]:
        warn(
            f"These masks do not record their leaves' numbers, so the leaves are numbered afresh: {listed(edited)}. "
            f"Check the `leaf` column of {table} against their overlays."
        )


@dataclass(frozen=True)
class _MaskName:
    """One way to read a mask's file name."""

    path: Path
    folders: tuple[str, ...]
    page: int
    copy: int
    """0 if the name does not end in -mask."""
    mark: PictureMark | None


def pair_masks(images: Sequence[ImageFile], folder: Path) -> dict[ImageFile, ImageMasks]:
    """Leaves out any of `images` that is itself the mask of another."""
    by_name: dict[str, list[_MaskName]] = {}
    for path in filter(is_image, files_under(folder)):
        for name, parsed in _readings_of_name(path, path.relative_to(folder).parent.parts):
            by_name.setdefault(name, []).append(parsed)
    found = {image: _candidates(image, by_name, folder) for image in images}
    used = {absolute(one.path) for candidates in found.values() for one in candidates}
    found = {image: own for image, own in found.items() if absolute(image.path) not in used} or found
    first_choices: dict[Path, list[tuple[Fit, ImageFile]]] = {}
    for image, candidates in found.items():
        for best in {one.page: one for one in reversed(candidates)}.values():
            first_choices.setdefault(best.path, []).append((best.fit, image))

    def with_rival(one: Candidate, image: ImageFile) -> Candidate:
        rivals = [other.name for fit, other in first_choices.get(one.path, ()) if other != image and fit >= one.fit]
        if not (rivals or one.fit.has_extension or one.fit.is_from_this_path):
            rivals = [name for name in twins.get(image, ()) if loosely(name) not in by_name]
        return replace(one, path=one.path.absolute(), rival=None if one.image_digest else next(iter(rivals), None))

    twins = _same_stem_on_disk(list(found), used)
    return {
        image: ImageMasks(image.path, folder, tuple(with_rival(one, image) for one in candidates))
        for image, candidates in found.items()
    }


def _readings_of_name(path: Path, folders: tuple[str, ...]) -> Iterator[tuple[str, _MaskName]]:
    """Each with the name of the image that it would be for."""
    whole = loosely(path.stem)
    stems: list[tuple[str, int, PictureMark | None]] = [(whole, 0, None)]
    if ending := _ENDING.fullmatch(whole):
        mark = PictureMark.on(path)
        # leafkey adds ~2 where two names differ only in case, and its mark then tells them apart.
        names = {ending["name"], re.sub(r"~\d+(?=$|-page\d+$)", "", ending["name"]) if mark else ending["name"]}
        # leafkey's own leaf-mask.png is of leaf.jpg, and never of an image called leaf-mask.jpg.
        stems = [*([] if mark else stems), *((name, int(ending["copy"] or 1), mark) for name in names)]
    for stem, copy, mark in stems:
        paged = _PAGE.fullmatch(stem)
        for name, page in [(stem, 1), *([(paged[1], int(paged[2]))] if paged else [])]:
            if not (mark and mark.page) or mark.page == str(page):
                yield name, _MaskName(path, folders, page, copy, mark)


def _candidates(image: ImageFile, by_name: dict[str, list[_MaskName]], folder: Path) -> list[Candidate]:
    place, source, candidates = absolute(image.path), SourceImage(image.path), []
    names = {
        loosely(spelling(name)): name != place.stem
        for name in (place.name, place.stem)
        for spelling in (str, shortened)
    }
    for name, has_extension in names.items():
        for mask in by_name.get(name, ()):
            shared = shared_ending(place.parent.parts, mask.folders)
            is_bound = bool(mask.mark and mask.mark.contents_digest)
            is_from_here = bool(mask.mark and mask.mark.path_digest == source.path_digest)
            if mask.path.resolve() == place.resolve():
                continue
            if not (is_bound or is_from_here) and _is_for_other_folder(place, mask.folders, shared, folder):
                continue
            # Of leafkey's own masks of an image, the latest counts, wherever it lies.
            fit = Fit(
                is_not_from_other_path=is_bound or is_from_here or not mask.mark,
                shared_folders=0 if is_from_here else shared,
                mirrors_folders=not is_from_here and mask.folders == PurePosixPath(image.id).parent.parts,
                has_extension=has_extension and not is_from_here,
                has_no_ending=not mask.copy,
                minus_copy_number=-mask.copy,
                is_from_this_path=is_from_here,
                written_ns=mask.path.stat().st_mtime_ns if is_bound else 0,
            )
            candidates.append(Candidate(mask.path, mask.page, fit, mask.mark))
    return sorted(candidates, key=lambda one: one.fit, reverse=True)


def _is_for_other_folder(image: Path, folders: tuple[str, ...], shared: int, masks: Path) -> bool:
    """Whether the mask's subfolder is named after a folder that lies beside the image's own, or inside it."""
    if shared == len(folders):
        return False
    others = [ancestor.joinpath(*folders[-1 - shared :]) for ancestor in image.parents[shared : shared + 2]]
    return any(other.is_dir() and not other.resolve().is_relative_to(masks.resolve()) for other in others)


def _same_stem_on_disk(images: Sequence[ImageFile], masks: set[Path]) -> dict[ImageFile, list[str]]:
    """For each image, the others beside it that differ only in their extension and are not in this run."""
    known = masks | {absolute(image.path) for image in images}
    by_stem: dict[tuple[Path, str], list[str]] = {}
    for folder in {absolute(image.path).parent for image in images}:
        for path in folder.glob("*"):
            if path.suffix.lower() in IMAGE_SUFFIXES and path not in known:
                by_stem.setdefault((folder, loosely(path.stem)), []).append(path.name)
    return {image: by_stem.get((absolute(image.path).parent, loosely(image.path.stem)), []) for image in images}
