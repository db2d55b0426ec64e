"""A vessel or a catheter between a reader's two clicks, followed by its grey values alone."""

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit, fit_courses
from coronaria.arrays import FloatArray
from coronaria.errors import InputError
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import nearest, normals, resample, smooth, straighten
from coronaria.results.angio import Course
from coronaria.results.base import Point

RADII_PX = (2, 3, 4.5, 7, 10)
MIN_LENGTH_PX = 4
EXTENSION_PX = 32
"""Beyond each click, so that the reference has healthy vessel to rest on."""
BEND_COST = 0.12
"""Of a step sideways, against a ridge whose usual height is 1."""
MIN_CONTRAST = 1.5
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
    points = _follow(canvas, resample(ends), max(8, 0.45 * length), pinned=(0, -1))
    points = _follow(canvas, points, 6, pinned=(0, -1))
    if extend:
        for _ in range(2):
            step = points[-1] - points[-min(12, len(points))]
            onward = resample(np.array([points[-1], points[-1] + step / np.hypot(*step) * EXTENSION_PX]))
            points = np.vstack([points, _follow(canvas, onward, 18, pinned=(0,), slack=0.5)[1:]])[::-1]
        points = _follow(canvas, resample(smooth(points, 4)), 3, pinned=())
    offsets = np.arange(-16, 16.1, 0.5)
    left, right = half_maximum(smooth(straighten(canvas.attenuation, points, offsets), 3), offsets, 3)
    radius = np.full(len(points), np.clip(np.quantile(right - left, 0.7) * 0.55, 1.5, 14))
    blank = (0.0,) * len(points)
    course = Course(
        centreline_px=tuple(map(tuple, canvas.to_input(points).tolist())),
        radius_px=tuple((radius * canvas.unit_px).tolist()),
        stenosis=blank,
        main=blank,
    )
    (fit,) = fit_courses(canvas, [course], np.zeros(canvas.grey.shape, bool))
    clicked = sorted(nearest(points, end)[0] for end in ends)
    contrast = fit.chords.attenuation * fit.chords.diameter / np.maximum(fit.chords.noise, 1e-4)
    if np.quantile(contrast[max(clicked[0] - 10, 0) : clicked[1] + 11], 0.8) < MIN_CONTRAST:
        raise InputError(
            "nothing dark runs between the two points; click on the vessel, or choose a filled frame"
        )
    return fit


def _follow(
    canvas: Canvas, points: FloatArray, reach: float, *, pinned: tuple[int, ...], slack: float = 4
) -> FloatArray:
    """Move each point along its normal onto the best ridge; the `pinned` ones by at most `slack`."""
    offsets = np.arange(-int(reach) - 20, int(reach) + 21.0)
    strip = smooth(straighten(canvas.attenuation, points, offsets), 1.5).astype(np.float32)

    def blurred(sigma: float) -> FloatArray:
        return np.asarray(cv2.GaussianBlur(strip, (0, 1), sigma), np.float32)

    # The darker side counts, so that the edge of a rib or of the diaphragm is no ridge.
    heights = []
    for radius in RADII_PX:
        level, away = blurred(radius / 2), round(1.5 * radius) + 1
        heights.append(level - np.maximum(np.roll(level, away, axis=1), np.roll(level, -away, axis=1)))
    ridge, offsets = np.max(heights, axis=0)[:, 20:-20], offsets[20:-20]
    cost = -ridge / max(float(np.quantile(ridge.max(axis=1), 0.7)), 1e-9)
    for row in pinned:
        cost[row, np.abs(offsets) > slack] = np.inf
    moves = np.arange(-2, 3)
    sources = np.clip(np.arange(len(offsets)) + moves[:, None], 0, len(offsets) - 1)
    chosen = np.zeros(cost.shape, int)
    for row in range(1, len(cost)):
        options = cost[row - 1, sources] + BEND_COST * moves[:, None] ** 2
        chosen[row] = sources[options.argmin(axis=0), np.arange(len(offsets))]
        cost[row] += options.min(axis=0)
    path = [int(cost[-1].argmin())]
    for row in range(len(cost) - 1, 0, -1):
        path.append(chosen[row, path[-1]])
    moved = points + normals(points) * smooth(offsets[path[::-1]], 3)[:, None]
    return resample(smooth(moved, 2))
