"""How well two masks agree. Two empty masks agree fully."""

import numpy as np
from skimage.morphology import skeletonize

from coronaria.arrays import BoolArray


def dice(a: BoolArray, b: BoolArray) -> float:
    total = np.count_nonzero(a) + np.count_nonzero(b)
    return float(2 * np.count_nonzero(a & b) / total) if total else 1.0


def centreline_dice(a: BoolArray, b: BoolArray) -> float:
    """clDice (Shit et al., CVPR 2021): a lost thin branch costs as much as a lost trunk of its length."""
    if not (a & b).any():
        return dice(a, b)
    window = tuple(slice(indices.min(), indices.max() + 1) for indices in np.nonzero(a | b))
    a, b = a[window], b[window]
    a_in_b, b_in_a = b[skeletonize(a)].mean(), a[skeletonize(b)].mean()
    return float(2 * a_in_b * b_in_a / (a_in_b + b_in_a)) if a_in_b + b_in_a else 0.0
