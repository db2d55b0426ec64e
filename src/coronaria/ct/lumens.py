"""From marks to measured lumens: the part of measuring that a reader's corrections do not change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.ct.alignment import matched_places, straight_places
from coronaria.ct.expectations import Optics
from coronaria.ct.fit import Edges, fit_edges
from coronaria.ct.joining import Lumen, View, join
from coronaria.ct.straightening import ANGLES_RAD, VIEWS, Block
from coronaria.ct.strips import Strip, cut_strip, grey_values
from coronaria.ct.survey import survey
from coronaria.lumen.edges import half_maximum
from coronaria.lumen.path import resample, sample, smooth
from coronaria.lumen.recent import keeping_recent
from coronaria.results.ct import CtMarks, ViewMarks
from coronaria.scans.scan import Scan


@dataclass(frozen=True, slots=True)
class Lumens:
    each: Sequence[Lumen]
    block: Block | None = None


@keeping_recent
def measured_lumens(scan: Scan, marks: CtMarks, method: str) -> Lumens:
    if marks.kind == "views":
        return Lumens([_in_views(scan, marks, method)])
    block = Block(scan, marks)
    return Lumens(_in_block(scan, marks, block, method), block)


def _in_views(scan: Scan, marks: CtMarks, method: str) -> Lumen:
    traced = sorted(
        (view for view in marks.views if view.centreline_px), key=lambda view: len(view.centreline_px)
    )
    # The others are matched to a long one, but not to the longest, which may have strayed.
    traced.insert(0, traced.pop(3 * (len(traced) - 1) // 4 if len(traced) > 3 else -1))
    strips = [_view_strip(scan, view) for view in traced]
    sizes = np.array([np.quantile(strip.healthy_px, 0.75) for strip in strips])
    shapes = {view.masks["lumen"].shape for view in traced}
    # Views saved at different magnifications differ in size, and so does the artery in them.
    zooms = np.where((len(shapes) > 1) & (np.abs(np.log(sizes / sizes[0])) > 0.2), sizes / sizes[0], 1)
    shared = scan.in_hounsfield and (zooms == 1).all()
    groups = [strips] if shared else [[strip] for strip in strips]
    fitted = [
        (optics, each)
        for group in groups
        for optics in [survey(group)]
        for each in _edges(group, optics, method)
    ]
    points = [strip.points for strip in strips]
    places = straight_places(points, sizes[0]) if len(shapes) == 1 else None
    if len(strips) == 1:
        places = [np.arange(len(points[0]), dtype=float)]
    places = places or matched_places(points, [edges.radius for _, edges in fitted], zooms)
    return join(
        [
            View(
                view.frame,
                strip,
                *fit,
                np.maximum.accumulate(place),
                zoom,
                _marked(view, np.array(view.centreline_px)),
            )
            for view, strip, fit, place, zoom in zip(traced, strips, fitted, places, zooms, strict=True)
        ]
    )


def _view_strip(scan: Scan, view: ViewMarks) -> Strip:
    picture, aspect = grey_values(scan.frames[view.frame - 1]), scan.calibration.pixel_aspect
    if aspect != 1:
        size = (picture.shape[1], round(len(picture) * aspect))
        picture = np.asarray(
            cv2.warpAffine(picture, np.diag([1, aspect, 1])[:2], size, flags=cv2.INTER_CUBIC)
        )
    points = np.array(view.centreline_px) * [1, aspect]
    return cut_strip(picture, points, np.array(view.radius_px), in_hounsfield=scan.in_hounsfield)


def _in_block(scan: Scan, marks: CtMarks, block: Block, method: str) -> list[Lumen]:
    asked = {view.frame: view for view in marks.views}
    lumens: list[Lumen] = []
    for number, course in enumerate(marks.courses):
        rows = np.arange(len(block.axis(course)))
        step = max(1, float(np.quantile(course.radius, 0.75)) / block.pixel / 4)
        points = resample(np.array([[block.reach, 0], [block.reach, rows[-1]]], float), step)
        radius = (
            np.interp(points[:, 1], np.linspace(0, rows[-1], len(course.radius)), course.radius) / block.pixel
        )
        cut = partial(cut_strip, points=points, radius_px=radius, in_hounsfield=scan.in_hounsfield)
        strips = [cut(block.view(course, index)) for index in range(VIEWS)]
        like = lumens[course.parent].main.optics if course.is_branch and course.parent is not None else None
        optics = survey(strips, like)
        edges = _edges(strips, optics, method)
        if (lifts := _lifts(strips[0], edges, optics)) is not None:
            strips = [
                cut(block.view(course, at, np.interp(rows, points[:, 1], lift)))
                for at, lift in enumerate(lifts)
            ]
            edges = _edges(strips, optics, method)
        frames = range(number * VIEWS + 1, (number + 1) * VIEWS + 1)
        views = [
            View(frame, strip, optics, own, points[:, 1], 1, _marked(asked.get(frame), points))
            for frame, strip, own in zip(frames, strips, edges, strict=True)
        ]
        lumens.append(join(views))
    return lumens


def _lifts(strip: Strip, edges: Sequence[Edges], optics: Optics) -> FloatArray | None:
    """Return how far each view must move to cut an eccentric lumen in the middle; None if there is none."""
    # A view that misses the lumen finds it thin, and says little about where it lies.
    centres, trust = np.array([each.centre for each in edges]), np.array([each.radius for each in edges])
    ways = np.column_stack([np.cos(ANGLES_RAD), np.sin(ANGLES_RAD)])
    system = np.einsum("vp,vi,vj->pij", trust, ways, ways)
    offset = np.linalg.solve(system, ((trust * centres).T @ ways)[..., None])[..., 0]
    offset = smooth(offset, strip.points_per_radius / 2)
    healthy = strip.healthy_px * optics.mask_scale
    if not ((np.hypot(*offset.T) > 0.15 * healthy) & (trust.mean(axis=0) < 0.75 * healthy)).any():
        return None
    # Offsets count to the right of the way down a reformat, which is against its columns.
    return np.asarray(ways[:, ::-1] * [1, -1] @ offset.T)


def _edges(strips: Sequence[Strip], optics: Optics, method: str) -> list[Edges]:
    """The wall always comes from the fit; the paper's method gives the lumen."""
    fitted = fit_edges(strips, optics)
    return (
        fitted
        if method == "fit"
        else [_at_half_maximum(*pair, optics) for pair in zip(strips, fitted, strict=True)]
    )


def _at_half_maximum(strip: Strip, fitted: Edges, optics: Optics) -> Edges:
    blood = np.linspace(*optics.blood, len(strip.values))[:, None]
    calcium = strip.values > blood + 0.25 * (blood - optics.fat) + 2 * optics.noise
    values = np.where(calcium, optics.fat, strip.values)
    reach = strip.offsets[:, -1]
    left, right = half_maximum(values, strip.offsets[0] / reach[0], 0.6 * strip.healthy_px / reach)
    return replace(fitted, centre=(left + right) / 2 * reach, radius=(right - left) / 2 * reach)


def _marked(view: ViewMarks | None, points: FloatArray) -> dict[str, BoolArray]:
    masks = view.masks if view else {}
    return {
        name: sample(cv2.dilate(mask.array(), np.ones((3, 3))), points) > 0.5 for name, mask in masks.items()
    }
