"""Label pictures from a reviewed result. Whatever no reader confirmed stays unknown."""

from collections.abc import Iterable

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.datasets.samples import UNKNOWN
from coronaria.filters.polygons import fill
from coronaria.filters.steps import window
from coronaria.lumen.path import normals, point_labels, runs
from coronaria.lumen.points import measured_points
from coronaria.oct.corrections import corrected_frames
from coronaria.oct.masks import target_masks
from coronaria.reports.wording import SIGNIFICANT_PERCENT
from coronaria.results.corrections import DrawOutline, SetLipidArc
from coronaria.results.findings import Lesion, Vessel
from coronaria.results.marks import Marks
from coronaria.results.oct import CAP, LIPID, LUMEN, UNUSABLE, VASA
from coronaria.results.result import Result
from coronaria.results.segments import SEGMENTS_BY_NAME

Shape = tuple[int, int]

_RIM, _SURROUNDINGS = 0.4, 2.0
"""In reference diameters beyond a confirmed edge: never lumen, and lumen only where a branch may run."""

_FAINTEST_BRANCH = 0.3
"""As a share of the contrast of the confirmed vessels."""


def section_targets(marks: Marks, result: Result) -> dict[int, frozenset[str]]:
    """Return what is confirmed on each frame of a pullback."""
    known: dict[int, set[str]] = {each.frame: set() for each in result.frames}
    for frame in result.review.frames if result.review else ():
        known[frame].add(LUMEN)
    for frame in result.review.plaque_frames if result.review else ():
        known[frame] |= {CAP, LIPID, VASA}
    for correction in marks.corrections:
        if isinstance(correction, DrawOutline | SetLipidArc):
            known[correction.frame].add(correction.target if isinstance(correction, DrawOutline) else LIPID)
    usable = {
        each.frame: frozenset(known[each.frame] & {LUMEN} if "stented" in each.flags else known[each.frame])
        for each in result.frames
        if UNUSABLE.isdisjoint(each.flags)
    }
    return {frame: targets for frame, targets in usable.items() if targets}


def section_labels(marks: Marks, result: Result, frame: int, picture: Array) -> dict[str, ByteArray]:
    masks = target_masks(corrected_frames(marks)[frame - 1], picture.shape[:2])
    return {target: masks[target] for target in section_targets(marks, result)[frame]}


def vessel_targets(result: Result) -> dict[int, frozenset[str]]:
    """Return what is confirmed on each frame of an angiogram, or each CT view."""
    known: dict[int, set[str]] = {}
    for index, vessel in enumerate(result.vessels):
        if _confirmed_points(result, index).any():
            names = known.setdefault(vessel.frame, {"lumen" if result.ct else "vessel", "stenosis"})
            if result.review and result.angio and vessel.frame in result.review.frames:
                names.add("segments")
            if result.review and result.ct and vessel.frame in result.review.plaque_frames:
                names.add("plaque")
    return {frame: frozenset(names) for frame, names in known.items()}


def vessel_labels(marks: Marks, result: Result, frame: int, picture: Array) -> dict[str, ByteArray]:
    """A reader confirms edges, not that no vessel was missed, so only their surroundings are background."""
    shape = picture.shape[:2]
    lumen, rim, around, doubtful = np.zeros((4, *shape), bool)
    names = np.full(shape, UNKNOWN, np.uint8)
    vessels = {index: vessel for index, vessel in enumerate(result.vessels) if vessel.frame == frame}
    for index, vessel in reversed(vessels.items()):
        points, width = _confirmed_points(result, index), float(np.median(vessel.reference_px))
        body = _body(vessel, runs(points), shape)
        lumen |= body
        distance = cv2.distanceTransform((~body).astype(np.uint8), cv2.DIST_L2, 3)
        rim |= distance <= _RIM * width
        around |= distance <= _SURROUNDINGS * width
        doubtful |= _tube(vessel, runs(~points), shape, 1.5)
        labels = point_labels(vessel.segments, len(points))
        for name in SEGMENTS_BY_NAME.keys() & set(labels):
            names[_body(vessel, runs(points & (labels == name)), shape)] = SEGMENTS_BY_NAME[name].id
    if marks.angio:
        around &= (marks.angio.masks["vessel"].array() == 0) & ~_dark_lines(picture, lumen)
    background = (rim | around) & ~doubtful & ~lumen
    clear = np.where(lumen | background, 0, UNKNOWN).astype(np.uint8)

    stenosis, plaque = clear.copy(), clear.copy()
    for lesion in reversed(result.lesions):
        if lesion.vessel in vessels:
            stenosis[_tube(vessels[lesion.vessel], [lesion.extent], shape, 1)] = _stenosis_label(lesion)
    for found in (each for artery in result.ct.arteries for each in artery.plaques) if result.ct else ():
        if found.vulnerable and found.vessel in vessels:
            plaque[_tube(vessels[found.vessel], [found.extent], shape, found.remodelling_index or 1)] = 1
    whole = np.where(lumen, 1, clear)
    pictures = {"vessel": whole, "lumen": whole, "segments": np.where(lumen, names, clear)}
    pictures |= {"stenosis": stenosis, "plaque": plaque}
    return {name: pictures[name] for name in vessel_targets(result)[frame]}


def _dark_lines(picture: Array, lumen: BoolArray) -> BoolArray:
    """Return what may be a small branch that nobody outlined, lest the model be taught to miss it."""
    side = max(picture.shape) // 24 | 1
    grey = cv2.GaussianBlur(window.apply(picture), (0, 0), side / 14)
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
    return np.asarray(depth > _FAINTEST_BRANCH * np.median(depth[lumen] if lumen.any() else depth))


def _stenosis_label(lesion: Lesion) -> int:
    """Labelled sets mark the significant lesions. A milder one is neither such a lesion nor healthy."""
    is_significant = lesion.diameter_stenosis_percent >= SIGNIFICANT_PERCENT
    return 1 if is_significant and lesion.evidence.finding == "confirmed" else UNKNOWN


def _confirmed_points(result: Result, index: int) -> BoolArray:
    vessel = result.vessels[index]
    points = np.full(len(vessel.centreline_px), bool(result.review and vessel.frame in result.review.frames))
    for lesion in (*result.lesions, *result.targets):
        if lesion.vessel == index and lesion.evidence.sizing == "confirmed":
            points[lesion.extent[0] : lesion.extent[1] + 1] = True
    return np.asarray(points & measured_points(vessel))


def _between(
    left: FloatArray, right: FloatArray, spans: Iterable[tuple[int, int]], shape: Shape
) -> BoolArray:
    # `fill` counts from the first pixel's corner, and a result from its centre.
    return fill(
        [np.vstack([left[a : b + 1], right[a : b + 1][::-1]]) + 0.5 for a, b in spans if b > a], shape
    )


def _body(vessel: Vessel, spans: Iterable[tuple[int, int]], shape: Shape) -> BoolArray:
    return _between(np.array(vessel.left_edge_px), np.array(vessel.right_edge_px), spans, shape)


def _tube(vessel: Vessel, spans: Iterable[tuple[int, int]], shape: Shape, diameters: float) -> BoolArray:
    """Return stretches of a vessel at a multiple of their reference width."""
    centre = np.array(vessel.centreline_px)
    reach = normals(centre) * np.array(vessel.reference_px)[:, None] * diameters / 2
    return _between(centre - reach, centre + reach, spans, shape)
