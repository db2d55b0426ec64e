"""Vessels that end abruptly, and so may be occluded."""

import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit
from coronaria.arrays import FloatArray
from coronaria.lumen.path import sample

SMALLEST_STUMP = 1.25
"""Of the smallest graded diameter. Thinner vessels fade from sight in health."""
MAX_CONTRAST_BEYOND = 0.3
MIN_CONTRAST_AT_END = 0.6
"""Of what a full vessel of that width would show. The front of an injection fades instead."""
MAX_SHADE_BEYOND = 0.6
"""Of the stump's own depth. A vessel that runs into a shadow or a cloud of contrast has not ended."""


def is_stump(canvas: Canvas, fit: Fit, smallest_graded: float) -> bool:
    """`smallest_graded` is a diameter on the canvas."""
    diameter, count = fit.chords.diameter, len(fit.points)
    width = float(np.quantile(diameter[-max(8, int(3 * smallest_graded)) :], 0.6))
    if not fit.course.free_end or width < SMALLEST_STUMP * smallest_graded or count < 2.5 * width + 8:
        return False
    tip, back = fit.points[-1], fit.axis[-int(2 * width) - 2]
    if sample(canvas.margin_px, tip[None])[0] < 2.5 * width:
        return False
    heading = np.angle(complex(*(tip - back)))
    (depth,), (ground,) = _bands(canvas, back, np.array([heading]), (0, 1.3 * width), width)
    fan = heading + np.linspace(-1.1, 1.1, 13)
    beyond, grounds = _bands(canvas, tip, fan, (1.3 * width, 3.2 * width), width)
    full = float(np.quantile(fit.chords.attenuation, 0.75)) * width * 0.8
    return bool(
        depth > MIN_CONTRAST_AT_END * full
        and beyond.max() < MAX_CONTRAST_BEYOND * depth
        and np.abs(np.median(grounds) - ground) < MAX_SHADE_BEYOND * depth
    )


def _bands(
    canvas: Canvas, origin: FloatArray, headings: FloatArray, reach: tuple[float, float], width: float
) -> tuple[FloatArray, FloatArray]:
    """Return how far a band along each heading stands above its flanks, and the level of those."""
    local = np.linspace(*reach, 10)[:, None] + 1j * width * np.array([-0.15, 0, 0.15, -1.1, -0.9, 0.9, 1.1])
    places = complex(*origin) + np.exp(1j * headings)[:, None, None] * local
    values = sample(canvas.attenuation, np.stack([places.real, places.imag], axis=-1)).mean(axis=1)
    ground = values[:, 3:].mean(axis=1)
    return values[:, :3].mean(axis=1) - ground, ground
