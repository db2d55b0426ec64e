"""Pixels made fit to be passed on: eight bits, and none of the margins where consoles burn in text."""

from collections.abc import Sequence

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray
from coronaria.lumen.path import runs
from coronaria.lumen.points import measured_points
from coronaria.results.findings import Vessel

MARGIN = 0.11
"""The share of the width and of the height, on each side, that may hold text. Corners hold more."""

_FADE_PX = 5

_SURROUNDINGS = 0.14
"""How far around the measured tree a report shows, as a share of the picture's longer side."""

_WINDOW_PERCENTILES = (0.1, 99.9)


def grey_window(picture: Array) -> tuple[float, float]:
    """Return the range of values inside the margins."""
    inner = (
        picture[::2, ::2][inside_margins(picture.shape)[::2, ::2]] if min(picture.shape[:2]) > 8 else picture
    )
    low, high = np.percentile(np.nan_to_num(inner), _WINDOW_PERCENTILES)
    room = 0.08 * (high - low)
    return float(low - room), float(high + room)


def to_bytes(picture: Array, window: tuple[float, float]) -> ByteArray:
    """Apply a window to a grey picture. Eight-bit colour stays as its console drew it."""
    if picture.ndim == 3 and picture.dtype == np.uint8:
        return picture
    low, high = window
    scaled = (np.nan_to_num(picture.astype(np.float32)) - low) * (255 / (high - low or 1))
    return np.asarray(scaled.clip(0, 255).round(), np.uint8)


def inside_margins(shape: Sequence[int]) -> BoolArray:
    """Return the ellipse that is left when the margins and the corners are cut away."""
    rows, columns = (((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5) ** 2 for side in shape[:2])
    return np.asarray(rows[:, None] + columns <= (0.5 - MARGIN) ** 2)


def around_vessels(vessels: Sequence[Vessel], shape: Sequence[int]) -> BoolArray:
    """Return the vessels' surroundings inside the margins, and beyond them what was measured."""
    inside = inside_margins(shape)
    stretches = [
        (np.rint(vessel.centreline_px[first : last + 1 : 3]).astype(np.int32), vessel.reference_px[first])
        for vessel in vessels
        if not _may_be_text(vessel, inside)
        for first, last in runs(measured_points(vessel))
    ]
    if not stretches:
        return inside
    hull = cv2.convexHull(np.concatenate([line for line, _ in stretches]))
    near = np.zeros(shape[:2], np.uint8)
    cv2.fillConvexPoly(near, hull, 1)
    cv2.polylines(near, [hull], True, 1, max(1, round(2 * _SURROUNDINGS * max(shape[:2]))))
    near &= inside
    for line, width in stretches:
        cv2.polylines(near, [line], False, 1, round(2 * width) + 2 * _FADE_PX)
    return near.astype(bool)


def _may_be_text(vessel: Vessel, inside: BoolArray) -> bool:
    """It lies wholly in the margins, has no name and branches from nothing."""
    columns, rows = np.rint(vessel.centreline_px).astype(int).clip(0, np.array(inside.shape[::-1]) - 1).T
    return vessel.artery is None and vessel.parent is None and not inside[rows, columns].any()


def without_margins(picture: ByteArray, visible: BoolArray | None = None) -> ByteArray:
    """Black out all but the `visible` pixels, by default all but `inside_margins`."""
    visible = inside_margins(picture.shape) if visible is None else visible
    depth = cv2.distanceTransform(visible.astype(np.uint8), cv2.DIST_L2, 3)
    fade = np.minimum(depth / _FADE_PX, 1)
    return np.asarray(picture * (fade[..., None] if picture.ndim == 3 else fade), np.uint8)


def shrunk(picture: ByteArray, longest_side: int) -> ByteArray:
    scale = longest_side / max(picture.shape[:2])
    if scale >= 1:
        return picture
    rows, columns = (max(1, round(side * scale)) for side in picture.shape[:2])
    return np.asarray(cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
