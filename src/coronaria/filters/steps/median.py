"""A median blur, which takes out the grain that equalisation brings up."""

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray

WINDOW_PX = 3


def apply(image: Array) -> FloatArray:
    return np.asarray(cv2.medianBlur(image, WINDOW_PX), np.float32)
