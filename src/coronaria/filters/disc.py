"""Where the cross-section lies in an OCT frame, be it the disc alone or a whole console screen."""

from functools import cache

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.results.oct import Disc

_SEARCH_PX = 512
"""The shorter side of the picture in which the catheter is sought."""
_RING_RADIUS_PX = 24
"""At half that size, a little more than a 0.9 mm catheter in a 5 mm field."""
MIN_RING_STRENGTH = 0.19
"""Text, vessels and noise stay below this; a catheter's rings and the speckle around them lie above."""
_MIDLINE_RING_STRENGTH = 0.12
_SPECKLED_SHARE = 0.1
"""A circle about the catheter is inside the disc while this much of it shows speckle."""


def brightness(image: Array) -> FloatArray:
    """Return the luminance, which rises with the signal in both the orange and the grey colour map."""
    if image.dtype != np.uint8:
        image = np.nan_to_num(image.astype(np.float32))
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image, np.float32)


def find_catheter(grey: FloatArray) -> tuple[FloatArray, float]:
    """Return the point about which edges are most nearly concentric, and how nearly, from 0 to 1."""
    scale = _SEARCH_PX / max(min(grey.shape), max(grey.shape) / 2)
    rows, columns = (max(1, round(side * scale / 2)) for side in grey.shape)
    small = _levels(cv2.resize(grey, (2 * columns, 2 * rows)))
    dx, dy = cv2.Scharr(small, cv2.CV_32F, 1, 0), cv2.Scharr(small, cv2.CV_32F, 0, 1)
    # Each edge votes by its direction alone, so that faint rings outvote bright text.
    energy = dx * dx + dy * dy + 12**2
    votes = np.zeros((rows, columns), np.float32)
    for direction, kernel in zip((dx * dx - dy * dy, 2 * dx * dy), _ring_kernels(), strict=True):
        halved = cv2.resize(direction / energy, (columns, rows), interpolation=cv2.INTER_AREA)
        votes += cv2.filter2D(halved, -1, kernel, borderType=cv2.BORDER_CONSTANT)
    # A small round lumen gets votes too. Exports put the catheter on the midline, and mostly in the middle.
    down, across = (np.abs(np.arange(side) - (side - 1) / 2) < 2 for side in (rows, columns))
    y, x = np.unravel_index((votes * (1 + 0.3 * across + np.outer(down, across))).argmax(), votes.shape)
    return (np.array([x, y]) + 0.5) * grey.shape[::-1] / (columns, rows) - 0.5, float(votes.max())


def find_disc(image: Array) -> Disc:
    """Centre the disc on the catheter's rings, or else on the picture, and end it with the speckle."""
    grey = brightness(image)
    centre, strength = find_catheter(grey)
    middle = (np.array(grey.shape[::-1]) - 1) / 2
    on_midline = abs(centre[0] - middle[0]) < 0.01 * grey.shape[1]
    if strength < (_MIDLINE_RING_STRENGTH if on_midline else MIN_RING_STRENGTH):
        return Disc((float(middle[0]), float(middle[1])), min(grey.shape) / 2)
    return Disc((round(float(centre[0]), 1), round(float(centre[1]), 1)), _speckled_radius(grey, centre))


def _speckled_radius(grey: FloatArray, centre: FloatArray) -> float:
    room = np.concatenate([centre, np.array(grey.shape[::-1]) - 1 - centre]) + 0.5
    reach, steps = 1.25 * max(float(room.min()), min(grey.shape) / 4), 250
    flags = cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
    rays = _levels(cv2.warpPolar(grey, (steps, 180), tuple(centre), reach, flags))
    # Texture tells the disc from a flat surround of any shade, where brightness would not.
    speckled = (np.abs(np.diff(rays, axis=1)) > 0.9).mean(axis=0)
    wall = int((np.percentile(rays, 80, axis=0) * np.arange(steps))[: int(0.75 * steps)].argmax())
    beyond = np.flatnonzero(speckled[wall:] < _SPECKLED_SHARE)
    edge = wall + beyond[0] if beyond.size else steps
    return round(reach * max(float(edge) / steps, 0.25), 1)


def _levels(grey: Array) -> Array:
    """Stretch to the 256 levels in which the constants above are stated."""
    return cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)


@cache
def _ring_kernels() -> tuple[FloatArray, FloatArray]:
    radius = _RING_RADIUS_PX
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    distance, angle = np.hypot(x, y), np.arctan2(y, x)
    weight = ((distance >= 1) & (distance <= radius)) / np.maximum(distance, radius / 8) ** 1.3
    weight /= weight.sum()
    return (weight * np.cos(2 * angle)).astype(np.float32), (weight * np.sin(2 * angle)).astype(np.float32)
