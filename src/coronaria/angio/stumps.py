"""Vessels that end abruptly, and so may be occluded."""

import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit
from coronaria.arrays import FloatArray
from coronaria.lumen.path import sample

SMALLEST_STUMP = 1.25
"""Of the smallest graded diameter. Thinner vessels fade from sight in health."""
MAX_CARRIED_ON = 0.3
MIN_CONTRAST_AT_END = 0.6
"""Of what a full vessel of that width would show. The front of an injection fades instead."""
MAX_SHADE_BEYOND = 0.6
"""Of the stump's own depth. A vessel that runs into a shadow or a cloud of contrast has not ended."""


def is_stump(canvas: Canvas, fit: Fit, smallest_graded: float) -> bool:
    """`smallest_graded` is a diameter on the canvas."""
    width = float(np.quantile(fit.chords.diameter[-max(8, int(3 * smallest_graded)) :], 0.6))
    if (
        not fit.course.free_end
        or width < SMALLEST_STUMP * smallest_graded
        or len(fit.points) < 2.5 * width + 8
    ):
        return False
    depth, carried_on = look_beyond(canvas, fit.points, width)
    full = float(np.quantile(fit.chords.attenuation, 0.75)) * width * 0.8
    return depth > MIN_CONTRAST_AT_END * full and carried_on < MAX_CARRIED_ON


def look_beyond(canvas: Canvas, points: FloatArray, width: float) -> tuple[float, float]:
    """Return a vessel's depth at its last point, and the share of that which carries on in any direction.

    The share is 1 where nothing can be seen, as at the edge of the field.
    """
    tip, back = points[-1], points[-min(int(2 * width) + 2, len(points))]
    heading = np.angle(complex(*(tip - back)))
    (depth,), (ground,) = _bands(canvas, back, np.array([heading]), (0, 1.3 * width), width)
    fan = heading + np.linspace(-1.1, 1.1, 13)
    beyond, grounds = _bands(canvas, tip, fan, (1.3 * width, 3.2 * width), width)
    shaded = np.abs(np.median(grounds) - ground) >= MAX_SHADE_BEYOND * depth
    hidden = shaded or sample(canvas.margin_px, tip[None])[0] < 2.5 * width
    return float(depth), 1.0 if hidden else float(beyond.max() / depth)


def _bands(
    canvas: Canvas, origin: FloatArray, headings: FloatArray, reach: tuple[float, float], width: float
) -> tuple[FloatArray, FloatArray]:
    """Return how far a band along each heading stands above its flanks, and the level of those."""
    local = np.linspace(*reach, 10)[:, None] + 1j * width * np.array([-0.15, 0, 0.15, -1.1, -0.9, 0.9, 1.1])
    places = complex(*origin) + np.exp(1j * headings)[:, None, None] * local
    values = sample(canvas.attenuation, np.stack([places.real, places.imag], axis=-1)).mean(axis=1)
    ground = values[:, 3:].mean(axis=1)
    return values[:, :3].mean(axis=1) - ground, ground
