"""The part of a measurement that no correction changes, kept so that an edit is measured again at once."""

from dataclasses import dataclass

from coronaria.angio.canvas import Canvas
from coronaria.angio.neighbours import Neighbours
from coronaria.angio.profiles import Fit, fit_courses
from coronaria.lumen.profile import Profile
from coronaria.results.angio import AngioMarks
from coronaria.scans.scan import Scan


@dataclass(frozen=True, slots=True)
class FittedFrame:
    scan: Scan
    marks: AngioMarks
    canvas: Canvas
    fits: tuple[Fit, ...]
    profiles: tuple[Profile, ...]
    neighbours: Neighbours


_latest: list[FittedFrame] = []


def fit_frame(scan: Scan, marks: AngioMarks) -> FittedFrame:
    """The last two answers are kept: the scan under review, and the next."""
    if kept := next((each for each in _latest[:] if each.scan is scan and each.marks == marks), None):
        return kept
    canvas = Canvas.of(scan, marks.frame, inverted=marks.inverted)
    vessel = canvas.mask_from_input(marks.masks["vessel"].array())
    fits = tuple(fit_courses(canvas, marks.courses, vessel) if marks.courses else ())
    profiles = tuple(fit.profile(canvas, marks.frame) for fit in fits)
    fitted = FittedFrame(scan, marks, canvas, fits, profiles, Neighbours(scan, marks, canvas))
    _latest[:] = [*_latest[-1:], fitted]
    return fitted
