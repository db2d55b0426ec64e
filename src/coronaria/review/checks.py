"""Refusing an action that cannot apply to its scan, before anything is measured or saved."""

import numpy as np
from msgspec.structs import asdict

from coronaria.errors import InputError
from coronaria.reports.shown import Shown
from coronaria.results import corrections as kinds
from coronaria.results.base import Modality
from coronaria.results.review import (
    Accept,
    Action,
    ChooseFrame,
    ConfirmPlaque,
    MeasureAgain,
    RejectScan,
    StartAgain,
    Undo,
)
from coronaria.results.segments import SEGMENTS, UNNAMED

SEGMENT_NAMES = (
    *(segment.name for segment in SEGMENTS),
    *dict.fromkeys(segment.artery for segment in SEGMENTS),
    UNNAMED,
)

_MOST_POINTS = 5000
_EVERYWHERE = (Accept, MeasureAgain, RejectScan, StartAgain, Undo)
_ON_ANY_LUMEN = (kinds.RejectLesion, kinds.RenameSegment, kinds.CalibrateOnLength)
_ON_A_VESSEL = (
    *(kinds.AddLesion, kinds.MoveContour, kinds.SetLesionEnds, kinds.SetReference),
    *(kinds.MarkStretch, kinds.MarkPoint),
)
_IN_A_PULLBACK = (kinds.DrawOutline, kinds.SetLipidArc, kinds.MarkFrames, kinds.SetLesionFrames)
_ALLOWED: dict[Modality, tuple[type, ...]] = {
    "angio": (*_EVERYWHERE, *_ON_ANY_LUMEN, *_ON_A_VESSEL, ChooseFrame, kinds.CalibrateOnCatheter),
    "ct": (*_EVERYWHERE, *_ON_ANY_LUMEN, *_ON_A_VESSEL, ConfirmPlaque),
    "oct": (*_EVERYWHERE, *_ON_ANY_LUMEN, *_IN_A_PULLBACK, ConfirmPlaque),
}


def check_action(action: Action, shown: Shown) -> None:
    result, count = shown.result, len(shown.pictures)
    if not isinstance(action, _ALLOWED[result.modality]):
        raise InputError(f"{type(action).__name__} does not apply to this kind of scan")
    fields = asdict(action)
    frames = [*fields.get("frames", ()), *(v for name, v in fields.items() if name.endswith("frame"))]
    if not all(1 <= frame <= count for frame in frames):
        raise InputError(f"the scan has frames 1 to {count} only")
    if not isinstance(action, kinds.Correction):
        return
    if shown.marks.reason and not shown.marks.angio:
        raise InputError("nothing here can be corrected, because nothing could be measured")
    is_calibration = isinstance(action, kinds.CalibrateOnLength | kinds.CalibrateOnCatheter)
    if result.modality == "angio" and result.frame not in (None, action.frame) and not is_calibration:
        raise InputError(f"frame {result.frame} is the one measured; go back to it, or measure this frame")
    if isinstance(action, kinds.RenameSegment) and action.name not in SEGMENT_NAMES:
        raise InputError(f"no segment is called {action.name!r}; choose one from the list")
    points = np.vstack(
        [np.zeros((0, 2)), *(np.reshape(v, (-1, 2)) for k, v in fields.items() if k.endswith("_px"))]
    )
    size = np.array(shown.pictures[action.frame - 1].shape[1::-1])
    # An edge may lie a little outside the picture where its vessel runs along the border.
    if len(points) > _MOST_POINTS or (np.abs(points - size / 2) > 0.6 * size + 8).any():
        raise InputError("that lies outside the picture; draw it on the picture")
