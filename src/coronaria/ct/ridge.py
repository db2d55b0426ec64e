"""Following an artery in the grey values, beyond the point at which the model lost it."""

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import sample

TURNS_RAD = np.radians(np.linspace(-50, 50, 11))
FADED = 0.4
"""The ridge has ended when it falls under this share of its height along the traced artery."""
PATIENCE = 2
"""Steps without a ridge, as at a branch, after which it is given up."""
SHORTEST = 3
"""Fewer steps are only the rounded end of the mask."""
_ALONG = np.linspace(0.5, 2, 4)


def onward(grey: FloatArray, points: FloatArray, radius_px: FloatArray) -> FloatArray:
    """Return the points by which a thin bright ridge goes on from the last of `points`."""
    recent = slice(-max(8, len(points) // 4), None)
    radius = max(1.2, float(np.quantile(radius_px[recent], 0.6)))
    step, flank = max(2.0, 1.2 * radius), 1.5 * radius + 1.5
    ways = np.gradient(points, axis=0)[::4]
    traced = _height(grey, points[::4, None], ways / (np.hypot(*ways.T)[:, None] + 1e-9), flank)
    height = max(np.median(traced[-len(traced) // 4 :]), 0.7 * np.quantile(traced, 0.75))
    here, way = points[-1], points[-1] - points[max(0, len(points) - 2 - round(2 * radius))]
    heading, good = float(np.arctan2(way[1], way[0])), 0
    found: list[FloatArray] = []
    while height > 0 and len(found) - good <= PATIENCE and len(found) * step < max(grey.shape):
        ways = np.column_stack([np.cos(heading + TURNS_RAD), np.sin(heading + TURNS_RAD)])
        heights = _height(grey, here + ways[:, None] * step * _ALONG[:, None], ways, flank)
        best = int((heights - 0.15 * height * TURNS_RAD**2).argmax())
        here, heading = here + step * ways[best], heading + TURNS_RAD[best]
        revisited = np.hypot(*(np.vstack([points, *found[:-2]]) - here).T).min() < step / 2
        if revisited or (here < 0).any() or (here > np.array(grey.shape[::-1]) - 1).any():
            break
        found.append(here)
        if heights[best] > FADED * height:
            good = len(found)
    return np.reshape(found[: good if good >= SHORTEST else 0], (-1, 2))


def _height(grey: FloatArray, places: FloatArray, ways: FloatArray, flank_px: float) -> FloatArray:
    """For each run of places, how far it stands above the brighter of its two flanks."""
    aside = ways[:, None, None, ::-1] * [-1, 1] * np.array([0, -flank_px, flank_px])[:, None]
    values = sample(grey, places[:, :, None] + aside).mean(axis=1)
    return np.asarray(values[:, 0] - values[:, 1:].max(axis=1))
