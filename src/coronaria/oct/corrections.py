"""A reader's corrections to single frames, and the frames that a user has marked."""

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import FloatArray
from coronaria.errors import InputError
from coronaria.lumen.path import resample
from coronaria.oct.outlines import (
    DIRECTIONS,
    RAYS,
    arcs_of,
    area_and_centre,
    as_outline,
    band,
    crossings,
    distances_to,
    without_gaps,
)
from coronaria.oct.section import lumen_shape
from coronaria.results.corrections import DrawOutline, MarkFrames, SetLipidArc
from coronaria.results.marks import Marks
from coronaria.results.oct import Flag, FrameMarks, Outline

_SIDE_SLOPE = 0.6
"""A cap's outline that leaves the lumen faster than this runs along its side, not along its far edge."""
_DRAWN_CAP, _DRAWN_CORE = 0.15, 0.6
"""Of the lumen's radius: where lipid is drawn when only its arc is known. Nothing is measured from these."""


def corrected_frames(marks: Marks) -> list[FrameMarks]:
    frames = list(marks.oct.frames if marks.oct else ())

    def flag(first: int, last: int, what: Flag) -> None:
        for index in frame_indices(first, last, len(frames)):
            frames[index] = replace(frames[index], flags=tuple(dict.fromkeys((*frames[index].flags, what))))

    for first, last in marks.options.stented_frames:
        flag(first, last, "stented")
    for correction in marks.corrections:
        match correction:
            case MarkFrames(what="excluded" | "stented" as what):
                flag(correction.frame, correction.last_frame, what)
            case DrawOutline() | SetLipidArc():
                (index,) = frame_indices(correction.frame, correction.frame, len(frames))
                frames[index] = _corrected(frames[index], correction)
    return frames


def frame_indices(one: int, other: int, count: int) -> range:
    """Return the indices from one frame number to another, in either order."""
    first, last = sorted((one, other))
    if first < 1 or last > count:
        raise InputError(f"frame {first if first < 1 else last} is not in this pullback; use 1 to {count}")
    return range(first - 1, last)


def _corrected(frame: FrameMarks, correction: DrawOutline | SetLipidArc) -> FrameMarks:
    if isinstance(correction, DrawOutline):
        points = np.array(correction.outline_px, float)
        if len(points) and not (np.isfinite(points).all() and area_and_centre(points)[0] >= 1):
            raise InputError("that outline encloses nothing; draw three or more points around the region")
        if correction.target == "lumen":
            # Whoever can outline a lumen can read it, whatever the model made of the frame.
            kept = tuple(flag for flag in frame.flags if flag in ("excluded", "stented"))
            return replace(frame, lumen=correction.outline_px, flags=kept)
    if not frame.lumen:
        raise InputError(
            f"frame {correction.frame} has no lumen to measure plaque from; draw the lumen first"
        )
    if isinstance(correction, SetLipidArc):
        return _with_lipid_arc(frame, correction)
    caps, edges = list(frame.fibrous_cap), list(frame.cap_edges)
    replaced = slice(None) if correction.part is None else slice(correction.part, correction.part + 1)
    caps[replaced] = drawn = [correction.outline_px] if correction.outline_px else []
    edges[replaced] = [_far_edge(np.array(cap, float), np.array(frame.lumen)) for cap in drawn]
    return replace(frame, fibrous_cap=tuple(caps), cap_edges=tuple(edges))


def _far_edge(cap: FloatArray, lumen: FloatArray) -> Outline:
    """Return the part of a cap's outline that face away from the lumen, without its sides and tips."""
    points = resample(np.concatenate([cap, cap[:1]]))[:-1]
    depth = distances_to(lumen, points)
    centre = lumen_shape(lumen).centre
    outwards = (points - centre) / np.hypot(*(points - centre).T)[:, None].clip(1e-6)
    # An outline that a reader has dragged can zigzag, so short breaks in the far edge are bridged.
    leaves_cap = without_gaps(distances_to(cap, points + 0.5 * outwards) > 0, len(points) // 12)
    level = np.abs(np.roll(depth, -1) - np.roll(depth, 1)) / 2 < _SIDE_SLOPE
    for run in sorted(arcs_of(leaves_cap & (depth > 0)), key=len, reverse=True):
        body = np.flatnonzero(level[run] & (depth[run] > 0.6 * np.median(depth[run])))
        if len(body) > 2:
            return as_outline(points[run[body[0] : body[-1] + 1]], closed=False)
    raise InputError("that cap has no edge that runs along the wall; draw it just outside the lumen")


def _with_lipid_arc(frame: FrameMarks, arc: SetLipidArc) -> FrameMarks:
    if not (0 <= arc.arc_deg <= 360 and np.isfinite(arc.start_deg)):
        raise InputError(f"a lipid arc of {arc.arc_deg:g} degrees cannot be; give 0 to 360")
    if round(arc.arc_deg) == 0:
        return replace(frame, lipid_core=(), fibrous_cap=(), cap_edges=())
    lumen = lumen_shape(np.array(frame.lumen))
    edge = crossings([np.array(each) - lumen.centre for each in frame.cap_edges], closed=False)[0]
    cap = edge - lumen.radii
    known = np.flatnonzero(cap > 0)
    rays = (round(arc.start_deg) + np.arange(round(arc.arc_deg))) % RAYS
    depth = np.interp(rays, known, cap[known], period=RAYS) if known.size else _DRAWN_CAP * lumen.diameter / 2
    inner = np.pad(lumen.radii[rays] + depth, 1, mode="edge")[:, None]
    ends = np.radians([rays[0], rays[-1] + 1])
    first, last = np.stack([np.cos(ends), np.sin(ends)], axis=1)
    directions = np.vstack([first, DIRECTIONS[rays], last])
    outer = inner + _DRAWN_CORE * lumen.diameter / 2
    return replace(
        frame, lipid_core=(band(lumen.centre + inner * directions, lumen.centre + outer * directions),)
    )
