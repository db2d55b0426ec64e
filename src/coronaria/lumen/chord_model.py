"""A blurred circular chord on a sloping background, and its fit to rows of samples."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import median

SAMPLES = 24
"""Across each section."""
FLANK_PX = 3.7
"""Of background on either side."""
NEAR_BLURS = 2.2
"""In the end, only what lies within so many blurs of the lumen is its background."""
CORRELATION = 2.0
"""How many neighbouring samples share their noise."""

LEVEL, SLOPE, CENTRE, SQUARED_RADIUS, LOG_ATTENUATION, BLUR = range(6)
"""The columns of a fit. The radius is squared so that the fit stays linear as a lumen closes."""
_TABLE_ROWS, _TABLE_COLUMNS, _TABLE_REACH = 48, 193, 2.4


class Solution(NamedTuple):
    fitted: FloatArray
    noise: FloatArray
    """The root mean square of what is left unexplained in each row."""
    system: FloatArray
    sample_variance: FloatArray

    def variance(self, column: int) -> FloatArray:
        """Of one free parameter, in each row."""
        unit = np.zeros(self.system.shape[:2], np.float32)
        unit[:, column] = 1
        return _eliminate(self.system, unit)[:, column] * self.sample_variance


def first_guess(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    radius: FloatArray,
    log_attenuation: FloatArray,
    blur: FloatArray,
) -> FloatArray:
    flank = (usable + 1e-3) * (np.abs(offsets) > offsets[:, -1:] - FLANK_PX / 2)
    level = (values * flank).sum(axis=1) / flank.sum(axis=1)
    depth = values[:, SAMPLES // 4 : -SAMPLES // 4].max(axis=1) - level
    # The thread of an eccentric lesion lies off the centreline.
    tilt = (values[:, -3:].mean(axis=1) - values[:, :3].mean(axis=1)) / (2 * offsets[:, -2])
    above = np.maximum(values - level[:, None] - tilt[:, None] * offsets, 0) ** 2
    above *= np.abs(offsets) <= radius[:, None] + 0.5
    centre = (above * offsets).sum(axis=1) / (above.sum(axis=1) + 1e-12)
    radius = np.minimum(radius, np.maximum(depth / np.exp(log_attenuation), 1))
    return np.column_stack([level, np.zeros(len(values)), centre, radius**2, log_attenuation, blur]).astype(
        np.float32
    )


def solve(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    start: FloatArray,
    spread: FloatArray,
    *,
    rounds: int,
) -> Solution:
    """Gauss-Newton on every row at once.

    `spread` is how far each parameter is expected to move from `start`; those it omits are held.
    """
    free, fitted = len(spread), start.copy()
    prior = np.tile(1 / spread**2, (len(values), 1)).astype(np.float32)
    prior[:, SLOPE] /= np.exp(2 * start[:, LOG_ATTENUATION])
    diagonal, weight, limit = np.arange(free), usable + np.float32(1e-3), offsets[:, -1]
    jacobian = np.empty((len(values), free, SAMPLES), np.float32)
    jacobian[:, LEVEL], jacobian[:, SLOPE] = 1, offsets
    for turn in range(rounds):
        residual = values - _model(fitted, offsets, jacobian)
        noise = np.sqrt((weight * residual**2).sum(axis=1) / weight.sum(axis=1))
        variance = CORRELATION * (noise**2 + median(noise) ** 2) / 2 + 1e-10
        if turn:
            # Whatever else lies in the flanks, such as a twig, pulls less.
            weight = (usable + 1e-3) / (1 + residual**2 / (3 * variance[:, None]))
        weighted = jacobian * weight[:, None]
        if turn >= 2 and free <= BLUR:
            # The nearer the background is read, the less its own structure matters.
            reach = (
                1.1 * np.sqrt(np.maximum(fitted[:, SQUARED_RADIUS], 0)) + NEAR_BLURS * fitted[:, BLUR] + 1.5
            )
            weighted *= np.clip(reach[:, None] - np.abs(offsets - fitted[:, CENTRE, None]), 0.02, 1)[:, None]
        system = weighted @ jacobian.transpose(0, 2, 1)
        pull = prior * variance[:, None]
        system[:, diagonal, diagonal] = system[:, diagonal, diagonal] * 1.001 + pull + 1e-12
        gradient = (weighted @ residual[..., None])[..., 0] - pull * (fitted - start)[:, :free]
        step = _eliminate(system, gradient)
        room = 1.0 + 0.6 * np.abs(fitted[:, SQUARED_RADIUS])
        excess = np.maximum(np.abs(step[:, SQUARED_RADIUS]) / room, np.abs(step[:, CENTRE]) / 1.2)
        excess = np.maximum(excess, np.abs(step[:, LOG_ATTENUATION:]).max(axis=1) / 0.6)
        fitted[:, :free] += step / np.maximum(excess, 1)[:, None]
        fitted[:, SQUARED_RADIUS] = np.clip(fitted[:, SQUARED_RADIUS], -0.3, limit**2)
        fitted[:, CENTRE] = np.clip(fitted[:, CENTRE], -limit / 2, limit / 2)
        fitted[:, BLUR] = np.clip(fitted[:, BLUR], 0.35, 5)
    return Solution(fitted, noise, system, variance)


def _eliminate(systems: FloatArray, sides: FloatArray) -> FloatArray:
    """Solve many small positive definite systems together; `np.linalg.solve` takes them one by one."""
    size = sides.shape[1]
    table = np.empty((size, size + 1, len(sides)))
    table[:, :size], table[:, size] = systems.transpose(1, 2, 0), sides.T
    for index, row in enumerate(table):
        row[index + 1 :] /= row[index]
        table[index + 1 :, index + 1 :] -= table[index + 1 :, index, None] * row[index + 1 :]
    for index in reversed(range(1, size)):
        table[:index, size] -= table[:index, index] * table[index, size]
    return table[:, size].T.astype(np.float32)


def _model(fitted: FloatArray, offsets: FloatArray, jacobian: FloatArray) -> FloatArray:
    """Return the modelled sections, and fill in their derivatives."""
    level, slope, centre, squared, log_attenuation, blur = fitted.T[..., None]
    radius = np.sqrt(np.maximum(squared, 0))
    extent = radius + 2 * blur
    column = ((offsets - centre) / (extent * _TABLE_REACH) + 1) * ((_TABLE_COLUMNS - 1) / 2)
    row = np.repeat(radius / extent * _TABLE_ROWS, SAMPLES, axis=1)
    table = cv2.remap(_shapes(), column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    gain = np.exp(log_attenuation) * np.float32(np.pi) / extent
    lumen = gain * squared * table[..., 0]
    jacobian[:, CENTRE] = gain * squared / extent * table[..., 1]
    jacobian[:, SQUARED_RADIUS] = gain * table[..., 2]
    jacobian[:, LOG_ATTENUATION] = lumen
    if jacobian.shape[1] > BLUR:
        jacobian[:, BLUR] = gain * squared / extent * table[..., 3]
    return np.asarray(level + slope * offsets + lumen)


@cache
def _shapes() -> FloatArray:
    """Blurred chords of unit area whose radius plus twice their blur is 1, from a thread to a sharp disc.

    The channels are the shape and what the derivatives by centre, squared radius and blur need.
    """
    radius = (np.arange(_TABLE_ROWS) / _TABLE_ROWS)[:, None, None].astype(np.float32)
    blur = (1 - radius) / 2
    angle = (np.pi * np.arange(1, 49) / 49).astype(np.float32)
    place, share = radius * np.cos(angle), np.sin(angle) ** 2 / (np.sin(angle) ** 2).sum()
    away = (
        np.linspace(-_TABLE_REACH, _TABLE_REACH, _TABLE_COLUMNS, dtype=np.float32)[:, None] - place
    ) / blur
    bell = np.exp(-np.minimum(away * away / 2, 40)) / (blur * np.float32(np.sqrt(2 * np.pi)))
    by_centre = bell * away / blur
    channels = (bell, by_centre, bell + by_centre * place / 2, bell * (away * away - 1) / blur)
    return np.stack([channel @ share for channel in channels], axis=-1).astype(np.float32)
