"""A curve of fitted areas, without its noise and without the blur along the vessel."""

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.lumen.path import median, smooth

DETAIL_SCALES_PX = (1.0, 2.0, 4.0)
AREA_OFFSET = 1.0
"""Added under the square root, so that noise about a closed lumen is not magnified."""
NOISE_MARGIN = 13
"""Detail is halved where its power is this many times the squared median of the vessel's."""


def restore(area: Array, misfit: FloatArray, blur_px: float) -> FloatArray:
    """Return the squared radii, trusting them less where `misfit` is above its usual level.

    Detail at each scale is kept as far as it stands out from the rest of the vessel's, so a long lesion
    is averaged and a short one keeps its depth.
    """
    radius = np.sqrt(area.astype(float) + AREA_OFFSET)
    finer, restored = radius, np.zeros(len(area))
    doubt = np.maximum(smooth(misfit, 2.0) / (median(misfit) + 1e-9), 1) ** 4
    for scale in DETAIL_SCALES_PX:
        coarser = smooth(radius, scale)
        detail, finer = finer - coarser, coarser
        power = smooth(detail * detail, scale)
        noise = doubt * NOISE_MARGIN * median(np.abs(detail)) ** 2 + 1e-12
        restored += detail * power / (power + noise)
    restored = np.maximum((restored + finer) ** 2 - AREA_OFFSET, 0)
    # Sharpened by a ratio, which unlike a difference cannot close a lumen that is open.
    blurred = smooth(restored, blur_px)
    return np.asarray(restored * np.minimum(restored / (blurred + 1e-6), 2))
