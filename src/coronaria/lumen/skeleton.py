"""A mask's skeleton as a graph.

Thinning is done here because importing scikit-image would take longer than measuring a frame.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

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
    width = padded.shape[1]
    ring = np.array([row * width + column for row, column in _RING])
    pixels = _thin(padded.ravel(), ring)
    around = pixels[:, None] + ring
    linked = padded.ravel()[around].astype(bool)
    # A corner neighbour that a side neighbour also reaches would make a false junction.
    linked[:, 1::2] &= ~(linked[:, 0::2] | np.roll(linked[:, 0::2], -1, axis=1))
    # From here on, a pixel is known by its place in `pixels`.
    flat, stops = pixels.searchsorted(around[linked]).tolist(), linked.sum(axis=1).cumsum().tolist()
    neighbours = [flat[a:b] for a, b in pairwise([0, *stops])]
    rows, columns = np.divmod(pixels - width - 1, width)
    points = np.column_stack([columns, rows]).astype(float)
    radius = np.minimum(inside[rows, columns] - 0.4, max(mask.shape))
    links, walked = [], set()
    for node, exits in enumerate(neighbours):
        for first in exits if len(exits) != 2 else ():
            if (node, first) in walked:
                continue
            chain = [node, first]
            while len(onward := neighbours[chain[-1]]) == 2:
                chain.append(onward[onward[0] == chain[-2]])
            walked.add((chain[-1], chain[-2]))
            along = np.array(chain)
            links.append(Link(node, chain[-1], points[along], radius[along]))
    return links


def _thin(flat: IntArray, ring: IntArray) -> IntArray:
    """Thin a flattened picture in place, and return the pixels that are left."""
    pixels = np.flatnonzero(flat > 0)
    # Each pixel has a bit for each neighbour, which is cleared when that neighbour goes.
    bits, codes = (1 << np.arange(8)).astype(np.uint8), np.zeros(len(flat), np.uint8)
    codes[pixels] = sum(flat.take(pixels + step) * bit for step, bit in zip(ring, bits, strict=True))
    while True:
        count = len(pixels)
        for removable in _removal_tables():
            remove = removable.take(codes.take(pixels))
            gone, pixels = pixels[remove], pixels[~remove]
            flat[gone] = 0
            np.subtract.at(codes, (gone - ring[:, None]).ravel(), bits.repeat(len(gone)))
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
