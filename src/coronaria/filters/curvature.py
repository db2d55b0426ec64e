"""The maximum principal curvature of a picture seen as a surface, in which an artery is a valley."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray

SCALES_PX = (2.0, 3.0, 4.5)
"""Gaussian widths that answer to arteries of about 3 to 16 px across."""

RELIEF = 10.0
"""The height of white above black, in units of the scale. A steep surface curves less at a one-sided
edge, such as the diaphragm's, than on the level floor of a valley."""


@dataclass(frozen=True, slots=True)
class Curvature:
    strength: FloatArray
    """The largest over the scales; 0 where the surface is no valley."""
    angle_rad: FloatArray
    """Along the valley at that scale, from 0 to pi, clockwise on screen from three o'clock."""


def principal_curvature(grey: FloatArray, *, scales_px: Sequence[float] = SCALES_PX) -> Curvature:
    """Return the curvature of a picture whose grey values run from 0 to 1."""
    surface = grey.astype(np.float32) * np.float32(RELIEF)
    strength, cosine, sine = (np.zeros(grey.shape, np.float32) for _ in range(3))
    blurred_by = 0.0
    for scale in sorted(set(scales_px)):
        surface = np.asarray(cv2.GaussianBlur(surface, (0, 0), np.sqrt(scale**2 - blurred_by**2)), np.float32)
        blurred_by = scale
        x, y, xx, xy, yy = (
            _derivative(surface, *order, scale) for order in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
        )
        # The shape operator's eigenvalues are H +- sqrt(H^2 - K), by the mean and Gaussian curvatures.
        along_x, along_y = 1 + x * x, 1 + y * y
        area = along_x + along_y - 1
        mean = (along_x * yy + along_y * xx - 2 * x * y * xy) / (2 * area * np.sqrt(area))
        gaussian = (xx * yy - xy * xy) / (area * area)
        largest = mean + np.sqrt(np.abs(mean * mean - gaussian))
        stronger = (largest > strength).view(np.uint8)
        for best, here in ((strength, largest), (cosine, yy - xx), (sine, -2 * xy)):
            cv2.copyTo(here, stronger, best)
    return Curvature(strength, np.arctan2(-sine, -cosine) / 2 + np.float32(np.pi / 2))


def _derivative(surface: Array, by_x: int, by_y: int, scale: float) -> Array:
    """Central differences, normalised so that scales can be compared."""
    taps = {0: [1.0], 1: [-scale / 2, 0, scale / 2], 2: [scale**2, -2 * scale**2, scale**2]}
    return cv2.filter2D(surface, -1, np.outer(taps[by_y], taps[by_x]).astype(np.float32))
