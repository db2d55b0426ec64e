"""Vessels that end abruptly, and so may be occluded."""

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit
from coronaria.angio.ridges import look_beyond
from coronaria.lumen.path import quantile

SMALLEST_STUMP = 1.25
"""Of the smallest graded diameter. Thinner vessels fade from sight in health."""
MAX_CARRIED_ON = 0.3
MIN_CONTRAST_AT_END = 0.6
"""Of what a full vessel of that width would show. The front of an injection fades instead."""


def is_stump(canvas: Canvas, fit: Fit, smallest_graded: float) -> bool:
    """`smallest_graded` is a diameter on the canvas."""
    if fit.course.stray or not fit.course.free_end:
        return False
    width = quantile(fit.chords.diameter[-max(8, int(3 * smallest_graded)) :], 0.6)
    if width < SMALLEST_STUMP * smallest_graded or len(fit.points) < 2.5 * width + 8:
        return False
    depth, carried_on = look_beyond(canvas, fit.points, width)
    full = quantile(fit.chords.attenuation, 0.75) * width * 0.8
    return depth > MIN_CONTRAST_AT_END * full and carried_on < MAX_CARRIED_ON
