"""A measured blade's outline, aligned on its base and apex: as semilandmarks and as elliptic Fourier coefficients."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.errors import Failure, SettingError
from leafkey.geometry.outline import (
    area,
    close,
    nearest,
    norm,
    project,
    resample,
    resample_path,
    step_lengths,
    to_frame,
    two_sides,
)
from leafkey.traits.measurement import Measurement

MAX_HARMONICS = 100
# The saved outline has few points where it is straight, and the base or the apex may lie there.
_OUTLINE_POINTS = 4000


class Fields(Protocol):
    def __getitem__(self, name: str) -> Any: ...


def has_whole_outline(leaf: Fields) -> bool:
    return leaf["blade_area_px2"] is not None


def landmarks(leaf: Fields, side_points: int) -> Points:
    """Semilandmarks evenly spaced up the left margin and down the right.

    Each is (x, y) in pixels from the base, as seen from straight above, with the apex on the positive y axis.
    """
    return np.concatenate([resample_path(side, side_points + 1)[:-1] for side in _aligned_sides(leaf)])


def fourier_columns(harmonics: int | None) -> list[str]:
    """Raises `SettingError` if `harmonics` is neither None nor a count in range."""
    if harmonics is None:
        return []
    if isinstance(harmonics, bool) or not isinstance(harmonics, Integral) or not 1 <= int(harmonics) <= MAX_HARMONICS:
        raise SettingError(f"the number of Fourier harmonics must be a whole number from 1 to {MAX_HARMONICS}")
    return [f"fourier_{letter}{number}" for number in range(1, harmonics + 1) for letter in "abcd"]


def with_fourier(results: Iterable[Measurement | Failure], harmonics: int | None) -> list[Measurement | Failure]:
    """The results, each leaf with the columns of `fourier_columns` for its blade scaled to an area of 1.

    The usual alignment by the first ellipse turns some leaves upside down, so the base and the apex are used.
    """
    columns = fourier_columns(harmonics)

    def extended(leaf: Measurement) -> Measurement:
        values = [None] * len(columns)
        if has_whole_outline(leaf):
            outline = np.concatenate([side[:-1] for side in _aligned_sides(leaf)])
            values = elliptic_fourier(outline / np.sqrt(area(outline)), len(columns) // 4).round(7).ravel().tolist()
        return replace(leaf, record=leaf.record | dict(zip(columns, values, strict=True)))

    return [extended(one) if columns and isinstance(one, Measurement) else one for one in results]


def elliptic_fourier(outline: Points, harmonics: int) -> Floats:
    """The rows (a, b, c, d) of harmonics 1 to `harmonics`, after Kuhl and Giardina (1982).

    With t running from 0 to 2π along the outline, x = Σ a cos nt + b sin nt, and y = Σ c cos nt + d sin nt.
    """
    path = close(outline)
    lengths = step_lengths(path)
    slopes = np.diff(path, axis=0) / lengths.clip(1e-12)[:, None]
    orders = np.arange(1, harmonics + 1)[:, None]
    phases = 2 * np.pi * orders * np.r_[0, lengths.cumsum()] / lengths.sum()
    sums = np.diff(np.exp(1j * phases), axis=1) @ slopes * lengths.sum() / (2 * np.pi**2 * orders**2)
    return np.stack([sums.real, sums.imag], axis=2).reshape(harmonics, 4)


def _aligned_sides(leaf: Fields) -> tuple[Points, Points]:
    """From the base up the left margin, and from the apex down the right."""
    homography = np.array(leaf["homography"] or np.eye(3))
    base, apex, outline = (project(np.array(leaf[name]), homography) for name in ("base", "apex", "outline"))
    outline = resample(outline, _OUTLINE_POINTS)
    outline = np.roll(outline, -nearest(outline, base), axis=0)
    left, right = (
        to_frame(np.vstack([base, side[1:-1], apex]), base, apex)[:, ::-1] * norm(apex - base)
        for side in two_sides(outline, max(nearest(outline, apex), 1))
    )
    return left, right[::-1]
