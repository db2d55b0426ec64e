"""Otsu's threshold, adapted to each part of a picture."""

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray

TILES = 4
"""Along each side."""

LOCAL_RANGE = (0.9, 1.2)
"""A tile's threshold as a share of the picture's. Otsu's rule splits even a tile that holds only noise."""


def otsu_threshold(grey: FloatArray) -> float:
    """Return the value that leaves the least variance within the classes below and above it."""
    low, high = float(grey.min()), float(grey.max())
    if low == high:
        return high
    levels = np.asarray(cv2.convertScaleAbs(grey - low, alpha=255 / (high - low)))
    level, _ = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    return low + (level + 0.5) * (high - low) / 255


def adaptive_otsu(enhanced: FloatArray) -> BoolArray:
    """Return where a picture that is 0 on its background is above a smooth surface of Otsu thresholds."""
    rows, columns = enhanced.shape
    tiles = [
        [otsu_threshold(tile) for tile in np.array_split(band, min(TILES, columns), axis=1)]
        for band in np.array_split(enhanced, min(TILES, rows))
    ]
    local = np.clip(tiles, *np.multiply(LOCAL_RANGE, otsu_threshold(enhanced))).astype(np.float32)
    return np.asarray(enhanced > cv2.resize(local, (columns, rows)))
