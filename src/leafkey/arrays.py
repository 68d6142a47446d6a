"""Names for the arrays that pass between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# OpenCV's and SciPy's signatures do not keep element types, so these names carry the meaning instead.
Pixels: TypeAlias = NDArray[Any]
"""An upright RGB image, uint8, of shape (height, width, 3)."""

Mask: TypeAlias = NDArray[Any]
"""A boolean image."""

Points: TypeAlias = NDArray[Any]
"""Float (x, y) rows, or one such pair. (0, 0) is the centre of the top left pixel."""

Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]
