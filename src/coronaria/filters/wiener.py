"""ASCARIS's modified Wiener filter: in the frequency domain, along three directions."""

from functools import lru_cache

import cv2
import numpy as np

from coronaria.arrays import FloatArray, IntArray

DIRECTIONS = {"right": ((0, 1),), "left": ((1, 0),), "diagonal": ((1, 1), (1, -1))}
"""Steps in (row, column): along the rows, a quarter turn from them, and between.

The paper only names them. Taking both diagonals makes a mirrored picture give the mirrored result.
"""

_BANDS = 32
"""Power is averaged over this many bands from 0 to the Nyquist frequency."""

_MARGIN_PX = 16
"""Mirrored all round, so that the transform does not wrap one edge onto the other."""

# Immerkaer, Computer Vision and Image Understanding 64:300 (1996): blind to ramps and straight edges.
_NOISE_KERNEL = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / 6


def estimate_noise(grey: FloatArray) -> float:
    """Return the standard deviation of white noise in a picture, in its own grey values."""
    residual = cv2.filter2D(grey.astype(np.float32), -1, _NOISE_KERNEL)
    sizes = np.abs(residual[::2, ::2])
    # Shutters and clipped areas are exactly flat and say nothing about the noise.
    sizes = sizes[sizes > 1e-6 * np.abs(grey).max()]
    if not sizes.size:
        return 0.0
    # A mean is finer than a median on 8-bit steps; the cut keeps text and wires out of it.
    return float(sizes[sizes <= 6 * np.median(sizes)].mean() * np.sqrt(np.pi / 2))


def wiener(grey: FloatArray, *, noise: float | None = None) -> FloatArray:
    """Return the mean of the picture's one-dimensional Wiener estimates along each of `DIRECTIONS`.

    Each has the gain S / (S + N), where N is the power of the noise and S is what the picture's lines
    in that direction have beyond it. `noise` is a standard deviation, estimated when not given.
    """
    grey = grey.astype(np.float32)
    noise = estimate_noise(grey) if noise is None else noise
    if noise == 0:
        return grey
    rows, columns = grey.shape
    shape = (_padded(rows), _padded(columns))
    top, left = (shape[0] - rows) // 2, (shape[1] - columns) // 2
    mean = np.float32(grey.mean())
    margins = (top, shape[0] - rows - top, left, shape[1] - columns - left)
    spectrum = np.fft.rfft2(cv2.copyMakeBorder(grey - mean, *margins, cv2.BORDER_REFLECT), norm="ortho")
    power = (spectrum.real**2 + spectrum.imag**2).ravel()
    gain = np.zeros(power.size, np.float32)
    for steps in DIRECTIONS.values():
        for step in steps:
            bands, counts = _bands(shape, step)
            line_power = np.maximum(np.bincount(bands, power, _BANDS + 1) / counts, noise**2)
            gain += ((1 - noise**2 / line_power) / (len(DIRECTIONS) * len(steps))).astype(np.float32)[bands]
    filtered = np.fft.irfft2(spectrum * gain.reshape(spectrum.shape), shape, norm="ortho")
    return np.asarray(filtered[top : top + rows, left : left + columns] + mean, np.float32)


def _padded(length: int) -> int:
    return cv2.getOptimalDFTSize(length + 2 * _MARGIN_PX)


@lru_cache(maxsize=8)
def _bands(shape: tuple[int, int], step: tuple[int, int]) -> tuple[IntArray, IntArray]:
    """Return the band of each coefficient, by its frequency along `step`, and the size of each band."""
    cycles = step[0] * np.fft.fftfreq(shape[0])[:, None] + step[1] * np.fft.rfftfreq(shape[1])
    bands = np.rint(np.abs(cycles - np.rint(cycles)) * 2 * _BANDS).astype(np.intp).ravel()
    return bands, np.maximum(np.bincount(bands, minlength=_BANDS + 1), 1)
