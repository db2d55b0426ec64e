"""Vessels that end abruptly, and so may be occluded."""

import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit
from coronaria.angio.ridges import look_beyond
from coronaria.lumen.path import median, point_labels, quantile

SMALLEST_STUMP = 1.25
"""Of the smallest graded diameter. Thinner vessels fade from sight in health."""
MAX_CARRIED_ON = 0.3
MIN_DEPTH_OVER_NOISE = 6
MIN_CONTRAST_AT_END = 0.6
"""Of what a full vessel of that width would show. The front of an injection fades instead."""


def is_stump(canvas: Canvas, fit: Fit, smallest_graded: float) -> bool:
    """`smallest_graded` is a diameter on the canvas."""
    if fit.course.stray or not fit.course.free_end:
        return False
    width = quantile(fit.chords.diameter[-max(8, int(3 * smallest_graded)) :], 0.6)
    course, last = fit.course, slice(-int(3 * width) - 1, None)
    if width < SMALLEST_STUMP * smallest_graded or len(fit.points) < 2.5 * width + 8:
        return False
    # Side branches also seem to end where they turn away from the viewer, so more is asked of them.
    hidden = (point_labels(course.unmeasured, len(fit.points)) != "") | fit.chords.unclear
    minor = len(fit.points) < 5 * width or (
        np.mean(course.main[last]) < 0.5 and width < 1.6 * smallest_graded
    )
    if hidden[last].mean() > 0.5 or (course.parent is not None and minor):
        return False
    depth, carried_on = look_beyond(canvas, fit.points, width)
    full = quantile(fit.chords.attenuation, 0.75) * width * 0.8
    clear = depth > MIN_DEPTH_OVER_NOISE * median(fit.chords.noise[last])
    return clear and depth > MIN_CONTRAST_AT_END * full and carried_on < MAX_CARRIED_ON
