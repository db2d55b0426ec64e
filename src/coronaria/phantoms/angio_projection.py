"""X-rays through tubes: which rays meet a lumen, and how much of it they cross."""

from typing import NamedTuple

import numpy as np

from coronaria.arrays import FloatArray, IntArray
from coronaria.lumen.path import arc_length, normals

_PROBE_STEP = 0.62
"""Probes this far apart, in pixels, land in every pixel, even on the outside of a bend."""


class Hits(NamedTuple):
    """The pixels on and just beside a tube."""

    pixel: IntArray
    """Flat indices into a square picture."""
    point: FloatArray
    """The place along the tube, as a fractional index of its points."""
    across: FloatArray
    """The distance from its axis."""
    radius: FloatArray

    def chords(self) -> FloatArray:
        """Return the chord, averaged over a pixel's width, so that a thread keeps its exact area."""
        sides = (self.across + np.array([[0.5], [-0.5]], np.float32)) / np.maximum(self.radius, 1e-6)
        sine = np.clip(sides, -1, 1)
        area = np.arcsin(sine) + sine * np.sqrt(1 - sine * sine)
        return np.asarray((area[0] - area[1]) * self.radius**2)


def cast_rays(axis_px: FloatArray, diameter_px: FloatArray, size: int) -> Hits:
    along, index = arc_length(axis_px), np.arange(len(axis_px))
    point = np.interp(np.arange(0, along[-1], _PROBE_STEP), along, index)
    x, y, nx, ny, radius = (
        np.interp(point, index, values).astype(np.float32)
        for values in (*axis_px.T, *normals(axis_px).T, diameter_px / 2)
    )
    reach = radius.max() + 1
    offsets = np.arange(-reach, reach + _PROBE_STEP, _PROBE_STEP, dtype=np.float32)
    columns = np.rint(x[:, None] + nx[:, None] * offsets).astype(np.int32)
    rows = np.rint(y[:, None] + ny[:, None] * offsets).astype(np.int32)
    near = (np.abs(offsets) < radius[:, None] + 1) & (radius[:, None] > 0)
    near &= (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < size)
    pixel, probe = (rows * size + columns)[near], np.nonzero(near)[0]
    owner = np.empty(size * size, np.int32)
    order = np.arange(len(pixel), dtype=np.int32)
    owner[pixel] = order
    once = owner[pixel] == order
    pixel, probe = pixel[once], probe[once]
    row, column = np.divmod(pixel, size)
    across = (column - x[probe]) * nx[probe] + (row - y[probe]) * ny[probe]
    return Hits(pixel, point[probe], np.abs(across).astype(np.float32), radius[probe])
