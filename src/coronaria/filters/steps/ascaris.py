"""The inputs of ASCARIS's network, made from a grey picture that `window` has scaled."""

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.filters.stages import Stages

CHANNELS = ("original", "denoised", "curvature", "masked", "angle_cosine", "angle_sine")


def apply(image: Array) -> FloatArray:
    stages = Stages.of(image)
    strength = np.tanh(2 * stages.curvature)
    # The angle is doubled, as 0 and 180 degrees are one direction, and fades where there is no valley.
    cosine, sine = (0.5 + 0.5 * strength * wave(2 * stages.angle_rad) for wave in (np.cos, np.sin))
    channels = [image, stages.denoised.clip(0, 1), strength, stages.masked, cosine, sine]
    return np.asarray(cv2.merge(channels), np.float32)
