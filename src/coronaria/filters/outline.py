"""The pixels that a measured lumen covers."""

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.filters.polygons import fill
from coronaria.results.findings import Vessel

_PIECE_POINTS = 4
"""One outline of a whole vessel would cancel itself where the vessel loops, so it is filled in pieces."""


def lumen_mask(vessel: Vessel, shape: tuple[int, ...], extent: tuple[int, int] | None = None) -> BoolArray:
    """Return the pixels whose centres lie between a vessel's edges, from point to point of `extent`."""
    first, last = extent or (0, len(vessel.centreline_px) - 1)
    # `fill` counts from the first pixel's outer corner, and an edge from its centre.
    left, right = np.array([vessel.left_edge_px, vessel.right_edge_px])[:, first : last + 1] + 0.5
    pieces = (slice(start, start + _PIECE_POINTS + 1) for start in range(0, len(left) - 1, _PIECE_POINTS))
    return fill((np.concatenate([left[piece], right[piece][::-1]]) for piece in pieces), shape)
