"""Polygons to masks, without losing the half pixel.

COCO counts from the top left pixel's outer corner, and a pixel belongs to a polygon when its centre does.
OpenCV draws through the centres of the rim pixels instead, which adds or takes a whole pixel of width:
a third of a thin vessel.
"""

from collections.abc import Iterable

import numpy as np

from coronaria.arrays import BoolArray, FloatArray


def fill(polygons: Iterable[FloatArray], shape: tuple[int, ...]) -> BoolArray:
    """Return the pixels whose centres lie in any of the polygons."""
    mask = np.zeros(shape[:2], bool)
    for polygon in polygons:
        start, end = polygon, np.roll(polygon, -1, axis=0)
        rows = np.ceil(np.stack([start[:, 1], end[:, 1]]) - 0.5).clip(0, shape[0]).astype(int)
        first, counts = rows.min(axis=0), np.ptp(rows, axis=0)
        if not counts.any():
            continue
        edge = np.repeat(np.arange(len(polygon)), counts)
        row = np.arange(len(edge)) + (first + counts - counts.cumsum())[edge]
        run, rise = (end - start)[edge].T
        crossing = start[edge, 0] + (row + 0.5 - start[edge, 1]) * run / rise
        column = np.ceil(crossing - 0.5).clip(0, shape[1]).astype(int)
        top, left, bottom, right = row.min(), column.min(), row.max() + 1, column.max()
        toggles = np.zeros((bottom - top, right - left + 1), bool)
        np.logical_xor.at(toggles, (row - top, column - left), True)
        mask[top:bottom, left:right] |= np.logical_xor.accumulate(toggles, axis=1)[:, :-1]
    return mask
