"""A reformat sampled across its artery, point by point."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.lumen.path import arc_length, smooth, straighten

SAMPLES = 25
LESION_RADII = 14
"""The mask's width is closed over this length to guess the healthy one."""
STEADIED_RADII = 0.5
LOWEST_FAT_HU = -120
"""Anything much darker beside an artery is lung, whose edge would outweigh the lumen's."""
CLIPPED_SHARE = 0.015
MAX_OVERLAY_SHARE = 0.15
"""A picture with more colour than this is tinted, not written on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Strip:
    """A row for each point of the centreline. Lengths are in units of the spacing between columns."""

    points: FloatArray
    """With rows as far apart as columns."""
    values: FloatArray
    offsets: FloatArray
    clipped: FloatArray
    radius_px: FloatArray
    """The mask's."""
    healthy_px: FloatArray
    points_per_radius: float
    in_hounsfield: bool


def grey_values(picture: Array) -> FloatArray:
    """Return a picture in grey, with coloured lines and letters painted out."""
    if picture.ndim == 2:
        return np.nan_to_num(picture.astype(np.float32), copy=False)
    red, green, blue = cv2.split(picture.astype(np.float32))
    grey = (red + green + blue) / 3
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    coloured = (chroma > 0.05 * grey.max()).astype(np.uint8)
    if not 0 < coloured.mean() < MAX_OVERLAY_SHARE:
        return np.asarray(grey)
    known = 1 - coloured.astype(np.float32)
    around, share = (cv2.GaussianBlur(each, (0, 0), 0.9) for each in (grey * known, known))
    return np.where((known == 0) & (share > 1e-4), around / np.maximum(share, 1e-4), grey)


def cut_strip(
    picture: FloatArray, points: FloatArray, radius_px: FloatArray, *, in_hounsfield: bool
) -> Strip:
    """Sample a grey picture with square pixels along evenly spaced points."""
    step = arc_length(points)[-1] / (len(points) - 1)
    typical = max(1.0, float(np.quantile(radius_px, 0.75)))
    healthy = healthy_radius(radius_px, typical / step)
    offsets = (1.5 * healthy + 0.6 * typical + 1)[:, None] * np.linspace(-1, 1, SAMPLES)
    values = straighten(picture, points, offsets)
    if in_hounsfield:
        values = np.maximum(values, LOWEST_FAT_HU - 60)
    clipped = np.zeros_like(values)
    low, high = cv2.minMaxLoc(picture)[:2]
    for side, limit in ((-1, low), (1, high)):
        # A window leaves many pixels at its very end; a mere extreme is alone.
        if np.count_nonzero(picture == limit) > 20:
            clipped += side * (side * (values - limit) > -CLIPPED_SHARE * (high - low))
    return Strip(
        points=points,
        values=steadied(values, STEADIED_RADII * typical / step),
        offsets=offsets,
        clipped=clipped,
        radius_px=np.minimum(radius_px, healthy),
        healthy_px=healthy,
        points_per_radius=typical / step,
        in_hounsfield=in_hounsfield,
    )


def stacked(strips: Sequence[Strip], name: str) -> FloatArray:
    """Return one of the strips' arrays, view after view."""
    return np.concatenate([getattr(strip, name) for strip in strips])


def darkest_sides(values: FloatArray) -> FloatArray:
    """Return the lowest value on the left and on the right of each section."""
    half = values.shape[1] // 2
    return np.column_stack([values[:, :half].min(axis=1), values[:, half + 1 :].min(axis=1)])


def widened(flags: BoolArray, reach: int) -> BoolArray:
    """Also flag the points within reach of a flagged one."""
    return np.asarray(cv2.dilate(flags.astype(np.uint8)[:, None], np.ones((2 * reach + 1, 1)))[:, 0] > 0)


def enclosed(bright: BoolArray) -> BoolArray:
    """Keep the bright samples that end within their section: a chamber or a vein runs out of it."""
    from_left = np.logical_and.accumulate(bright, axis=1)
    from_right = np.logical_and.accumulate(bright[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(bright & ~from_left & ~from_right)


def healthy_radius(radius: FloatArray, points_per_radius: float) -> FloatArray:
    """Guess the radius without narrowings, and without the bulges of branches and calcium."""
    long, short = (np.ones((2 * round(radii * points_per_radius / 2) + 1, 1)) for radii in (LESION_RADII, 4))
    opened = cv2.morphologyEx(smooth(radius, points_per_radius / 2)[:, None], cv2.MORPH_OPEN, short)
    closed = np.asarray(cv2.morphologyEx(opened, cv2.MORPH_CLOSE, long), float).ravel()
    return np.asarray(np.maximum(smooth(closed, points_per_radius), max(0.8, 0.3 * closed.max())))


def steadied(values: FloatArray, sigma: float) -> FloatArray:
    """Smooth along the artery, then add back the smoothed remainder, which keeps a short lesion's depth."""
    once = smooth(values, sigma)
    return once + smooth(values - once, sigma)
