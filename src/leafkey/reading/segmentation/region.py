"""What every segmentation method gives: regions, each of which can be traced."""

from collections.abc import Callable
from dataclasses import dataclass, field

from leafkey.arrays import Points
from leafkey.reading.segmentation.silhouette import Silhouette


@dataclass(frozen=True, eq=False)
class Region:
    """A leaf or another object. Tracing its exact edge is slow, so that waits until it is wanted."""

    outline: Points
    """Rough, in pixels of the full-size image."""
    trace: Callable[[], Silhouette]
    is_leaf: bool
    may_be_several: bool = False

    @classmethod
    def of(cls, silhouette: Silhouette, is_leaf: bool, may_be_several: bool = False) -> "Region":
        """For an edge that is known exactly already."""
        return cls(silhouette.outline, lambda: silhouette, is_leaf, may_be_several)


@dataclass(frozen=True)
class RegionCounts:
    leaves: int = 0
    objects: int = 0


@dataclass(frozen=True, eq=False)
class PageRegions:
    """The regions of one page before any correction. Each list begins with its most prominent one."""

    leaves: list[Region]
    """Those that are measured."""
    objects: list[Region]
    """Those that are left out, and have a leaf number in reserve in case a correction brings them in."""
    others: list[Region] = field(default_factory=list)
    """Those that are left out and have none: what lies outside the scale's rectangle, or beside a leaf outdoors."""
    numbers: dict[Region, int] | None = None
    """The numbers that leafkey's own mask recorded."""
    recorded_counts: RegionCounts | None = None
    recorded_first_number: int = 1

    @property
    def counts(self) -> RegionCounts:
        return self.recorded_counts or RegionCounts(len(self.leaves), len(self.objects))

    @property
    def left_out(self) -> list[Region]:
        return [*self.objects, *self.others]
