"""The part of a measurement that no correction changes."""

from dataclasses import dataclass

from coronaria.angio.canvas import Canvas
from coronaria.angio.neighbours import Neighbours
from coronaria.angio.profiles import Fit, fit_courses
from coronaria.lumen.profile import Profile
from coronaria.lumen.recent import keeping_recent
from coronaria.results.angio import AngioMarks
from coronaria.scans.scan import Scan


@dataclass(frozen=True, slots=True)
class FittedFrame:
    canvas: Canvas
    fits: tuple[Fit, ...]
    profiles: tuple[Profile, ...]
    neighbours: Neighbours


@keeping_recent
def fit_frame(scan: Scan, marks: AngioMarks) -> FittedFrame:
    canvas = Canvas.of(scan, marks.frame, inverted=marks.inverted)
    vessel = canvas.mask_from_input(marks.masks["vessel"].array())
    fits = tuple(fit_courses(canvas, marks.courses, vessel) if marks.courses else ())
    profiles = tuple(fit.profile(canvas, marks.frame) for fit in fits)
    return FittedFrame(canvas, fits, profiles, Neighbours(scan, marks, canvas))
