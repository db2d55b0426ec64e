"""The order of CT slices, and the volume that they form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.errors import InputError
from coronaria.scans.header import numbers
from coronaria.scans.scan import Origin

SAME_PLACE_MM = 0.01
UNEVEN_SHARE = 0.1
"""Of the usual step. Positions are rounded, but a missing slice doubles a step."""
FEWEST_SLICES = 4


class Geometry(NamedTuple):
    order: Sequence[int]
    affine_mm: FloatArray | None = None
    step_mm: float | None = None


def slice_geometry(origins: Sequence[Origin], source: str) -> Geometry:
    """Sort parallel slices by position. Views and cross-sections along a curve keep their order."""
    given = range(len(origins))
    places = [
        numbers(header, "ImagePositionPatient", frame - 1, count=3)
        + numbers(header, "ImageOrientationPatient", frame - 1, count=6)
        + numbers(header, "PixelSpacing", frame - 1, count=2)
        for header, frame in origins
    ]
    if len(places) < FEWEST_SLICES or any(len(place) != 11 for place in places):
        return Geometry(given)
    positions, across, down, spacings = np.split(np.array(places), [3, 6, 9], axis=1)
    normals = np.cross(across, down)
    if not np.allclose(normals, normals[0], atol=1e-3):
        return Geometry(given, step_mm=_step_along_curve(positions, across, down, spacings, origins[0]))
    heights = positions @ normals[0]
    order = np.argsort(heights, kind="stable")
    steps = np.diff(heights[order])
    apart = steps > SAME_PLACE_MM
    if apart.sum() < FEWEST_SLICES - 1:
        return Geometry(given)
    if not apart.all():
        raise InputError(
            f"{source}: {len(places)} slices lie at {apart.sum() + 1} positions, so the series holds several "
            "heart phases or repeated slices; export one phase"
        )
    usual = float(np.median(steps))
    worst = int(np.abs(steps - usual).argmax())
    if abs(steps[worst] - usual) > UNEVEN_SHARE * usual + SAME_PLACE_MM:
        raise InputError(
            f"{source}: a gap of {steps[worst]:.2f} mm follows slice {worst + 1}, where the others are "
            f"{usual:.2f} mm apart; export the series again with the missing slices"
        )
    affine = np.eye(4)
    affine[:3, 0] = (positions[order[-1]] - positions[order[0]]) / len(steps)
    affine[:3, 1] = down[0] * spacings[0, 0]
    affine[:3, 2] = across[0] * spacings[0, 1]
    affine[:3, 3] = positions[order[0]]
    return Geometry(order.tolist(), affine, float(steps.mean()))


def _step_along_curve(
    corners: FloatArray, across: FloatArray, down: FloatArray, spacings: FloatArray, first: Origin
) -> float | None:
    """Cross-sections advance along their own normals; views turned about one axis do not."""
    rows, columns = first.header.Rows, first.header.Columns
    centres = corners + down * spacings[:, :1] * (rows - 1) / 2 + across * spacings[:, 1:] * (columns - 1) / 2
    moves = np.diff(centres, axis=0)
    step = float(np.median(np.linalg.norm(moves, axis=1)))
    advance = np.median(np.abs((moves * np.cross(across, down)[1:]).sum(axis=1)))
    return step if step > 10 * SAME_PLACE_MM and advance > 0.9 * step else None
