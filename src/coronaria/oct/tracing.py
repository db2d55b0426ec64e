"""From probability maps to the edges on each A-line, and from those to outlines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.filters.layouts.polar import Polar
from coronaria.lumen.path import smooth
from coronaria.oct.outlines import arcs_of, as_outline, band, without_gaps
from coronaria.results.oct import CAP, LIPID, LUMEN, VASA, FrameMarks, Outline

MIN_ARC_DEG = 10
"""Shorter runs of lipid are specks, and shorter gaps in it are closed."""
_MIN_VESSEL_SAMPLES = 6
_FAR_EDGE_LINES = 2
"""Lipid's far edge lies where there is no signal, so it is smoothed over this many A-lines."""
_SAME_EDGE = 0.03
"""Of the disc's radius: a cap's end and the lipid's start that lie closer are one edge."""
_LIKE_NEIGHBOUR = 0.08
"""Of the disc's radius: frames whose walls lie further apart show different places, and steady nothing."""


@dataclass(frozen=True, slots=True)
class Trace:
    """One frame, with a value for each A-line. Depths are in columns of the polar grid."""

    wall: FloatArray
    lipid: FloatArray
    """The probability of lipid, over the model's threshold for it."""
    cap: FloatArray
    core: FloatArray
    """From the wall to the start of the lipid, and to its end."""
    vasa: tuple[Outline, ...]


def trace(maps: Mapping[str, FloatArray], thresholds: Mapping[str, float], polar: Polar) -> Trace:
    """Find the edges, to a fraction of a column, in maps of one turn."""
    lumen = maps[LUMEN]
    wall = _crossing(lumen, np.cumsum(lumen - thresholds[LUMEN], axis=1).argmax(axis=1), thresholds[LUMEN])
    peak, start, end = _extent(maps[LIPID])
    _, _, cap_end = _extent(maps[CAP])
    start = np.where(np.abs(cap_end - start) < _SAME_EDGE * polar.size[1], (cap_end + start) / 2, start)
    cap = np.maximum(start - wall, 1)
    vasa = _blobs(maps[VASA] >= thresholds[VASA], polar)
    return Trace(wall, peak / thresholds[LIPID], cap, np.maximum(end - wall, cap + 1), vasa)


def steadied(own: Trace, before: Trace | None, after: Trace | None, polar: Polar) -> Trace:
    """Let like neighbours vote on where lipid is and on its cap. The lumen beats, so it is left alone."""
    like = [
        other
        for other in (before, after)
        if other and np.abs(other.wall - own.wall).mean() < _LIKE_NEIGHBOUR * polar.size[1]
    ]
    if not like:
        return own
    lipid = (2 * own.lipid + sum(other.lipid for other in like)) / (2 + len(like))
    caps = [np.where(other.lipid >= 1, other.cap, own.cap) for other in like]
    cap = np.median([own.cap, *caps], axis=0) if len(like) == 2 else own.cap
    # Where the frame itself shows next to nothing, it has no edges to draw.
    return replace(own, lipid=lipid * (own.lipid > 0.1), cap=cap, core=np.maximum(own.core, cap + 1))


def outlined(found: Trace, polar: Polar) -> FrameMarks:
    every = np.arange(polar.lines)
    caps, edges, cores = [], [], []
    for lines in arcs_of(_without_specks(found.lipid >= 1)):
        sure = found.lipid[lines] >= 1
        along = np.arange(len(lines))
        cap, core = (np.interp(along, along[sure], each[lines][sure]) for each in (found.cap, found.core))
        # An A-line stands for half a step to either side of it.
        places = np.concatenate([lines[:1] - 0.5, lines, lines[-1:] + 0.5])
        wall = found.wall[lines]
        core = np.maximum(smooth(wall + core, _FAR_EDGE_LINES) - wall, cap + 1)
        inner, middle, outer = (
            polar.points(places, np.pad(wall + depth, 1, mode="edge")) for depth in (0, cap, core)
        )
        caps.append(band(inner, middle))
        edges.append(as_outline(middle[1:-1], closed=False))
        cores.append(band(middle, outer))
    return FrameMarks(
        lumen=as_outline(polar.points(every, found.wall)),
        fibrous_cap=tuple(caps),
        cap_edges=tuple(edges),
        lipid_core=tuple(cores),
        vasa_vasorum=found.vasa,
    )


def _crossing(values: FloatArray, before: np.ndarray, level: FloatArray | float) -> FloatArray:
    """Return where each row passes `level` between the column `before` and the next."""
    rows, last = np.arange(len(values)), values.shape[1] - 1
    one, other = values[rows, before.clip(0, last)], values[rows, (before + 1).clip(0, last)]
    share = np.divide(one - level, one - other, out=np.full_like(one, 0.5), where=one != other)
    return np.asarray(before + 0.5 + share.clip(0, 1), np.float32)


def _extent(values: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each row's peak, and where it first and last passes half of that."""
    peak = values.max(axis=1)
    high = values >= peak[:, None] / 2
    first, last = high.argmax(axis=1), values.shape[1] - 1 - high[:, ::-1].argmax(axis=1)
    return peak, _crossing(values, first - 1, peak / 2), _crossing(values, last, peak / 2)


def _without_specks(present: BoolArray) -> BoolArray:
    shortest = MIN_ARC_DEG * len(present) / 360
    return without_gaps(~without_gaps(~present, shortest), shortest)


def _blobs(inside: BoolArray, polar: Polar) -> tuple[Outline, ...]:
    if not inside.any():
        return ()
    start = int(inside.any(axis=1).argmin())
    # Traced at three times the size, an outline runs near the samples' borders and not through their centres.
    fine = np.roll(inside, -start, axis=0).astype(np.uint8).repeat(3, axis=0).repeat(3, axis=1)
    contours = cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    kept = [(each[:, 0] + 0.5) / 3 for each in contours if cv2.contourArea(each) >= 9 * _MIN_VESSEL_SAMPLES]
    return tuple(as_outline(polar.points(each[:, 1] - 0.5 + start, each[:, 0])) for each in kept)
