"""Polygons, and the rays from a lumen's centre that cross them."""

from collections.abc import Iterable

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray, IntArray
from coronaria.lumen.path import runs
from coronaria.results.oct import Outline

RAYS = 360
"""Ray k runs through the middle of degree k, clockwise on screen from three o'clock."""

_ANGLES = np.radians(np.arange(RAYS) + 0.5)
DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_TOLERANCE_PX = 0.2


def as_outline(points: Array, *, closed: bool = True) -> Outline:
    """Keep the corners that matter, to two decimals."""
    corners = cv2.approxPolyDP(points.astype(np.float32), _TOLERANCE_PX, closed).reshape(-1, 2)
    return tuple(map(tuple, corners.astype(float).round(2).tolist()))


def crossings(lines: Iterable[FloatArray], *, closed: bool = True) -> tuple[FloatArray, FloatArray]:
    """Return how far each ray from the origin goes to its first and to its last crossing; NaN for none."""
    first, last = np.full((2, RAYS), np.nan)
    for line in lines:
        points = np.concatenate([line, line[:1]]) if closed else line
        degrees = np.degrees(np.arctan2(points[:, 1], points[:, 0])) - 0.5
        swept = (np.diff(degrees) + 180) % 360 - 180
        low = np.ceil(degrees[:-1] + np.minimum(swept, 0) - 1e-9)
        counts = (np.floor(degrees[:-1] + np.maximum(swept, 0) + 1e-9) - low + 1).astype(int)
        edge = np.repeat(np.arange(len(counts)), counts)
        ray = (np.arange(len(edge)) + (low + counts - counts.cumsum())[edge]).astype(int) % RAYS
        (x, y), (dx, dy), (cos, sin) = points[edge].T, np.diff(points, axis=0)[edge].T, DIRECTIONS[ray].T
        with np.errstate(invalid="ignore", divide="ignore"):
            reach = (x * dy - y * dx) / (cos * dy - sin * dx)
        np.fmin.at(first, ray, reach)
        np.fmax.at(last, ray, reach)
    return first, last


def distances_to(polygon: Array, points: FloatArray) -> FloatArray:
    """Return each point's shortest distance to the polygon's edge: positive outside it, negative inside."""
    contour = polygon.astype(np.float32)
    return -np.array([cv2.pointPolygonTest(contour, point, True) for point in points.tolist()])


def area_and_centre(polygon: FloatArray) -> tuple[float, FloatArray]:
    moments = cv2.moments(polygon.astype(np.float32))
    if not moments["m00"]:
        return 0.0, polygon.mean(axis=0)
    return moments["m00"], np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def arcs_of(flags: BoolArray) -> list[IntArray]:
    """Return the indices of each run around a circle, in order."""
    start = int(flags.argmin())
    found = runs(np.concatenate([flags[start:], flags[:start]]))
    return [(np.arange(first, last + 1) + start) % len(flags) for first, last in found]


def without_gaps(flags: BoolArray, shortest: float) -> BoolArray:
    """Close the shorter gaps around a circle."""
    closed = flags.copy()
    for gap in arcs_of(~flags):
        closed[gap] = len(gap) < shortest
    return closed


def band(inner: FloatArray, outer: FloatArray) -> Outline:
    """Return the polygon between two lines that run side by side."""
    return as_outline(np.concatenate([inner, outer[::-1]]))
