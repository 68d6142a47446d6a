"""Read one page: segment it, number its leaves, find their scale and apply their corrections."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, TypeVar

from leafkey.errors import CorrectionError, Failure, LeafkeyError, NoLeafError, ScaleError
from leafkey.geometry.outline import closest
from leafkey.imaging.photo import Photo, count_pages, read_pages, read_photo
from leafkey.imaging.scale import Scale
from leafkey.imaging.scale_targets import ScaleTarget
from leafkey.reading import layout
from leafkey.reading.correcting import CorrectedPage, Corrector, NumberedLeaf
from leafkey.reading.corrections import STATED_SCALE_FIELDS, Correction, scale_of_page
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.numbering import Numbering, reading_order
from leafkey.reading.reading import Page, Reading
from leafkey.reading.region_reader import RegionReader
from leafkey.reading.scaling import find_scale
from leafkey.reading.segmentation import plain
from leafkey.reading.segmentation.mask_record import recorded_regions
from leafkey.reading.segmentation.masks import regions_in_mask
from leafkey.reading.segmentation.region import PageRegions, Region, RegionCounts
from leafkey.reading.segmentation.segmenter import Segmenter, page_regions

READING_VERSION = 12
"""Raise this when segmentation, the axis, the petiole or the cut-out changes: caches and users' models follow it."""

Result = TypeVar("Result")
_NO_LEAF = "no leaf was found; lay one flat on a plain background that contrasts with it"
_NO_LEAF_AT_POINT = "there is no leaf at the point; give X,Y in pixels from the top left corner"
# As a share of the image's length: how far a tap may miss.
_TAP_SLACK = 0.03


@cache
def reading_identity() -> str:
    """All that a leaf's outline, axis and cut-out depend on."""
    return " ".join([str(READING_VERSION), plain.NETWORK.identity, layout.NETWORK.identity])


@dataclass(eq=False)
class PageCache:
    """What stays the same when one photo is read again with other corrections."""

    segmenter: Segmenter
    readers: dict[tuple[Settings, str], RegionReader] = field(default_factory=dict)


class PageReader:
    """Each step runs when its result is first wanted, so that naming a photo need not trace all its leaves."""

    def __init__(
        self,
        photo: Photo,
        source: ImageInput | None = None,
        settings: Settings | None = None,
        *,
        numbering: Numbering | None = None,
        cache: PageCache | None = None,
    ) -> None:
        """`numbering` is shared by the pages of a file."""
        self.photo, self.source, self.settings = photo, source or ImageInput(photo), settings or Settings()
        self.numbering = numbering or Numbering(self.source.corrections)
        self._cache = cache or PageCache(self.source.segmenter or Segmenter(photo.view))
        self.segmenter, self.point = self._cache.segmenter, self.settings.point_in(photo)

    def without_point(self) -> "PageReader":
        settings = replace(self.settings, point=None)
        return PageReader(self.photo, self.source, settings, numbering=self.numbering, cache=self._cache)

    @cached_property
    def rows(self) -> list[Correction]:
        """The corrections to this page's leaves. A row that stands twice counts once."""
        given = (row for row in self.source.corrections if row.is_about_leaves)
        rows = {place if row.is_repeatable else repr(row): row for place, row in enumerate(given)}
        return [row for row in rows.values() if self.numbering.page_of(row) == self.photo.page]

    @property
    def is_outdoors(self) -> bool:
        """Whether finding a leaf needs SAM, which is slow."""
        is_given = self.source.mask or self.settings.scale_target or self._own_target
        return not (is_given or self.settings.all_objects or self.segmenter.plain.is_plain)

    @cached_property
    def regions(self) -> PageRegions:
        regions = self._segmented()
        self.numbering.counts[self.photo.page] = regions.counts
        return regions

    @cached_property
    def corrected(self) -> CorrectedPage:
        """Every leaf with its number, after the corrections."""
        readings = {region: self.region_reader.read(region) for region in self.regions.leaves}
        leaves = [NumberedLeaf(self._numbers[region], region, one, one) for region, one in readings.items()]
        left_out = self.regions.left_out
        if self._own_target and not self.source.mask:
            inside, outside = self.segmenter.split_by_target(
                [*self.regions.leaves, *left_out], self._own_target, self.settings.all_objects
            )
            left_out = [region for region in left_out if region in (*inside, *outside)]
            for leaf in leaves:
                leaf.is_outside_target = leaf.region not in inside
        free_numbers = partial(self.numbering.for_drawn_leaves, self.photo.page)
        return Corrector(
            leaves,
            left_out,
            self.region_reader,
            self.reserved_number,
            free_numbers,
            self.numbering.is_of_found_leaf,
            is_recorded=self.regions.numbers is not None,
        ).apply(self.rows)

    def leaves(self) -> tuple[Page, list[Reading]]:
        """Every leaf by its number, or only the one at the point. Outdoors, only the most prominent one is found."""
        if self.point is not None:
            main = self.numbered_main_leaf
            return main.page, [main]
        page, kept = self._page_of([leaf for leaf in self.corrected.leaves if leaf.is_measured])
        if not kept and not any(row.exclude for row in self.rows):
            count = len(page.left_out)
            hint = f", or use --all-objects for discs and pieces ({count} left out)" if self.regions.objects else ""
            raise NoLeafError(_NO_LEAF + hint, page.left_out)
        return page, sorted(kept, key=lambda reading: reading.number)

    @property
    def main_leaf(self) -> Reading:
        """The leaf at the point, or else the most prominent one; failing that an object, flagged as no leaf."""
        return self._main[1]

    @property
    def main_leaf_if_any(self) -> Reading | None:
        with suppress(NoLeafError):
            return self.main_leaf
        return None

    @cached_property
    def numbered_main_leaf(self) -> Reading:
        """`main_leaf` with its number, for which all the page's leaves must be traced and put in order."""
        region, reading = self._main
        if self.rows:
            return reading
        number = self._numbers.get(region) or self.reserved_number(region)
        return replace(reading, number=number or next(self.numbering.for_drawn_leaves(self.photo.page)))

    def reserved_number(self, region: Region) -> int | None:
        """The number that an object which was left out would have as a leaf."""
        if self.regions.numbers is not None:
            return self._numbers.get(region)
        index = self._object_order.get(region)
        return None if index is None else self.numbering.first_object(self.photo.page) + index

    @cached_property
    def region_reader(self) -> RegionReader:
        own = self._own_scale
        stated = {name: own[name] for name in STATED_SCALE_FIELDS if name in own}
        settings = self.settings.with_scale(own) if own else self.settings
        scale = Scale if stated else partial(find_scale, self.photo, settings, self.segmenter, self.regions)
        reader = RegionReader(self.photo.view, scale, stated, self.settings.all_objects)
        return self._cache.readers.setdefault((self.settings, repr(own)), reader)

    @cached_property
    def _own_scale(self) -> dict[str, Any]:
        return scale_of_page(self.source.corrections, self.photo.page)

    @cached_property
    def _own_target(self) -> ScaleTarget | None:
        return Settings(**self._own_scale).scale_target

    def _segmented(self) -> PageRegions:
        shape, all_objects = self.photo.pixels.shape, self.settings.all_objects
        if self.source.mask:
            mask, frame = self.source.mask(self.photo.page)
            recorded = recorded_regions(mask, shape) if frame == 1 else None
            return recorded or page_regions(regions_in_mask(mask, shape, frame), all_objects)
        if self.is_outdoors:
            rows = (row for row in self.source.corrections if (row.page or 1) == self.photo.page)
            return self.segmenter.outdoors(
                self.settings.point, [row.point for row in rows if row.point and "add" not in row.changes]
            )
        try:
            return self.segmenter.on_plain_background(all_objects, self.settings.scale_target)
        except ScaleError:
            if not self._own_scale:
                raise
        # A correction gives the scale of an image whose dots were not found.
        return self.segmenter.on_plain_background(all_objects, None)

    @cached_property
    def _numbers(self) -> dict[Region, int]:
        regions, first = self.regions, self.numbering.first_leaf(self.photo.page)
        if regions.numbers is not None:
            return {one: number + first - regions.recorded_first_number for one, number in regions.numbers.items()}
        order = reading_order([self.region_reader.read(region).outline for region in regions.leaves])
        return {regions.leaves[index]: number for number, index in enumerate(order, first)}

    @cached_property
    def _object_order(self) -> dict[Region, int]:
        objects = self.regions.objects
        return {objects[index]: rank for rank, index in enumerate(reading_order([one.outline for one in objects]))}

    @cached_property
    def _main(self) -> tuple[Region, Reading]:
        slack = _TAP_SLACK * max(self.photo.pixels.shape)
        missing = _NO_LEAF if self.point is None else _NO_LEAF_AT_POINT
        if self.rows:
            # A leaf that a person brought in is the one that they mean.
            leaves = [leaf for leaf in self.corrected.leaves if leaf.is_measured]
            leaves.sort(key=lambda leaf: "included" not in leaf.reading.corrected)
            outlines = {leaf: leaf.reading.scale.unflatten(leaf.reading.leaf.whole) for leaf in leaves}
            leaf = next(iter(leaves), None) if self.point is None else closest(self.point, outlines, slack)
            if leaf is None:
                raise NoLeafError(missing, self._page_of([])[0].left_out)
            return leaf.region, self._page_of([leaf])[1][0]
        every = {region: region.outline for region in (*self.regions.leaves, *self.regions.left_out)}
        candidates = (*self.regions.leaves, *self.regions.objects)
        region = next(iter(candidates), None) if self.point is None else closest(self.point, every, slack)
        left_out = tuple(outline for other, outline in every.items() if other is not region)
        if region is None:
            raise NoLeafError(missing, left_out)
        return region, replace(self.region_reader.read(region), page=Page(self.source.name, self.photo.page, left_out))

    def _page_of(self, kept: list[NumberedLeaf]) -> tuple[Page, list[Reading]]:
        others = [leaf.reading.outline for leaf in self.corrected.leaves if leaf not in kept]
        page = Page(self.source.name, self.photo.page, (*(one.outline for one in self.corrected.left_out), *others))
        return page, [replace(leaf.reading, page=page, number=leaf.number, origin=leaf.origin) for leaf in kept]


def file_numbering(source: ImageInput, settings: Settings, counts: dict[int, RegionCounts] | None = None) -> Numbering:
    def count_regions(page: int) -> RegionCounts:
        # A page that cannot be segmented has no leaves. Its own row gives the cause.
        with suppress(Exception):
            return PageReader(read_photo(source.image, page), source, settings).regions.counts
        return RegionCounts()

    return Numbering(source.corrections, partial(count_pages, source.image), count_regions, counts)


def check_pages(source: ImageInput, count: int) -> None:
    if beyond := [row.where for row in source.corrections if (row.page or 1) > count]:
        raise CorrectionError(f"{beyond[0]} is for a page that the file does not have")


def each_page(
    source: ImageInput, settings: Settings, work: Callable[[PageReader], Result]
) -> Iterator[Result | Failure]:
    """What `work` makes of each page, or why it failed. One odd image does not end a run."""
    number, numbering = 0, file_numbering(source, settings)
    try:
        for number, photo in enumerate(read_pages(source.image), 1):
            try:
                if isinstance(photo, LeafkeyError):
                    raise photo
                number = photo.page
                result = work(PageReader(photo, source, settings, numbering=numbering))
            except Exception as error:
                yield Failure.of(error, source.name, number)
            else:
                yield result
        check_pages(source, number)
    except Exception as error:
        yield Failure.of(error, source.name)
