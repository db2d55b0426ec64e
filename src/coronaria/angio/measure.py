"""How wide the arteries of an angiogram are. No network runs here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from coronaria.angio.appraisal import DOUBTFUL, appraise
from coronaria.angio.canvas import Canvas
from coronaria.angio.doubts import find_doubts, measured_share, name_near_misses
from coronaria.angio.fitted import fit_frame
from coronaria.angio.profiles import Fit
from coronaria.angio.stumps import is_stump
from coronaria.angio.tracing import trace_between
from coronaria.lumen.calibrate import corrected_calibration
from coronaria.lumen.edits import find_vessel
from coronaria.lumen.path import median
from coronaria.lumen.profile import Profile
from coronaria.lumen.reading import read_vessels
from coronaria.lumen.reference import tapering
from coronaria.results.angio import AngioFindings, AngioMarks
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import AddLesion, CalibrateOnCatheter, Correction, MarkStretch
from coronaria.results.findings import Lesion
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

SMALLEST_GRADED_MM = 1.5
"""Of the reference diameter, as in the SYNTAX score (Sianos et al., 2005)."""
SMALLEST_GRADED_SHARE = 0.375
"""Without a scale, of the widest artery: 1.5 mm when that is 4 mm."""
MIN_MEASURED_PX = 40
MIN_CONTRAST = 1.5
"""The depth of a lumen over the noise of its fit, under which there is no contrast to measure."""
NOT_HELD = "narrowing not seen in the neighbouring frames"


def measure(scan: Scan, marks: Marks) -> Result:
    """Fit the edges along the marks' courses, find the lesions and apply a reader's corrections."""
    angio = marks.angio
    calibration = corrected_calibration(
        scan.calibration, marks.corrections, lambda clicks: _catheter_width(scan, angio, clicks)
    )
    if angio is None:
        return Result(modality="angio", status="not_measurable", reason=marks.reason, calibration=calibration)
    fitted = fit_frame(scan, angio)
    canvas, fits, profiles = fitted.canvas, [*fitted.fits], [*fitted.profiles]
    smallest = _smallest_graded(profiles, calibration)
    reason = marks.reason or _fault(fits, profiles, smallest)
    if reason:
        fits, profiles = [], []
    profiles = [
        replace(profile, stump=is_stump(canvas, fit, smallest / canvas.unit_px))
        for fit, profile in zip(fits, profiles, strict=True)
    ]
    profiles += _clicked_vessels(canvas, angio.frame, profiles, marks.corrections)
    near_misses: list[Lesion] = []

    def judge(lesion: Lesion, profile: Profile) -> Lesion | str | None:
        if lesion.vessel is None or lesion.vessel >= len(fits):
            return None
        fit, reference = fits[lesion.vessel], lesion.reference_diameter_px / canvas.unit_px
        appraisal = appraise(lesion, fit, profile, smallest)
        if appraisal.near_miss:
            near_misses.append(lesion)
        if not appraisal.stands:
            return DOUBTFUL
        if fitted.neighbours.holds(fit, lesion.extent, reference, lesion.diameter_stenosis_percent) is False:
            return NOT_HELD
        return structs.replace(lesion, score=round(appraisal.score, 3))

    reading = read_vessels(
        profiles,
        marks.corrections,
        rule=tapering,
        calibration=calibration,
        min_reference_px=smallest,
        target_segment=marks.options.target_segment,
        appraise=judge,
    )
    share = measured_share(reading)
    doubts = (*find_doubts(marks, angio, reading, share), *name_near_misses(near_misses, reading))
    return Result(
        modality="angio",
        status="measured" if profiles else "not_measurable",
        reason=None if profiles else reason,
        calibration=calibration,
        frame=angio.frame,
        lesions=reading.lesions,
        possible_occlusions=reading.occlusions,
        targets=reading.targets,
        vessels=reading.vessels,
        angio=AngioFindings(
            filling=angio.filling, inverted=angio.inverted, measured_share=share, smallest_graded_px=smallest
        ),
        doubts=doubts if profiles else (),
    )


def _catheter_width(scan: Scan, angio: AngioMarks | None, clicks: CalibrateOnCatheter) -> float:
    canvas = Canvas.of(scan, clicks.frame, inverted=bool(angio and angio.inverted))
    fit = trace_between(canvas, clicks.start_px, clicks.end_px, extend=False)
    return median(fit.chords.diameter) * canvas.unit_px


def _smallest_graded(profiles: Sequence[Profile], calibration: Calibration) -> float:
    if calibration.mm_per_pixel:
        return SMALLEST_GRADED_MM / calibration.mm_per_pixel
    widths = np.sort(np.concatenate([[0], *(profile.diameter_px[profile.measured] for profile in profiles)]))
    # The widest artery is more than a bulge: it is this wide for a stretch.
    return SMALLEST_GRADED_SHARE * float(widths[-min(MIN_MEASURED_PX, len(widths))])


def _fault(fits: Sequence[Fit], profiles: Sequence[Profile], smallest: float) -> str | None:
    """Return why these vessels are no ground for a result, if so."""
    filled = graded = 0
    for fit, profile in zip(fits, profiles, strict=True):
        dark = profile.measured & (
            fit.chords.attenuation * fit.chords.diameter > MIN_CONTRAST * fit.chords.noise
        )
        filled += dark.sum()
        graded += (dark & (profile.diameter_px >= smallest)).sum()
    if filled < MIN_MEASURED_PX:
        return "too little of any artery is filled with contrast and clear of others"
    if graded < MIN_MEASURED_PX:
        return f"no artery of {SMALLEST_GRADED_MM} mm or more was found; check the pixel size and the frame"
    return None


def _clicked_vessels(
    canvas: Canvas, frame: int, profiles: Sequence[Profile], corrections: Sequence[Correction]
) -> list[Profile]:
    """Trace a vessel for each pair of clicks that no one known vessel joins."""
    traced: list[Profile] = []
    for each in corrections:
        match each:
            case AddLesion() | MarkStretch(what="target") if each.frame == frame:
                if not find_vessel([*profiles, *traced], frame, each.start_px, each.end_px, slack=0.6):
                    fit = trace_between(canvas, each.start_px, each.end_px, extend=True)
                    traced.append(fit.profile(canvas, frame))
    return traced
