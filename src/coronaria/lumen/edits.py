"""A reader's corrections to a vessel itself: its edges, its names and its marked stretches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coronaria.errors import InputError
from coronaria.lumen.path import nearest, point_labels, runs, stretches
from coronaria.lumen.profile import Profile
from coronaria.results.base import Point
from coronaria.results.corrections import Correction, MarkStretch, MoveContour, RenameSegment
from coronaria.results.findings import Stretch

UNREADABLE = "marked unreadable"
CLICK_DIAMETERS = 1.5
"""How far from a centreline a click may land."""


def find_vessel(
    profiles: Sequence[Profile], frame: int, *points: Point, slack: float = CLICK_DIAMETERS
) -> tuple[int, list[int]] | None:
    """Return the vessel that passes nearest to all the points, and its own point beside each."""
    found, least = None, np.inf
    for number, profile in enumerate(profiles):
        if profile.frame == frame:
            indices, distances = zip(
                *(nearest(profile.centreline_px, point) for point in points), strict=True
            )
            reach = slack * np.nanquantile(profile.diameter_px, 0.9) + 3
            if max(distances) < min(least, reach):
                found, least = (number, list(indices)), max(distances)
    return found


def locate(profiles: Sequence[Profile], frame: int, *points: Point) -> tuple[int, list[int]]:
    """As `find_vessel`, for a correction that means nothing off a vessel."""
    if found := find_vessel(profiles, frame, *points):
        return found
    places = " and ".join(f"({x:.0f}, {y:.0f})" for x, y in points)
    raise InputError(f"no measured vessel passes {places}; click nearer to one vessel's centreline")


def edit_profiles(
    profiles: Sequence[Profile], corrections: Sequence[Correction], pixel_aspect: float
) -> list[Profile]:
    edited = list(profiles)
    for correction in corrections:
        match correction:
            case MoveContour():
                number, _ = locate(edited, correction.frame, correction.position_px)
                edited[number] = _move_contour(edited[number], correction, pixel_aspect)
            case RenameSegment():
                number, (point,) = locate(edited, correction.frame, correction.position_px)
                edited[number] = _rename(edited[number], point, correction.name)
            case MarkStretch():
                number, ends = locate(edited, correction.frame, correction.start_px, correction.end_px)
                edited[number] = _mark(edited[number], Stretch(min(ends), max(ends), correction.what))
    return edited


def _move_contour(profile: Profile, move: MoveContour, pixel_aspect: float) -> Profile:
    drawn, square = np.array(move.edge_px, float).reshape(-1, 2), np.array([1, pixel_aspect])
    if not len(drawn) or not np.isfinite(drawn).all():
        raise InputError("the moved contour has no usable points; drag it again")
    centre = profile.centreline_px * square
    tangents = np.gradient(centre, axis=0)
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)

    # Each drawn point belongs to the centreline point on whose normal it lies. Inside a bend several
    # normals meet, so a run of consecutive points that fits them all is taken first.
    spans = drawn[:, None] * square - centre
    misfit = np.abs(np.einsum("ijk,jk->ij", spans, tangents)) + 0.05 * np.linalg.norm(spans, axis=2)
    shifts = [np.trace(misfit, start) for start in range(len(centre) - len(drawn) + 1)]
    owners = np.arange(len(drawn)) + (np.argmin(shifts) if shifts else 0)
    if not shifts or min(shifts) > misfit.min(axis=1).sum() + 0.4 * len(drawn):
        owners = misfit.argmin(axis=1)
    order = np.argsort(owners, kind="stable")
    moved = np.arange(owners.min(), owners.max() + 1)

    left, right, diameter = (
        profile.left_edge_px.copy(),
        profile.right_edge_px.copy(),
        profile.diameter_px.copy(),
    )
    edge = left if move.side == "left" else right
    edge[moved] = np.column_stack([np.interp(moved, owners[order], axis) for axis in drawn[order].T])
    diameter[moved] = np.linalg.norm((right - left)[moved] * square, axis=1)
    reasons = point_labels(profile.unmeasured, len(diameter))
    reasons[moved] = ""
    return replace(
        profile,
        left_edge_px=left,
        right_edge_px=right,
        diameter_px=diameter,
        unmeasured=stretches(reasons),
        drawn=(*profile.drawn, Stretch(int(moved[0]), int(moved[-1]), move.side)),
    )


def _rename(profile: Profile, point: int, name: str) -> Profile:
    names = point_labels(profile.segments, len(profile.diameter_px))
    first, last = next(run for run in runs(names == names[point]) if run[0] <= point <= run[1])
    names[first : last + 1] = name
    return replace(profile, segments=stretches(names))


def _mark(profile: Profile, stretch: Stretch) -> Profile:
    if stretch.label != "unreadable":
        return replace(profile, marked=(*profile.marked, stretch))
    reasons = (*profile.unmeasured, Stretch(stretch.first, stretch.last, UNREADABLE))
    return replace(profile, unmeasured=stretches(point_labels(reasons, len(profile.diameter_px))))
