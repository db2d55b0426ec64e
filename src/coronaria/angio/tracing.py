"""A vessel or a catheter between a reader's two clicks, followed by its grey values alone."""

import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit, fit_courses
from coronaria.angio.ridges import carry_on, follow_ridge, rough_widths
from coronaria.errors import InputError
from coronaria.lumen.path import quantile, resample, smooth
from coronaria.results.angio import Course
from coronaria.results.base import Point

MIN_LENGTH_PX = 4
EXTENSION_PX = 32
"""Beyond each click, so that the reference has healthy vessel to rest on."""
MIN_CONTRAST = 3.5
"""The depth of a traced lumen, over the noise of its fit."""


def trace_between(canvas: Canvas, start_px: Point, end_px: Point, *, extend: bool) -> Fit:
    """Follow the dark band from one point of the input to the other, and fit its edges."""
    ends = canvas.from_input([start_px, end_px])
    length = float(np.hypot(*(ends[1] - ends[0])))
    inside = (ends > -1).all() and (ends < canvas.grey.shape[::-1]).all()
    if not (inside and length >= MIN_LENGTH_PX):
        raise InputError(
            "the two points are too close or outside the picture; click further apart, along the vessel"
        )
    points = follow_ridge(canvas, resample(ends), max(8, 0.45 * length), pinned=(0, -1))
    points = resample(follow_ridge(canvas, resample(points), 6, pinned=(0, -1)))
    if extend:
        for _ in range(2):
            points = np.vstack([points, carry_on(canvas, points, EXTENSION_PX)])[::-1]
        points = resample(follow_ridge(canvas, resample(smooth(resample(points), 4)), 3, pinned=()))
    radius = np.full(len(points), np.clip(quantile(rough_widths(canvas, points), 0.7) * 0.55, 1.5, 14))
    blank = (0.0,) * len(points)
    course = Course(
        centreline_px=tuple(map(tuple, canvas.to_input(points).tolist())),
        radius_px=tuple((radius * canvas.unit_px).tolist()),
        stenosis=blank,
        main=blank,
    )
    (fit,) = fit_courses(canvas, [course], np.zeros(canvas.grey.shape, bool))
    contrast = fit.chords.attenuation * fit.chords.diameter / np.maximum(fit.chords.noise, 1e-4)
    if quantile(contrast, 0.6) < MIN_CONTRAST:
        raise InputError(
            "nothing dark runs between the two points; click on the vessel, or choose a filled frame"
        )
    return fit
