"""Find rows of evenly spaced ticks, at any angle."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy import fft
from numpy.lib.stride_tricks import sliding_window_view

from leafkey.arrays import Floats, Indices, Pixels, Points, percentiles
from leafkey.geometry.outline import cross, norm, unit
from leafkey.geometry.raster import halved_to

_LONGEST_PX = 3300
_TILE_PX, _STRIDE_PX = 64, 32
_SHARPEST_TILES, _MAX_TILES = 120, 1000
# The tick spacings (pitches) sought at each pyramid level. Coarser ticks are found at a higher level.
_PITCH_RANGE_PX = 2.3, 9
# A tile's spectral peak must have this many times the power of its spectral background.
_MIN_PEAK_RATIO = 50
# Added to that background, so that a pattern too faint to see does not pass.
_POWER_FLOOR = 10
_SECTORS = 48
_MIN_TICKS, _MAX_HALF_TICKS = 24, 300
# The resolution of a rectified strip along a row of ticks.
_SAMPLES_PER_PITCH = 6
# How far that strip extends to either side of the row.
_STRIP_REACH_PITCHES = 12


@dataclass(frozen=True, eq=False)
class Ticks:
    places: Points
    """The position of each tick, in pixels of the image."""
    contrast: Floats
    """For each tick, its contrast with the gaps beside it, as a profile across the ruler."""
    broad_contrast: Floats
    """A similar profile averaged over three pitches, so that it takes in numerals."""
    length: float
    """The length of the shortest ticks, in pitches."""

    @property
    def are_all_there(self) -> bool:
        faint, usual = percentiles(self.contrast, 15, 65)
        return bool(faint.max() > 0.3 * usual.max())

    @property
    def pitch(self) -> float:
        return float(norm(self.places[-1] - self.places[0])) / (len(self.places) - 1)


def tracked_rows(pixels: Pixels) -> Iterator[Iterator[Ticks | None]]:
    """Two searches: one of the sharpest parts of the picture, where ticks usually are, and one of all the rest.

    Each gives, for each starting point, strongest spectral peak first, the row of ticks through it if there is one.
    """
    small = halved_to(pixels, _LONGEST_PX)
    # Printed lines of any colour are dark in some channel.
    red, green, blue = cv2.split(small)
    levels = [cv2.min(cv2.min(red, green), blue)]
    while min(levels[-1].shape) >= 2 * _TILE_PX:
        levels.append(cv2.pyrDown(levels[-1]))
    tiles, tried = list(map(_detailed_tiles, levels)), list[tuple[Points, Points]]()

    def search(part: slice) -> Iterator[Ticks | None]:
        waves = [(*wave, n) for n, level in enumerate(levels) for wave in _spectral_peaks(level, tiles[n][part])]
        for _, centre, step, number in sorted(waves, key=lambda wave: -wave[0]):
            zoom = 2**number
            if not any(_is_same_row(centre * zoom, step * zoom, *other) for other in tried):
                tried.append((centre * zoom, step * zoom))
                yield _row_through(levels, number, centre * zoom, step * zoom, pixels.shape[1] / small.shape[1])

    return map(search, (slice(_SHARPEST_TILES), slice(_SHARPEST_TILES, None)))


def _row_through(levels: list[Pixels], peak_level: int, centre: Points, step: Points, zoom: float) -> Ticks | None:
    # Thin ticks have strong harmonics, so the peak may be at a half, a third or a quarter of their pitch.
    for multiple in (1, 2, 3, 4):
        level = min(peak_level + multiple // 2, len(levels) - 1)
        ticks = _track_row(levels[level], centre / 2**level, multiple * step / 2**level, 2**level * zoom)
        if not ticks or ticks.are_all_there:
            return ticks
    return None


def _detailed_tiles(grey: Pixels) -> Indices:
    """The row and column of each tile that has any fine detail, the sharpest first. Tiles overlap by half."""
    counts = np.array(grey.shape) // _STRIDE_PX
    if counts.min() < 2:
        return np.zeros((0, 2), int)
    whole = grey[: counts[0] * _STRIDE_PX, : counts[1] * _STRIDE_PX]
    fine = cv2.resize(cv2.absdiff(whole, cv2.blur(whole, (7, 7))), 2 * counts[::-1], interpolation=cv2.INTER_AREA)
    detail = np.asarray(cv2.blur(fine, (2, 2))[2::2, 2::2], np.uint8)
    places = np.argwhere(detail)
    if len(places) > _MAX_TILES:
        # Every second tile, as on a chessboard. They still overlap, and a row of ticks crosses many.
        places = places[places.sum(axis=1) % 2 == 0]
    return np.asarray(places[np.argsort(~detail[tuple(places.T)], kind="stable")])


def _spectral_peaks(grey: Pixels, places: Indices) -> list[tuple[float, Points, Points]]:
    """For each of these tiles with a clear spectral peak: its score, its centre, and the vector of one period."""
    if not len(places):
        return []
    tiles, (rows, columns) = sliding_window_view(grey, (_TILE_PX,) * 2)[::_STRIDE_PX, ::_STRIDE_PX], places.T
    chosen = tiles[rows, columns].astype(np.float32)
    window = np.outer(*[np.hanning(_TILE_PX)] * 2).astype(np.float32)
    # Without a `norm`, NumPy's transform of float32 is several times slower.
    spectra = fft.rfft2((chosen - chosen.mean(axis=(1, 2), keepdims=True)) * window, norm="ortho")
    power = (_TILE_PX * np.abs(spectra)) ** 2
    waves = np.stack(np.meshgrid(fft.rfftfreq(_TILE_PX), fft.fftfreq(_TILE_PX)), axis=-1)
    wanted = (norm(waves) < 1 / _PITCH_RANGE_PX[0]) & (norm(waves) > 1 / _PITCH_RANGE_PX[1])
    # Whiten the spectrum: a step edge has power at every frequency, falling with the square of the frequency.
    power, waves = power[:, wanted] * norm(waves[wanted]).astype(np.float32) ** 2, waves[wanted]
    sectors = (np.arctan2(waves[:, 1], waves[:, 0]) * _SECTORS / np.pi).round().astype(int) % _SECTORS
    members = (sectors[:, None] == np.arange(_SECTORS)).astype(np.float32)
    edges = np.exp(np.log(power + 1) @ (members / members.sum(axis=0).clip(1)))
    peak_ratio = power / (power.mean(axis=1, keepdims=True) / 4 + edges[:, sectors] / 8 + _POWER_FLOOR)
    best, centres = peak_ratio.argmax(axis=1), np.column_stack([columns, rows]) * _STRIDE_PX + _STRIDE_PX - 0.5
    return [
        (peak_ratio[tile, wave] * power[tile, wave] ** 0.1, centres[tile], waves[wave] / norm(waves[wave]) ** 2)
        for tile, wave in enumerate(best)
        if peak_ratio[tile, wave] > _MIN_PEAK_RATIO
    ]


def _is_same_row(centre: Points, step: Points, other_centre: Points, other_step: Points) -> bool:
    pitch, apart = float(norm(step)), centre - other_centre
    is_alike = min(norm(step - other_step), norm(step + other_step)) < 0.15 * pitch
    return bool(is_alike and abs(cross(unit(step), apart)) < 8 * pitch + 0.08 * norm(apart))


def _strip(grey: Pixels, centre: Points, step: Points, half_ticks: int, reach: int = _STRIP_REACH_PITCHES) -> Floats:
    """A rectified strip along the row, centred on `centre`, high-pass filtered to remove what spans many ticks."""
    linear = np.column_stack([step, step[::-1] * [-1, 1]]) / _SAMPLES_PER_PITCH
    half = np.array([half_ticks, reach]) * _SAMPLES_PER_PITCH
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    placing = np.column_stack([linear, centre - linear @ half])
    strip = cv2.warpAffine(grey, placing, (2 * half).tolist(), None, flags, cv2.BORDER_REPLICATE).astype(np.float32)
    return np.asarray(strip - cv2.blur(strip, (10 * _SAMPLES_PER_PITCH, 1)))


def _demodulated(strip: Floats) -> Floats:
    """The complex amplitude at the tick frequency, for each tick (column) and each position across the strip (row)."""
    wave = np.exp(-2j * np.pi * np.arange(_SAMPLES_PER_PITCH) / _SAMPLES_PER_PITCH).astype(np.complex64)
    parts = strip.reshape(-1, _SAMPLES_PER_PITCH) @ wave.view(np.float32).reshape(-1, 2)
    return cv2.GaussianBlur(parts.reshape(len(strip), -1, 2), (0, 0), 2).view(np.complex64)[..., 0]


def _tick_band(amplitude: Floats) -> tuple[slice, slice]:
    """The rows of a strip that hold the ticks, and the columns over which they continue."""
    middle = amplitude.shape[1] // 2
    # A low percentile, since numerals and edges respond only in places, and ticks all along the strip.
    across = percentiles(np.abs(amplitude[:, max(middle - 15, 0) : middle + 15]).T, 40)[0]
    rows = _run_containing(across > 0.6 * across.max(), int((across * np.hanning(len(across)) ** 0.3).argmax()))
    along = np.abs(amplitude[rows].mean(axis=0))
    start = max(middle - 5, 0) + int(along[max(middle - 5, 0) : middle + 5].argmax())
    return rows, _run_containing(along > 0.25 * np.median(along[max(start - 8, 0) : start + 8]), start)


def _run_containing(marked: Floats, index: int) -> slice:
    gaps = np.r_[-1, np.flatnonzero(~marked), len(marked)]
    return slice(gaps[gaps < index].max() + 1, gaps[gaps > index].min())


def _track_row(grey: Pixels, centre: Points, step: Points, zoom: float) -> Ticks | None:
    """Track a row of ticks over ever longer strips, refining its line and pitch each time. None if it is lost."""
    longest = int(np.clip(np.hypot(*grey.shape) / norm(step), 121, _MAX_HALF_TICKS))
    for half_ticks in (12, 20, 45, 120, longest, longest, longest):
        amplitude = _demodulated(_strip(grey, centre, step, half_ticks))
        rows, columns = _tick_band(amplitude)
        if columns.stop - columns.start < min(half_ticks, _MIN_TICKS):
            return None
        near = slice(max(rows.start - 2 * _SAMPLES_PER_PITCH, 0), rows.stop + 2 * _SAMPLES_PER_PITCH)
        in_step = (amplitude[near, columns] * np.exp(-1j * np.angle(amplitude[rows, columns].mean(axis=0)))).real
        weights = in_step.clip(0, np.median(np.abs(amplitude[rows, columns]))) ** 3 + 1e-9
        at = np.arange(columns.start, columns.stop) - half_ticks
        heights = (
            (np.arange(len(amplitude))[near] / _SAMPLES_PER_PITCH - _STRIP_REACH_PITCHES)
            @ weights
            / weights.sum(axis=0)
        )
        slope, height = np.polyfit(at, heights, 1, w=weights.sum(axis=0) ** 0.5)
        if rows.stop - rows.start > _STRIP_REACH_PITCHES * _SAMPLES_PER_PITCH:
            # Graph paper has no band edges to fit a line to, so take the slope from the phase along its long lines.
            slope, height = (
                np.angle((amplitude[1:, columns] * np.conj(amplitude[:-1, columns])).sum())
                * _SAMPLES_PER_PITCH
                / (2 * np.pi),
                0,
            )
        phases = np.unwrap(np.angle(amplitude[rows, columns].mean(axis=0))) / (2 * np.pi)
        if half_ticks == longest and abs(slope) * len(at) < 1:
            break
        across = step[::-1] * [-1, 1]
        centre, step = centre + height * across, (step + slope * across) / (1 + np.polyfit(at, phases, 1)[0])
    else:
        return None
    strip = _strip(grey, centre, step, half_ticks, 2 * _STRIP_REACH_PITCHES)
    # Ink covers less area than background, so the longer tail of the values tells dark ink from light.
    own = strip[
        (_STRIP_REACH_PITCHES - 3) * _SAMPLES_PER_PITCH + rows.start : (_STRIP_REACH_PITCHES + 3) * _SAMPLES_PER_PITCH
        + rows.stop
    ]
    own = own[:, columns.start * _SAMPLES_PER_PITCH : columns.stop * _SAMPLES_PER_PITCH]
    sign = 1 if np.percentile(own, [2, 98]).sum() > 0 else -1
    turns = at + phases + (sign < 0) / 2
    places = np.interp(np.arange(np.ceil(turns[0]) + 1, turns[-1] - 1), np.maximum.accumulate(turns), at)
    if len(places) < _MIN_TICKS:
        return None

    def sampled(picture: Floats, offset: float) -> Floats:
        x = np.round((places + offset + half_ticks) * _SAMPLES_PER_PITCH).astype(int).clip(0, strip.shape[1] - 1)
        return np.asarray(sign * picture[:, x].T)

    soft = cv2.blur(strip, (3, 3))
    contrast = sampled(soft, 0) - np.minimum(sampled(soft, 0.5), sampled(soft, -0.5))
    line = centre + (
        rows.start + rows.stop - 2 * _STRIP_REACH_PITCHES * _SAMPLES_PER_PITCH
    ) / 2 / _SAMPLES_PER_PITCH * step[::-1] * [-1, 1]
    broad_contrast = sampled(cv2.blur(strip, (3 * _SAMPLES_PER_PITCH, _SAMPLES_PER_PITCH)), 0)
    return Ticks(
        (line + np.outer(places, step)) * zoom, contrast, broad_contrast, (rows.stop - rows.start) / _SAMPLES_PER_PITCH
    )
