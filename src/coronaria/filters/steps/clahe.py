"""Contrast-limited adaptive histogram equalisation of a grey picture."""

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray

CLIP_LIMIT, TILES = 2.0, (8, 8)


def apply(image: Array) -> FloatArray:
    levels = np.rint(image * 255).astype(np.uint8)
    return np.asarray(cv2.createCLAHE(CLIP_LIMIT, TILES).apply(levels) / np.float32(255), np.float32)
