"""Dark bands, found by grey values alone: where one runs, and roughly how wide it is."""

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.arrays import FloatArray
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import normals, smooth, straighten

WIDEST_RADIUS_PX = 16
RADII_PX = (2, 3, 4.5, 7, 10)
BEND_COST = 0.12
"""Of a step sideways, against a ridge whose usual height is 1."""


def follow_ridge(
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
    cost = -ridge / max(float(np.quantile(ridge.max(axis=1), 0.9)), 1e-9)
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
    return smooth(moved, 2)


def rough_widths(canvas: Canvas, points: FloatArray) -> FloatArray:
    """Return the width at half maximum at each point, which needs no first guess."""
    offsets = np.arange(-WIDEST_RADIUS_PX, WIDEST_RADIUS_PX + 0.1, 0.5)
    left, right = half_maximum(smooth(straighten(canvas.attenuation, points, offsets), 3), offsets, 3)
    return right - left
