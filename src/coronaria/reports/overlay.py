"""What was measured on one frame, as SVG in the picture's own pixels."""

from collections.abc import Iterator, Sequence
from math import copysign, dist

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from coronaria.lumen.path import normals, runs
from coronaria.lumen.points import measured_points, narrowest_point
from coronaria.reports.charts import path_data
from coronaria.reports.details import labelled_lesions
from coronaria.reports.markup import joined, tag
from coronaria.reports.wording import severity, short_name
from coronaria.results.base import Point
from coronaria.results.ct import Plaque
from coronaria.results.findings import Lesion, Occlusion, Vessel
from coronaria.results.oct import OctFrame
from coronaria.results.result import Result
from coronaria.results.segments import UNNAMED

_NAME_ROOM_PX = 30
_ARC_OFFSET = 1.12
"""A lipid arc is drawn this far out, as a multiple of the lumen's largest radius."""


def overlay(result: Result, frame: int) -> Markup:
    vessels = [vessel for vessel in result.vessels if vessel.frame == frame]
    shapes = [*(shape for vessel in vessels for shape in _vessel(vessel)), *_names(vessels)]
    for label, lesion in reversed(labelled_lesions(result)):
        if lesion.frame == frame and lesion.vessel is not None:
            shapes.append(_lesion(label, lesion, result.vessels[lesion.vessel]))
    shapes += [_occlusion(each) for each in result.possible_occlusions if each.frame == frame]
    for plaque in (each for artery in result.ct.arteries for each in artery.plaques) if result.ct else ():
        if result.vessels[plaque.vessel].frame == frame:
            shapes.append(_plaque(plaque, result.vessels[plaque.vessel]))
    if result.frames:
        shapes += _cross_section(result.frames[frame - 1])
    return tag("g", joined(shapes), class_="overlay")


def _vessel(vessel: Vessel) -> Iterator[Markup]:
    measured = measured_points(vessel)
    for first, last in runs(measured):
        yield _edges(vessel, first, last, "edge")
    for first, last in runs(~measured):
        yield _line(vessel.centreline_px[first : last + 1], "unmeasured")
    for stretch in vessel.marked:
        yield _line(vessel.centreline_px[stretch.first : stretch.last + 1], "marked")
        yield _beside(vessel, stretch.first, stretch.label, "marked", side=-1)


def _names(vessels: Sequence[Vessel]) -> Iterator[Markup]:
    """Accepting confirms the names, so every measured stretch that has room for one shows it."""
    placed: list[tuple[str, Point]] = []
    for vessel in vessels:
        measured = np.flatnonzero(measured_points(vessel))
        for stretch in vessel.segments:
            within = measured[(stretch.first <= measured) & (measured <= stretch.last)]
            if not within.size:
                continue
            index = int(within[within.size // 2])
            point = vessel.centreline_px[index]
            is_repeated = any(
                name == stretch.label and dist(at, point) < _NAME_ROOM_PX for name, at in placed
            )
            if stretch.label != UNNAMED and not is_repeated:
                placed.append((stretch.label, point))
                yield _beside(vessel, index, stretch.label, "name", side=-1)


def _lesion(label: str, lesion: Lesion, vessel: Vessel) -> Markup:
    narrowest = narrowest_point(lesion, vessel)
    references = (_across(vessel, index, "reference") for index in lesion.references if index is not None)
    kind = severity(label, lesion)
    # A target often has its narrowest point in a lesion, whose label takes the first line.
    line = int(kind == "target")
    return tag(
        "g",
        _edges(vessel, *lesion.extent, "extent"),
        joined(references),
        _across(vessel, narrowest, "minimum"),
        _beside(vessel, narrowest, short_name(label, lesion), "figure", side=1, line=line),
        class_=f"lesion {kind}",
    )


def _occlusion(occlusion: Occlusion) -> Markup:
    x, y = (f"{value:.1f}" for value in occlusion.position_px)
    text = "occlusion" if occlusion.evidence == "confirmed" else "occlusion?"
    label = tag("text", text, x=x, y=y, dx="1.2em", dy="-1.4em", class_="figure")
    return tag("g", tag("circle", cx=x, cy=y, r=8, class_="stump"), label, class_="lesion significant")


def _plaque(plaque: Plaque, vessel: Vessel) -> Markup:
    """A line beside the wall, for as far as the plaque reaches."""
    first, last = plaque.extent
    centre = np.array(vessel.centreline_px)
    beside = centre + normals(centre) * np.array(vessel.reference_px)[:, None]
    name = "vulnerable plaque" if plaque.vulnerable else f"{plaque.composition or ''} plaque".strip()
    label = _beside(vessel, (first + last) // 2, name, "plaque", side=-1, diameters=1)
    return _line(beside[first : last + 1], "plaque") + label


def _cross_section(frame: OctFrame) -> Iterator[Markup]:
    for target, outlines in frame.outlines_px.items():
        yield tag("path", d="".join(path_data(each, closed=True) for each in outlines), class_=target)
    if frame.centre_px and (lumen := frame.outlines_px.get("lumen")):
        radius = _ARC_OFFSET * np.hypot(*np.subtract(lumen[0], frame.centre_px).T).max()
        for arc in frame.lipid_arcs:
            angles = np.radians(arc.start_deg + np.linspace(0, arc.arc_deg, 48))
            rim = frame.centre_px + radius * np.column_stack([np.cos(angles), np.sin(angles)])
            yield _line([frame.centre_px, *rim, frame.centre_px], "arc")


def _line(points: ArrayLike, kind: str) -> Markup:
    return tag("path", d=path_data(points), class_=kind)


def _edges(vessel: Vessel, first: int, last: int, kind: str) -> Markup:
    sides = (vessel.left_edge_px, vessel.right_edge_px)
    return tag("path", d="".join(path_data(side[first : last + 1]) for side in sides), class_=kind)


def _across(vessel: Vessel, index: int, kind: str) -> Markup:
    return _line([vessel.left_edge_px[index], vessel.right_edge_px[index]], kind)


def _beside(
    vessel: Vessel, index: int, text: str, kind: str, *, side: int, diameters: float = 0.5, line: int = 0
) -> Markup:
    """Put text clear of the vessel, running away from it."""
    centre = np.array(vessel.centreline_px)
    outward = -side * normals(centre)[index]
    x, y = centre[index] + outward * (diameters * vessel.reference_px[index] + 4)
    anchor = "start" if outward[0] > 0.35 else "end" if outward[0] < -0.35 else "middle"
    drop = f"{0.35 + 0.55 * outward[1] + copysign(1.25 * line, outward[1]):.2f}em"
    return tag("text", text, x=f"{x:.1f}", y=f"{y:.1f}", dy=drop, text_anchor=anchor, class_=kind)
