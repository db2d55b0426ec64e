"""Where the arteries of an angiogram are: the frame, the masks and the courses."""

from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.courses import find_courses
from coronaria.angio.frames import Run
from coronaria.angio.given_mask import GivenMask, grown_to_fit, without_catheter
from coronaria.arrays import BoolArray
from coronaria.models.model import Model
from coronaria.models.prediction import Prediction
from coronaria.results.angio import AngioMarks
from coronaria.results.marks import Marks
from coronaria.results.mask import Mask
from coronaria.results.options import Options
from coronaria.scans.scan import Scan

CANDIDATES = 3
"""The frames of a run that the network sees."""
MIN_SIDE_PX = 64
MAX_ELONGATION = 8
MIN_CORONARY = 0.5
OUTPUTS = ("vessel", "segments", "stenosis", "coronary")
NO_ARTERIES = "no contrast-filled coronary artery was found"


@dataclass(frozen=True, slots=True)
class _Look:
    """What the model sees in one frame."""

    frame: int
    prediction: Prediction
    vessel: BoolArray

    @property
    def coronary(self) -> float:
        found = self.prediction.picture.get("coronary")
        return 1.0 if found is None else float(found.item())

    @property
    def extent(self) -> float:
        """The outline's length, in which thin distal branches count as much as the trunk."""
        outline = cv2.morphologyEx(
            self.vessel.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)
        )
        return float(cv2.countNonZero(outline)) * (self.coronary >= MIN_CORONARY)


def detect(scan: Scan, model: Model, options: Options) -> Marks:
    """Choose the frame, unless the user has, and trace its arteries."""
    count = len(scan.frames)
    given = GivenMask.read(options.mask, count) if options.mask else None
    run = Run.of(scan, inverted=False) if count > 1 else None
    look = _look(scan, model, options.frame or _candidates(run, given)[0])
    if run and look and look.prediction.inverted:
        run = Run.of(scan, inverted=True)
    if look and options.frame is None:
        look = _best_look(scan, model, _candidates(run, given), look)
    if look is None:
        return Marks(
            modality="angio", options=options, reason="the picture is blank, or too small to show an artery"
        )

    canvas = Canvas.of(scan, look.frame, inverted=look.prediction.inverted)
    vessel = look.vessel & canvas.field
    if given:
        vessel = without_catheter(grown_to_fit(given.on(canvas, look.frame), canvas), vessel, canvas)
    reason = None
    if not given and look.coronary < MIN_CORONARY:
        reason, vessel = "the picture does not look like a coronary angiogram", np.zeros_like(vessel)
    courses = find_courses(canvas, vessel, look.prediction, options.artery) if vessel.any() else ()
    if not courses and not reason:
        reason = "the given mask shows no artery" if given else NO_ARTERIES
    stenosis = look.prediction.maps["stenosis"].labels() * bool(courses)
    return Marks(
        modality="angio",
        options=options,
        reason=reason,
        angio=AngioMarks(
            frame=look.frame,
            masks={
                name: Mask.of(canvas.mask_to_input(mask))
                for name, mask in (("vessel", vessel), ("stenosis", stenosis))
            },
            courses=courses,
            inverted=look.prediction.inverted,
            filling=tuple(run.filling.round(3).tolist()) if run else (1.0,),
            damaged_frames=run.damaged if run else (),
        ),
    )


def _candidates(run: Run | None, given: GivenMask | None) -> list[int]:
    if run is None:
        return [1]
    return [given.best_frame(run)] if given else run.candidates(CANDIDATES)


def _best_look(scan: Scan, model: Model, frames: list[int], seen: _Look) -> _Look:
    """The candidates come best first, so a later one must show clearly more of the tree."""
    looks = [seen if frame == seen.frame else _look(scan, model, frame) for frame in frames]
    ranked = [(look.extent * 0.95**rank, look) for rank, look in enumerate(looks) if look]
    return max(ranked, key=lambda each: each[0], default=(0, seen))[1]


def _look(scan: Scan, model: Model, frame: int) -> _Look | None:
    short, long = sorted(scan.frames[frame - 1].shape[:2])
    if short < MIN_SIDE_PX or long > MAX_ELONGATION * short:
        return None
    grey = Canvas.of(scan, frame).grey
    if np.ptp(grey) <= 1e-4 * grey.max():
        return None
    prediction = model.predict(grey, OUTPUTS)
    return _Look(frame, prediction, prediction.maps["vessel"].labels() > 0)
