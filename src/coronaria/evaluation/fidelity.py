"""The ASCARIS paper's measures of pictures and outlines. Each is None where it is undefined."""

import math

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray


def mse(first: Array, second: Array) -> float:
    """Mean square error."""
    return float(np.mean(np.square(first.astype(np.float64) - second)))


def psnr_db(first: Array, second: Array, *, peak: float) -> float | None:
    """Peak signal-to-noise ratio; equal pictures have none."""
    error = mse(first, second)
    return 10 * math.log10(peak**2 / error) if error else None


def rcnr(grey: Array, arteries: BoolArray) -> float | None:
    """Revised contrast-to-noise ratio: the step from arteries to background, over the background's spread."""
    background = grey[~arteries].astype(np.float64)
    if not arteries.any() or not background.size or not np.ptp(background):
        return None
    return float(abs(grey[arteries].mean() - background.mean()) / background.std())


def jaccard(first: BoolArray, second: BoolArray) -> float | None:
    union = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / union if union else None


def hausdorff_px(first: BoolArray, second: BoolArray) -> float | None:
    """The farthest that a pixel of either mask lies from the other mask."""
    if not (first.any() and second.any()):
        return None
    return max(
        float(cv2.distanceTransform((~to).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[start].max())
        for start, to in ((first, second), (second, first))
    )
