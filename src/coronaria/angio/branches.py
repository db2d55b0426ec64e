"""A vessel mask's centrelines, checked against the grey values."""

from dataclasses import replace

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.extension import extended
from coronaria.angio.profiles import without_notches
from coronaria.angio.ridges import follow_ridge, look_beyond, ridge_depths, rough_widths
from coronaria.angio.stumps import MAX_CARRIED_ON
from coronaria.arrays import BoolArray
from coronaria.lumen.path import median, quantile
from coronaria.lumen.tree import Branch, trace_tree
from coronaria.results.base import Point

MAX_GAP_PX, GAP_LEAD_PX = 60, 8
MIN_AREA_PX = 24
END_POINTS = 60
ALIKE_ENDS, WIDER_END = 0.85, 1.12
"""Ratios of a trunk's last width to its first."""


def find_branches(canvas: Canvas, vessel: BoolArray, ostium: Point | None, *, extend: bool) -> list[Branch]:
    """`extend` lets a vessel be followed beyond its mask."""
    vessel = _tidy(vessel)
    branches = trace_tree(vessel, root_px=ostium, max_gap_px=MAX_GAP_PX)
    if extend and (longer := extended(canvas, vessel, branches)) is not None:
        vessel = _tidy(longer)
        branches = trace_tree(vessel, root_px=ostium, max_gap_px=MAX_GAP_PX)
    if branches and _runs_backwards(canvas, branches[0]):
        branches = trace_tree(vessel, root_px=tuple(branches[0].points[-1].tolist()), max_gap_px=MAX_GAP_PX)
    return [_unpinched(canvas, _across_gaps(canvas, branch)) for branch in branches]


def _tidy(vessel: BoolArray) -> BoolArray:
    """Drop specks and fill pinholes."""
    tidy = vessel.astype(np.uint8)
    outlines, family = cv2.findContours(tidy, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, outline in enumerate(outlines):
        is_hole = bool(family[0, number, 3] >= 0)
        if cv2.contourArea(outline) < MIN_AREA_PX and (is_hole or cv2.arcLength(outline, True) < MIN_AREA_PX):
            cv2.fillPoly(tidy, [outline], int(is_hole))
    return tidy > 0


def _runs_backwards(canvas: Canvas, trunk: Branch) -> bool:
    """A stump is as wide as an ostium, but only at the ostium does something, the catheter, carry on."""
    if not trunk.free_end:
        return False
    ends = trunk.points[:END_POINTS], trunk.points[-END_POINTS:]
    start, end = (quantile(rough_widths(canvas, points), 0.6) for points in ends)
    masked = [quantile(part, 0.7) for part in (trunk.radius_px[:END_POINTS], trunk.radius_px[-END_POINTS:])]
    if masked[1] < ALIKE_ENDS * masked[0]:
        return False
    behind, ahead = (
        look_beyond(canvas, points, 2 * masked[1])[1] for points in (trunk.points[::-1], trunk.points)
    )
    return end > WIDER_END * start or behind < min(MAX_CARRIED_ON, ahead / 2)


def _across_gaps(canvas: Canvas, branch: Branch) -> Branch:
    """A bridge is drawn blind, and the thread of an eccentric lesion runs along one wall."""
    points = branch.points.copy()
    for first, last in branch.bridged:
        part = slice(max(first - GAP_LEAD_PX, 0), last + GAP_LEAD_PX + 1)
        reach = max(branch.radius_px[part].max(), 3) + 0.1 * (last - first)
        points[part] = follow_ridge(canvas, points[part], reach, pinned=(0, -1), slack=0.5)
    return replace(branch, points=points)


def _unpinched(canvas: Canvas, branch: Branch) -> Branch:
    """Where the mask pinches but the vessel stays dark, widen the radius, or its edges would be missed."""
    radius = branch.radius_px
    healthy = without_notches(radius, MAX_GAP_PX + 21)
    pinched = radius < 0.7 * healthy
    if not pinched.any() or pinched.all():
        return branch
    depth = ridge_depths(canvas, branch.points, healthy)
    rate = max(median((depth / radius)[~pinched]), 1e-6)
    return replace(branch, radius_px=np.where(pinched, np.clip(depth / rate, radius, healthy), radius))
