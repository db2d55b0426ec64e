"""How wide the arteries are, what lies in their walls, and the CAD-RADS category. No network runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from coronaria.ct.arteries import arteries_along, artery_findings
from coronaria.ct.cadrads import cad_rads
from coronaria.ct.edits import marked_points, onto_main_views, with_left_main
from coronaria.ct.joining import Lumen
from coronaria.ct.judging import appraise, closed_stretches, disagreements, why_unreadable
from coronaria.ct.lumens import measured_lumens
from coronaria.ct.pictures import into_input
from coronaria.ct.plaque import Wall
from coronaria.ct.profiles import course_profile, view_profile
from coronaria.lumen.calibrate import corrected_calibration
from coronaria.lumen.points import narrowest_point
from coronaria.lumen.profile import Profile
from coronaria.lumen.reading import Reading, read_vessels
from coronaria.lumen.reference import flanking_medians, tapering
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import RejectLesion
from coronaria.results.ct import METHODS, CtFindings, CtMarks
from coronaria.results.findings import Lesion
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

MIN_REFERENCE_MM = 1.5
MIN_REFERENCE_SHARE = 0.42
"""Of the widest stretch, where there is no scale."""


def measure(scan: Scan, marks: Marks) -> Result:
    ct, method = marks.ct or CtMarks(), marks.options.method or METHODS[0]
    own_pictures = ct.kind != "views"
    scale = structs.replace(scan.calibration, pixel_aspect=1.0) if own_pictures else scan.calibration
    scale = corrected_calibration(scale, marks.corrections)
    calibration = structs.replace(scale, pixel_aspect=scan.calibration.pixel_aspect)
    findings = CtFindings(kind=ct.kind, artery=ct.artery, method=method, in_hounsfield=scan.in_hounsfield)
    refused = partial(Result, modality="ct", status="not_measurable", calibration=calibration, ct=findings)
    if marks.reason:
        return refused(reason=marks.reason)
    lumens = measured_lumens(scan, ct, method)
    if reason := why_unreadable(lumens.each, ct):
        return refused(reason=reason)

    corrections = onto_main_views(marks.corrections, lumens.each, scale.pixel_aspect)
    profiles = with_left_main(_profiles(scan, ct, lumens.each), corrections)
    widest = max(float(np.quantile(profile.diameter_px, 0.9)) for profile in profiles)
    by_frame = {lumen.main.frame: lumen for lumen in lumens.each}
    reading = read_vessels(
        profiles,
        corrections,
        rule=tapering if method == "fit" else flanking_medians,
        calibration=scale,
        min_reference_px=MIN_REFERENCE_MM / scale.mm_per_pixel
        if scale.mm_per_pixel
        else MIN_REFERENCE_SHARE * widest,
        target_segment=marks.options.target_segment,
        appraise=lambda lesion, profile: appraise(lesion, profile, by_frame[lesion.frame]),
    )
    lengthwise = scale
    if ct.kind == "sections" and not (scan.calibration.mm_per_frame and scan.calibration.mm_per_pixel):
        lengthwise = Calibration()
    reading = _completed(reading, lumens.each, marks, lengthwise)

    walls = [Wall(*pair, lengthwise, method) for pair in zip(lumens.each, reading.vessels, strict=True)]
    rings, denials = (marked_points(profiles, corrections, what) for what in ("napkin_ring", "no_plaque"))
    plaques = [
        plaque
        for number, wall in enumerate(walls)
        for plaque in wall.plaques(
            number,
            [lesion.extent for lesion in reading.lesions if lesion.vessel == number],
            [point for vessel, point in rings if vessel == number],
            [point for vessel, point in denials if vessel == number],
        )
    ]
    arteries = artery_findings(reading, walls, plaques, lengthwise)
    category = cad_rads(arteries, [marks.options])
    result = Result(
        modality="ct",
        status="measured",
        calibration=calibration,
        lesions=reading.lesions,
        possible_occlusions=reading.occlusions,
        targets=reading.targets,
        vessels=reading.vessels,
        cad_rads=category.text_alone,
        ct=structs.replace(findings, views=len(lumens.each[0].views), arteries=arteries, cad_rads=category),
        doubts=(*ct.notes, *disagreements(lumens.each, reading)),
    )
    return into_input(result, scan, ct, lumens.block) if lumens.block else result


def _profiles(scan: Scan, marks: CtMarks, lumens: Sequence[Lumen]) -> list[Profile]:
    if marks.kind != "views":
        return [course_profile(lumen, number, marks.courses) for number, lumen in enumerate(lumens)]
    shape = next(view.masks["lumen"].shape for view in marks.views if view.frame == lumens[0].main.frame)
    return [view_profile(lumens[0], marks.artery, shape, scan.calibration.pixel_aspect)]


def _completed(reading: Reading, lumens: Sequence[Lumen], marks: Marks, lengthwise: Calibration) -> Reading:
    """Give each lesion its artery, and add the stretches in which no lumen can be seen."""

    def named(lesion: Lesion) -> Lesion:
        vessel = reading.vessels[lesion.vessel or 0]
        artery = arteries_along(vessel)[narrowest_point(lesion, vessel)]
        if lengthwise.mm_per_pixel is None and marks.ct and marks.ct.kind == "sections":
            return structs.replace(lesion, artery=artery, length_mm=None, length_px=None)
        return structs.replace(lesion, artery=artery)

    lesions = tuple(map(named, reading.lesions))
    rejected = [each for each in marks.corrections if isinstance(each, RejectLesion)]
    closed = closed_stretches(lesions, reading, lumens, marks.ct.courses if marks.ct else (), rejected)
    return replace(
        reading,
        lesions=lesions,
        targets=tuple(map(named, reading.targets)),
        occlusions=(*reading.occlusions, *closed),
    )
