"""Dark bands, found by grey values alone: where one runs, how wide it is and whether it goes on."""

from itertools import pairwise

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.arrays import FloatArray
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import median, normals, quantile, resample, sample, smooth, straighten

MAX_SHADE_BEYOND = 0.6
"""Of a vessel's own depth. A vessel that runs into a shadow or a cloud of contrast has not ended."""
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
    heights, columns = [], np.arange(20, len(offsets) - 20)
    for radius in RADII_PX:
        level, away = blurred(radius / 2), round(1.5 * radius) + 1
        heights.append(level[:, columns] - np.maximum(level[:, columns - away], level[:, columns + away]))
    ridge, offsets = np.max(heights, axis=0), offsets[columns]
    cost = -ridge / max(quantile(ridge.max(axis=1), 0.9), 1e-9)
    for row in pinned:
        cost[row, np.abs(offsets) > slack] = np.inf
    moves = np.arange(-2, 3)
    sources = np.clip(np.arange(len(offsets)) + moves[:, None], 0, len(offsets) - 1)
    bends = BEND_COST * moves[:, None] ** 2
    for earlier, row in pairwise(cost):
        row += (earlier.take(sources) + bends).min(axis=0)
    path = [int(cost[-1].argmin())]
    for earlier in cost[-2::-1]:
        options = sources[:, path[-1]]
        path.append(options[(earlier[options] + bends[:, 0]).argmin()])
    moved = points + normals(points) * smooth(offsets[path[::-1]], 3)[:, None]
    return smooth(moved, 2)


def carry_on(canvas: Canvas, points: FloatArray, length_px: float) -> FloatArray:
    """Return the points of the ridge that continues a curve beyond its last."""
    way = points[-1] - points[-min(12, len(points))]
    straight = resample(np.array([points[-1], points[-1] + way / max(np.hypot(*way), 1e-9) * length_px]))
    return resample(follow_ridge(canvas, straight, 0.55 * length_px, pinned=(0,), slack=0.5))[1:]


def ridge_depths(canvas: Canvas, points: FloatArray, radius: FloatArray | float) -> FloatArray:
    """Return how far each point stands above the background just outside that radius."""
    strip = smooth(straighten(canvas.attenuation, points, np.outer(radius + 3, (-1, 0, 1))), 1)
    return np.asarray(strip[:, 1] - strip[:, ::2].mean(axis=1))


def rough_widths(canvas: Canvas, points: FloatArray) -> FloatArray:
    """Return the width at half maximum at each point, which needs no first guess."""
    offsets = np.arange(-WIDEST_RADIUS_PX, WIDEST_RADIUS_PX + 0.1, 0.5)
    left, right = half_maximum(smooth(straighten(canvas.attenuation, points, offsets), 3), offsets, 3)
    return right - left


def look_beyond(canvas: Canvas, points: FloatArray, width: float) -> tuple[float, float]:
    """Return a vessel's depth at its last point, and the share of that which carries on in any direction.

    The share is 1 where nothing can be seen, as at the edge of the field.
    """
    tip, back = points[-1], points[-min(int(2 * width) + 2, len(points))]
    heading = np.angle(complex(*(tip - back)))
    (depth,), (ground,) = _bands(canvas, back, np.array([heading]), (0, 1.3 * width), width)
    fan = heading + np.linspace(-1.1, 1.1, 13)
    beyond, grounds = _bands(canvas, tip, fan, (1.3 * width, 3.2 * width), width)
    shaded = np.abs(median(grounds) - ground) >= MAX_SHADE_BEYOND * depth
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
