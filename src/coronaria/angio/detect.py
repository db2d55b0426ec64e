"""Where the arteries of an angiogram are: the frame, the masks and the courses."""

from dataclasses import dataclass, replace
from functools import cache, partial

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
TRACED_FROM = 0.4
"""The probability of vessel from which a pixel is traced: a gap costs more here than a wide outline."""
MIN_EXTENT_PX = 600
"""A frame whose vessels have a shorter outline is as good as empty."""
OUTPUTS = ("vessel", "segments", "stenosis", "coronary")
NO_ANGIOGRAM = "the picture does not look like a coronary angiogram; if it is CT or OCT, give --modality"
NO_ARTERIES = "no contrast-filled coronary artery was found"


@dataclass(frozen=True, slots=True)
class _Look:
    """What the model sees in one frame."""

    frame: int
    canvas: Canvas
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
    run, look = _choose_frame(scan, model, options.frame, given)
    if look is None:
        return Marks(
            modality="angio", options=options, reason="the picture is blank, or too small to show an artery"
        )

    canvas = look.canvas
    vessel = look.vessel & canvas.field
    if given:
        vessel = without_catheter(grown_to_fit(given.on(canvas, look.frame), canvas), vessel, canvas)
    reason = None
    if not given and look.coronary < MIN_CORONARY:
        reason, vessel = NO_ANGIOGRAM, np.zeros_like(vessel)
    courses = find_courses(canvas, vessel, look.prediction, options) if vessel.any() else ()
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


def _choose_frame(
    scan: Scan, model: Model, frame: int | None, given: GivenMask | None
) -> tuple[Run | None, _Look | None]:
    if len(scan.frames) == 1:
        return None, _look(scan, model, 1)
    look_at = cache(partial(_look, scan, model))

    def candidates(run: Run) -> list[int]:
        return [frame] if frame else [given.best_frame(run)] if given else run.candidates(CANDIDATES)

    # Only the network can tell a negative, and only in a filled frame, which depends on the polarity.
    run = Run.of(scan, inverted=False)
    first = look_at(candidates(run)[0])
    if first is None or first.prediction.inverted or first.extent < MIN_EXTENT_PX:
        negative = Run.of(scan, inverted=True)
        if (other := look_at(candidates(negative)[0])) and other.prediction.inverted:
            run = negative
    # The candidates come best first, so a later one must show clearly more of the tree.
    looks = [
        (look.extent * 0.93**rank, look) for rank, at in enumerate(candidates(run)) if (look := look_at(at))
    ]
    return run, max(looks, key=lambda each: each[0], default=(0, None))[1]


def _look(scan: Scan, model: Model, frame: int) -> _Look | None:
    short, long = sorted(scan.frames[frame - 1].shape[:2])
    if short < MIN_SIDE_PX or long > MAX_ELONGATION * short:
        return None
    canvas = Canvas.of(scan, frame)
    if np.ptp(canvas.grey) <= 1e-4 * canvas.grey.max():
        return None
    prediction = model.predict(canvas.levelled, OUTPUTS)
    if prediction.inverted:
        # Levelling depends on the polarity, so the positive is made anew.
        positive = Canvas.of(scan, frame, inverted=True)
        again = model.predict(positive.levelled, OUTPUTS)
        canvas, prediction = (
            canvas if again.inverted else positive,
            replace(again, inverted=not again.inverted),
        )
    vessel = prediction.maps["vessel"]
    return _Look(frame, canvas, prediction, vessel.probability() >= min(vessel.target.threshold, TRACED_FROM))
