"""The inputs of ASCARIS's network, made from a grey picture that `window` has scaled."""

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.filters.stages import Stages

CHANNELS = ("original", "detail", "denoised", "curvature", "masked", "angle_cosine", "angle_sine")

BACKGROUND_PX = 25
"""The side of the window in which the background is the median: over twice an artery's width."""

SATURATION = 10
"""In multiples of a picture's typical detail."""


def apply(image: Array) -> FloatArray:
    """An artery may be a fiftieth of the grey range, so it is shown against its own background."""
    stages = Stages.of(image)
    median = cv2.medianBlur(cv2.convertScaleAbs(image, alpha=255), BACKGROUND_PX) / np.float32(255)
    background = cv2.blur(median, (5, 5))
    detail, denoised = (0.5 + 0.5 * _squashed(each - background) for each in (image, stages.denoised))
    strength = _squashed(stages.curvature)
    # The angle is doubled, as 0 and 180 degrees are one direction, and fades where there is no valley.
    cosine, sine = (0.5 + 0.5 * strength * wave(2 * stages.angle_rad) for wave in (np.cos, np.sin))
    return np.asarray(cv2.merge([image, detail, denoised, strength, stages.masked, cosine, sine]), np.float32)


def _squashed(values: Array) -> Array:
    typical = float(np.percentile(np.abs(values[::4, ::4]), 60))
    return np.tanh(values / (SATURATION * max(typical, 1e-3)))
