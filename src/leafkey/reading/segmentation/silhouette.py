"""What segmentation hands on."""

from dataclasses import dataclass

from leafkey.arrays import Pixels, Points


@dataclass(frozen=True)
class Silhouette:
    """One object's outer edge and holes, in pixels of the full-size image."""

    outline: Points
    holes: tuple[Points, ...] = ()
    pixel: float = 1.0
    """Side of the pixels that the outline was traced on; above 1 for very large leaves."""
    flags: tuple[str, ...] = ()
    pixels: Pixels | None = None
    """The image that it was traced in."""
