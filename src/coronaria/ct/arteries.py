"""Vessels, lesions and plaque, gathered under the artery that they count with."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import Array
from coronaria.ct.names import artery_named
from coronaria.ct.plaque import Wall
from coronaria.ct.profiles import MERGED
from coronaria.lumen.edits import UNREADABLE
from coronaria.lumen.path import point_labels, runs
from coronaria.lumen.points import narrowest_point
from coronaria.lumen.reading import Reading
from coronaria.results.calibration import Calibration
from coronaria.results.ct import ArteryFindings, Plaque
from coronaria.results.findings import Lesion, Vessel
from coronaria.results.segments import SEGMENTS_BY_NAME

LONGEST_LEFT_MAIN_MM = 25.0
LONGEST_LEFT_MAIN_DIAMETERS = 6.0
"""Of the artery's first stretch, where there is no scale."""
BLIND_DIAMETERS = 6
_ORDER = ("LM", "LAD", "LCX", "RCA", None)


def is_main(vessel: Vessel) -> bool:
    """The LCX is the one main artery that branches from another."""
    return vessel.parent is None or any(each.label in ("11", "13") for each in vessel.segments)


def arteries_along(vessel: Vessel) -> Array:
    """Return the artery that each point counts with: its segment's, or else the vessel's."""
    arteries = np.full(len(vessel.diameter_px), vessel.artery, object)
    for each in vessel.segments:
        known = SEGMENTS_BY_NAME.get(each.label)
        name = known.artery if known else artery_named(each.label)
        arteries[each.first : each.last + 1] = name or vessel.artery
    return arteries


def artery_findings(
    reading: Reading, walls: Sequence[Wall], plaques: Sequence[Plaque], calibration: Calibration
) -> tuple[ArteryFindings, ...]:
    along = [arteries_along(vessel) for vessel in reading.vessels]
    present = {name for names in along for name in names}
    return tuple(
        _artery(name, [names == name for names in along], reading, walls, plaques, calibration)
        for name in _ORDER
        if name in present
    )


def _artery(
    name: str | None,
    own: Sequence[Array],
    reading: Reading,
    walls: Sequence[Wall],
    plaques: Sequence[Plaque],
    calibration: Calibration,
) -> ArteryFindings:
    parts = [(wall, points) for wall, points in zip(walls, own, strict=True) if points.any()]
    reasons = [point_labels(wall.vessel.unmeasured, len(points))[points] for wall, points in parts]
    marks = {
        mark.label
        for wall, points in parts
        for mark in wall.vessel.marked
        if points[mark.first : mark.last + 1].any()
    }
    lesions = [
        each for each in (*reading.lesions, *reading.targets) if each.artery == name and not each.flags
    ]
    occlusions = {each.evidence == "confirmed" for each in reading.occlusions if each.artery == name}
    calcium, area = np.sum([wall.calcium_areas(points) for wall, points in parts], axis=0).tolist()
    asked = [
        (wall, marked * points)
        for wall, points in parts
        if (marked := wall.lumen.marked("plaque")) is not None
    ]
    in_hounsfield = parts[0][0].in_hounsfield
    length_px = sum(
        (each == "").sum() * wall.lumen.step_px for each, (wall, _) in zip(reasons, parts, strict=True)
    )
    return ArteryFindings(
        artery=name,
        measured_length_mm=calibration.to_mm(float(length_px)),
        worst_stenosis_percent=max((each.diameter_stenosis_percent for each in lesions), default=0.0),
        calcium_percent=round(100 * calcium / area, 2) if in_hounsfield and area else None,
        calcium_threshold_hu=round(parts[0][0].threshold_hu) if in_hounsfield else None,
        plaques=tuple(each for each in plaques if own[each.vessel][sum(each.extent) // 2]),
        model_plaque=any(
            last - first >= wall.lumen.radius_in_points
            for wall, marked in asked
            for first, last in runs(marked > 0.3)
        )
        if asked
        else None,
        unreadable=any(_has_blind_stretch(wall.vessel, points) for wall, points in parts),
        may_be_left_main_percent=max(
            (
                each.diameter_stenosis_percent
                for each in lesions
                if _may_be_left_main(each, reading, calibration)
            ),
            default=0.0,
        ),
        possible_occlusion=False in occlusions,
        confirmed_occlusion=True in occlusions,
        stent="stent" in marks,
        graft="graft" in marks,
    )


def _has_blind_stretch(vessel: Vessel, own: Array) -> bool:
    """A reader's word counts anywhere; our own, for a long stretch in the course of a main artery."""
    return any(
        each.label == UNREADABLE
        or (
            each.label == MERGED
            and is_main(vessel)
            and vessel.distance_px[each.last] - vessel.distance_px[each.first]
            > BLIND_DIAMETERS * vessel.reference_px[each.first]
        )
        for each in vessel.unmeasured
        if own[each.first : each.last + 1].any()
    )


def _may_be_left_main(lesion: Lesion, reading: Reading, calibration: Calibration) -> bool:
    """A reformat of a left artery starts at the aorta, and does not say where the left main ends."""
    if lesion.vessel is None or lesion.artery not in ("LAD", "LCX", None):
        return False
    vessel = reading.vessels[lesion.vessel]
    if vessel.parent is not None or any(each.label == "5" for each in vessel.segments):
        return False
    start_px = (
        vessel.distance_px[lesion.extent[0]] + vessel.distance_px[narrowest_point(lesion, vessel)]
    ) / 2
    if (start_mm := calibration.to_mm(start_px)) is not None:
        return start_mm <= LONGEST_LEFT_MAIN_MM
    return start_px <= LONGEST_LEFT_MAIN_DIAMETERS * 1.2 * vessel.reference_px[0]
