"""Large vessels that plainly go on where their mask stops, as in a shadow."""

from collections.abc import Sequence

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.ridges import carry_on, look_beyond, ridge_depths, rough_widths
from coronaria.arrays import BoolArray, ByteArray, FloatArray
from coronaria.lumen.path import median, quantile, sample
from coronaria.lumen.tree import Branch

MAX_ENDS = 4
LARGE_SHARE, MIN_RADIUS_PX = 0.5, 2.6
"""An end is large when it has this share of the widest end's radius, and this radius."""
MIN_CARRIED_ON = 0.5
STEP_PX, MAX_STEPS = 40, 8
MIN_DEPTH, ALIKE_WIDTH = 0.55, (0.75, 1.3)
"""What a step must reach of the vessel's own; the catheter is narrower."""


def extended(canvas: Canvas, vessel: BoolArray, branches: Sequence[Branch]) -> BoolArray | None:
    """Return the mask with its large ends carried on, or None when none goes on."""
    ends = []
    for branch in branches:
        for turn, free in ((1, branch.free_end), (-1, branch.parent is None)):
            if free and len(branch.points) >= STEP_PX:
                radius = quantile(branch.radius_px[::turn][-2 * STEP_PX :], 0.75)
                ends.append((radius, branch.points[::turn][-STEP_PX:]))
    ends.sort(key=lambda end: -end[0])
    grown, found = vessel.astype(np.uint8), False
    for radius, points in ends[:MAX_ENDS]:
        if radius >= max(LARGE_SHARE * ends[0][0], MIN_RADIUS_PX) and len(
            added := _onward(canvas, grown, points, radius)
        ):
            cv2.polylines(grown, [np.rint(added).astype(np.int32)], False, 1, round(2 * radius))
            found = True
    return grown > 0 if found else None


def _onward(canvas: Canvas, taken: ByteArray, points: FloatArray, radius: float) -> FloatArray:
    """One weak step may lie between two good ones, since that is what a lesion looks like."""
    if look_beyond(canvas, points, 2 * radius)[1] < MIN_CARRIED_ON:
        return points[:0]
    depth = median(ridge_depths(canvas, points, radius))
    width = median(rough_widths(canvas, points))
    path, good, weak = points, len(points), False
    for _ in range(MAX_STEPS):
        step = carry_on(canvas, path, STEP_PX)
        stops = sample(canvas.margin_px, step) < radius
        stops |= (sample(taken, step) > 0.5) & (np.arange(len(step)) >= 3 * radius)
        step = step[: stops.argmax() + 1] if stops.any() else step
        if len(step) < 2 * radius:
            break
        path = np.vstack([path, step])
        latter = step[len(step) // 2 :]
        share = quantile(ridge_depths(canvas, latter, radius), 0.25) / max(depth, 1e-9)
        if (
            share > MIN_DEPTH
            and ALIKE_WIDTH[0] < median(rough_widths(canvas, latter)) / width < ALIKE_WIDTH[1]
        ):
            good, weak = len(path), False
        elif weak:
            break
        else:
            weak = True
        if stops.any():
            break
    return path[len(points) - 1 : good] if good > len(points) else path[:0]
