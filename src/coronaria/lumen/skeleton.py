"""A mask's skeleton as a graph.

Thinning is done here because importing scikit-image would take longer than measuring a frame.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray, IntArray

_RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
"""A pixel's neighbours as (row, column) steps, anticlockwise from the east."""


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    """A chain of skeleton pixels from one node, an end or a junction, to another."""

    start: int
    end: int
    points: FloatArray
    radius_px: FloatArray
    bridge: bool = False
    """It spans a gap in the mask."""

    def reversed(self) -> "Link":
        return Link(self.end, self.start, self.points[::-1], self.radius_px[::-1], self.bridge)


def skeleton_links(mask: BoolArray) -> list[Link]:
    """Return the skeleton's links; a ring that has no end or junction is left out."""
    padded = np.pad(mask, 1).astype(np.uint8)
    # The picture's border is no vessel wall, so distances are taken before padding.
    inside = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    radius = np.minimum(np.pad(inside, 1).ravel() - 0.4, max(mask.shape))
    width = padded.shape[1]
    ring = np.array([row * width + column for row, column in _RING])
    pixels = _thin(padded.ravel(), ring)
    around = pixels[:, None] + ring
    linked = padded.ravel()[around].astype(bool)
    # A corner neighbour that a side neighbour also reaches would make a false junction.
    linked[:, 1::2] &= ~(linked[:, 0::2] | np.roll(linked[:, 0::2], -1, axis=1))
    flat, stops = around[linked].tolist(), linked.sum(axis=1).cumsum().tolist()
    neighbours = {pixel: flat[a:b] for pixel, a, b in zip(pixels.tolist(), [0, *stops], stops, strict=False)}
    links, walked = [], set()
    for node, exits in neighbours.items():
        for first in exits if len(exits) != 2 else ():
            if (node, first) in walked:
                continue
            chain = [node, first]
            while len(onward := neighbours[chain[-1]]) == 2:
                chain.append(onward[onward[0] == chain[-2]])
            walked.add((chain[-1], chain[-2]))
            rows, columns = np.divmod(chain, width)
            links.append(Link(node, chain[-1], np.column_stack([columns, rows]) - 1.0, radius[chain]))
    return links


def _thin(flat: IntArray, ring: IntArray) -> IntArray:
    """Thin a flattened picture in place, and return the pixels that are left."""
    pixels, weights = np.flatnonzero(flat), (1 << np.arange(8)).astype(np.uint8)
    while True:
        count = len(pixels)
        for removable in _removal_tables():
            remove = removable[flat[pixels[:, None] + ring] @ weights]
            flat[pixels[remove]] = 0
            pixels = pixels[~remove]
        if len(pixels) == count:
            return pixels


@cache
def _removal_tables() -> tuple[BoolArray, BoolArray]:
    """The two passes of Guo and Hall, Commun ACM 32:359 (1989), for each of the 256 neighbourhoods."""
    x = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    sides, corners, next_sides = x[0::2], x[1::2], np.roll(x[0::2], -1, axis=0)
    crossings = (~sides & (corners | next_sides)).sum(axis=0)
    thickness = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    simple = (crossings == 1) & (thickness >= 2) & (thickness <= 3)
    return simple & ~((x[1] | x[2] | ~x[7]) & x[0]), simple & ~((x[5] | x[6] | ~x[3]) & x[4])
