"""Grey values from 0 to 1, whatever the bit depth."""

import numpy as np

from coronaria.arrays import Array, FloatArray

CLIPPED_PERCENT = 0.1
"""Of the pixels at each end, so that burned-in text and dead pixels do not set the window."""


def apply(image: Array) -> FloatArray:
    grey = image.mean(axis=2, dtype=np.float32) if image.ndim == 3 else image.astype(np.float32)
    step = max(1, min(grey.shape) // 128)
    low, high = np.percentile(grey[::step, ::step], [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT]).tolist()
    return np.asarray(np.clip((grey - low) / ((high - low) or 1), 0, 1), np.float32)
