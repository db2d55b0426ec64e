"""The figures of one cross-section, from its outlines."""

from dataclasses import dataclass
from functools import lru_cache
from math import pi, sqrt

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coronaria.arrays import FloatArray
from coronaria.oct.outlines import DIRECTIONS, RAYS, arcs_of, area_and_centre, crossings, distances_to
from coronaria.results.calibration import Calibration
from coronaria.results.oct import CAP_SECTORS, Arc, Disc, Flag, FrameMarks, OctFrame, Outline

THIN_CAP_UM, THIN_CAP_ARC_DEG = 65, 90
"""A thin-cap fibroatheroma has a thinner cap over at least this arc of lipid."""
BRANCH_NOTCH = 0.075
"""A side branch leaves a notch in the lumen's outline that is deeper than this share of its diameter."""
_CAP_MEDIAN_DEG = 13
_FIELD_EDGE, _BEYOND_FIELD_DEG = 0.95, 45


@dataclass(frozen=True, slots=True)
class LumenShape:
    """In pixels along a row."""

    area: float
    centre: FloatArray
    radii: FloatArray
    """On each ray from the centre."""

    @property
    def diameter(self) -> float:
        return 2 * sqrt(self.area / pi)

    @property
    def chords(self) -> FloatArray:
        return self.radii[: RAYS // 2] + self.radii[RAYS // 2 :]


def lumen_shape(polygon: FloatArray) -> LumenShape:
    area, centre = area_and_centre(polygon)
    return LumenShape(area, centre, np.nan_to_num(crossings([polygon - centre])[1]))


# A reader's edit changes one frame of hundreds, so the others are remembered.
@lru_cache(maxsize=2048)
def measure_section(number: int, marks: FrameMarks, disc: Disc, calibration: Calibration) -> OctFrame:
    """Measure what the frame's flags allow: nothing when unreadable, and no plaque under a stent or blood."""
    if len(marks.lumen) < 3:
        return OctFrame(frame=number, flags=tuple(dict.fromkeys(("unreadable", *marks.flags))))
    square = np.array([1, calibration.pixel_aspect])
    polygon = np.array(marks.lumen) * square
    lumen = lumen_shape(polygon)

    def centred(outlines: tuple[Outline, ...]) -> list[FloatArray]:
        return [np.array(outline) * square - lumen.centre for outline in outlines]

    def mm(length_px: float, power: int = 1) -> float | None:
        scale = calibration.mm_per_pixel
        return None if scale is None else round(float(length_px) * scale**power, 4)

    shows_plaque = not {"stented", "guide_catheter", "blood"} & set(marks.flags)
    if not shows_plaque:
        marks = FrameMarks(lumen=marks.lumen, flags=marks.flags)
    lipid = np.isfinite(crossings(centred(marks.lipid_core))[0])
    arcs = arcs_of(lipid) if marks.lipid_core else []
    cap_px: tuple[float | None, ...] = ()
    thinnest_um, is_thin = None, False
    reach = crossings(centred(marks.cap_edges), closed=False)[0]
    if (rays := np.flatnonzero((reach > lumen.radii) & (lipid | (not arcs)))).size:
        cap = np.full(RAYS, np.inf)
        cap[rays] = np.abs(distances_to(polygon, lumen.centre + reach[rays, None] * DIRECTIONS[rays]))
        for arc in arcs_of(np.isfinite(cap)):
            cap[arc] = _without_tips(cap[arc])
        sectors = cap.reshape(CAP_SECTORS, -1).min(axis=1).round(2).tolist()
        cap_px = tuple(None if each == np.inf else each for each in sectors)
        if (um_per_pixel := calibration.to_mm(1000)) is not None:
            cap_um = (cap * um_per_pixel).round(1)
            thinnest_um = float(cap_um.min())
            is_thin = any(len(arc) >= THIN_CAP_ARC_DEG and cap_um[arc].min() < THIN_CAP_UM for arc in arcs)
    vasa_area = sum(area_and_centre(each)[0] for each in centred(marks.vasa_vasorum))
    x, y = (lumen.centre / square).round(2).tolist()
    chords = lumen.chords
    return OctFrame(
        frame=number,
        lumen_area_mm2=mm(lumen.area, 2),
        lumen_area_px2=round(lumen.area, 2),
        mean_diameter_mm=mm(lumen.diameter),
        minimal_diameter_mm=mm(chords.min()),
        maximal_diameter_mm=mm(chords.max()),
        lipid_arc_deg=float(lipid.sum()) if shows_plaque else None,
        minimal_cap_um=thinnest_um,
        vasa_vasorum_count=len(marks.vasa_vasorum) if shows_plaque else None,
        vasa_vasorum_area_mm2=mm(vasa_area, 2) if shows_plaque else None,
        thin_cap=is_thin,
        flags=(*marks.flags, *_shape_flags(polygon, lumen, disc, square)),
        centre_px=(x, y),
        lipid_arcs=tuple(Arc(float(arc[0]), float(len(arc))) for arc in arcs),
        cap_px=cap_px,
        outlines_px=marks.outlines(),
    )


def _without_tips(cap: FloatArray) -> FloatArray:
    """An outline tapers to nothing at its ends, and one ray is noisy: take running medians within the arc."""
    width = min(_CAP_MEDIAN_DEG, len(cap))
    medians = np.sort(sliding_window_view(cap, width))[:, width // 2]
    return np.asarray(medians[(np.arange(len(cap)) - width // 2).clip(0, len(medians) - 1)])


def _shape_flags(polygon: FloatArray, lumen: LumenShape, disc: Disc, square: FloatArray) -> list[Flag]:
    flags: list[Flag] = []
    hull = cv2.convexHull(polygon.astype(np.float32))[:, 0]
    if -distances_to(hull, polygon).min() > BRANCH_NOTCH * lumen.diameter:
        flags.append("side_branch")
    from_catheter = (lumen.centre + lumen.radii[:, None] * DIRECTIONS) / square - disc.centre_px
    if np.count_nonzero(np.hypot(*from_catheter.T) > _FIELD_EDGE * disc.radius_px) > _BEYOND_FIELD_DEG:
        flags.append("beyond_field")
    return flags
