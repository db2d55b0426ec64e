"""The maximum principal curvature of a picture seen as a surface, in which an artery is a valley."""

import math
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

_STRIP_PIXELS = 16_000
"""Strips whose many intermediate arrays stay in the processor's cache are much faster."""


@dataclass(frozen=True, slots=True)
class Curvature:
    strength: FloatArray
    """The largest over the scales; 0 where the surface is no valley."""
    angle_rad: FloatArray
    """Along the valley at that scale, from 0 to pi, clockwise on screen from three o'clock."""


def principal_curvature(grey: FloatArray, *, scales_px: Sequence[float] = SCALES_PX) -> Curvature:
    """Return the curvature of a picture whose grey values run from 0 to 1."""
    surface: Array = grey.astype(np.float32) * np.float32(RELIEF)
    strength, cosine, sine = np.zeros((3, *grey.shape), np.float32)
    rows, blurred_by = max(1, _STRIP_PIXELS // grey.shape[1]), 0.0
    for scale in sorted(set(map(float, scales_px))):
        surface = cv2.GaussianBlur(surface, (0, 0), math.sqrt(scale**2 - blurred_by**2))
        padded, blurred_by = np.pad(surface, 1, mode="reflect"), scale
        for top in range(0, len(grey), rows):
            found = _at_scale(padded[top : top + rows + 2], scale)
            stronger = (found[0] > strength[top : top + rows]).view(np.uint8)
            for best, here in zip((strength, cosine, sine), found, strict=True):
                cv2.copyTo(here, stronger, best[top : top + rows])
    return Curvature(strength, np.arctan2(sine, cosine) / 2 + np.float32(np.pi / 2))


def _at_scale(padded: Array, scale: float) -> tuple[Array, Array, Array]:
    """Return the curvature, and the cosine and sine of twice the angle across the valley, up to a factor."""
    # Central differences, times the scale for each order so that scales can be compared.
    down, middle = padded[2:] - padded[:-2], 2 * padded[1:-1, 1:-1]
    x, y = (padded[1:-1, 2:] - padded[1:-1, :-2]) * (scale / 2), down[:, 1:-1] * (scale / 2)
    xx = (padded[1:-1, 2:] + padded[1:-1, :-2] - middle) * scale**2
    yy = (padded[2:, 1:-1] + padded[:-2, 1:-1] - middle) * scale**2
    xy = (down[:, 2:] - down[:, :-2]) * (scale**2 / 4)
    # The shape operator's eigenvalues are H +- sqrt(H^2 - K), by the mean and Gaussian curvatures.
    along_x, along_y = 1 + x * x, 1 + y * y
    area = along_x + along_y - 1
    mean = (along_x * yy + along_y * xx - 2 * x * y * xy) / (2 * area * np.sqrt(area))
    gaussian = (xx * yy - xy * xy) / (area * area)
    return mean + np.sqrt(np.abs(mean * mean - gaussian)), xx - yy, 2 * xy
