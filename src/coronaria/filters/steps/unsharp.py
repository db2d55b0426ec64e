"""An unsharp mask, which steepens a vessel's edges."""

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray

SIGMA_PX, AMOUNT = 2.0, 1.0


def apply(image: Array) -> FloatArray:
    sharpened = image + AMOUNT * (image - cv2.GaussianBlur(image, (0, 0), SIGMA_PX))
    return np.asarray(sharpened.clip(0, 1), np.float32)
