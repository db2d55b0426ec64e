"""Crops with and without a marked lesion, for a classifier where there are no healthy patients."""

import zlib

import cv2
import numpy as np

from coronaria.arrays import BoolArray, ByteArray, FloatArray, IntArray
from coronaria.datasets.samples import UNKNOWN
from coronaria.filters.crops import Box, axis_points, box_at

CANDIDATES = 300
"""Lesion-free crops among which each lesion's partner is sought."""

TOLERANCE = 1.5
"""The largest distance in `framing` within a pair. Beyond it, thick arteries would give lesions away."""


def paired_crops(
    lesions: ByteArray, vessel: BoolArray, *, name: str, repeats: int = 1, tolerance: float = TOLERANCE
) -> list[tuple[Box, bool]]:
    """Return, for each lesion, a crop on it and a crop of the same frame that shows no lesion.

    Both are centred on the vessel's skeleton, and the second is the one most like the first in `framing`,
    so that neither is told by how much artery it shows. A lesion with no partner within `tolerance`
    gives no crop. The draws depend on `name` alone.
    """
    random = np.random.default_rng(zlib.crc32(name.encode()))
    points, radii = axis_points(vessel)
    free = [box_at(point, vessel.shape) for point in random.permutation(points)[:CANDIDATES]]
    free = [box for box in free if not lesions[box].any()]
    if not free:
        return []
    framings = np.array([framing(box, vessel, points, radii) for box in free])
    count, blobs = cv2.connectedComponents(((lesions > 0) & (lesions != UNKNOWN)).view(np.uint8))
    crops: list[tuple[Box, bool]] = []
    for blob in [*range(1, count)] * repeats:
        if not np.isfinite(framings).any():
            break
        box = box_at(random.choice(_middle(blobs == blob, points)), vessel.shape)
        distances = np.linalg.norm(framings - framing(box, vessel, points, radii), axis=1)
        if distances[partner := distances.argmin()] > tolerance:
            continue
        framings[partner] = np.inf
        crops += [(box, True), (free[partner], False)]
    return crops


def framing(box: Box, vessel: BoolArray, points: IntArray, radii: FloatArray) -> FloatArray:
    """Return a crop's share of vessel, that of its middle, its calibre and its distance from the centre.

    Each is in units of a difference that would show. `points` and `radii` are the mask's `axis_points`.
    """
    side = box[0].stop - box[0].start
    centre = np.array([box[0].start, box[1].start]) + side / 2
    near = radii[np.abs(points - centre).max(axis=1) <= side / 3]
    calibre = np.percentile(near, 80) / side if near.size else 0
    away = np.hypot(*(centre / vessel.shape - 0.5))
    middle = vessel[box][side // 4 : -side // 4, side // 4 : -side // 4]
    return np.array([vessel[box].mean() / 0.05, middle.mean() / 0.06, calibre / 0.008, away / 0.15])


def _middle(lesion: BoolArray, points: IntArray) -> IntArray:
    """The half of a lesion's skeleton nearest its centre; of its pixels, where the mask missed the artery."""
    pixels = np.argwhere(lesion)
    inside = points[lesion[tuple(points.T)]]
    choices = inside if len(inside) else pixels
    distances = np.hypot(*(choices - pixels.mean(axis=0)).T)
    return np.asarray(choices[distances <= np.median(distances)])
