"""The input of a classifier: a grey picture and its vessel mask, as two channels."""

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.filters.steps import window


def apply(image: Array) -> FloatArray:
    return np.dstack([window.apply(image[..., 0]), image[..., 1].clip(0, 1)]).astype(np.float32)
