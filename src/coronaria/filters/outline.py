"""The pixels that a measured lumen covers."""

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.results.findings import Vessel

_TIE_PX = 1e-4
"""A pixel whose centre lies on an edge counts on one side of the vessel, and not on both."""


def lumen_mask(vessel: Vessel, shape: tuple[int, ...], extent: tuple[int, int] | None = None) -> BoolArray:
    """Return the pixels whose centres lie between a vessel's edges, from point to point of `extent`."""
    from skimage.draw import polygon

    first, last = extent or (0, len(vessel.centreline_px) - 1)
    left, right = np.array([vessel.left_edge_px, vessel.right_edge_px])[:, first : last + 1, ::-1] - _TIE_PX
    mask = np.zeros(shape[:2], bool)
    # Piece by piece, because one outline would cancel itself where the vessel loops over itself.
    for start in range(0, len(left) - 1, 4):
        piece = np.concatenate([left[start : start + 5], right[start : start + 5][::-1]])
        mask[polygon(*piece.T, mask.shape)] = True
    return mask
