"""Whether a picture without a header is a frame of intravascular OCT."""

import numpy as np

from coronaria.arrays import Array
from coronaria.filters.disc import MIN_RING_STRENGTH, brightness, find_catheter
from coronaria.models.model import load_model
from coronaria.oct.detect import MIN_OCT

_DARK_LEVEL, _DARK_SHARE = 0.25, 0.4
"""Light reaches only a ring of wall, so at least this share of a frame lies below that share of white."""
_FAINT_RINGS = 0.8
"""Of `MIN_RING_STRENGTH`: enough in the very middle of the picture."""


def _is_dark(picture: Array) -> bool:
    step = max(1, min(picture.shape[:2]) // 128)
    grey = brightness(np.ascontiguousarray(picture[::step, ::step]))
    black, white = float(grey.min()), float(grey.max())
    return bool(np.mean(grey - black < _DARK_LEVEL * (white - black)) > _DARK_SHARE)


def looks_like_oct(picture: Array) -> bool:
    """A spot of calcium in dark CT has rings too, so the shipped model must agree."""
    if not (_is_dark(picture) and _has_rings(picture)):
        return False
    return bool(load_model("oct").predict(picture, ["oct"]).picture["oct"].item() >= MIN_OCT)


def _has_rings(picture: Array) -> bool:
    grey = brightness(picture)
    centre, strength = find_catheter(grey)
    in_middle = np.abs(centre / grey.shape[::-1] - 0.5).max() < 0.01
    return strength >= MIN_RING_STRENGTH * (_FAINT_RINGS if in_middle else 1)
