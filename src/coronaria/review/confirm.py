"""What a reader's actions confirm: what they drew, and what was on screen when they accepted."""

from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet

import numpy as np
from msgspec.structs import replace

from coronaria.lumen.path import nearest
from coronaria.reports.triage import is_unjudged
from coronaria.results.base import Evidence
from coronaria.results.confirmation import Confirmation
from coronaria.results.corrections import (
    AddLesion,
    Correction,
    DrawOutline,
    MoveContour,
    SetLesionEnds,
    SetLesionFrames,
    SetLipidArc,
    SetReference,
)
from coronaria.results.findings import Lesion, LesionEvidence
from coronaria.results.oct import CAP, LIPID, LUMEN, UNUSABLE, VASA
from coronaria.results.result import Result
from coronaria.results.review import Accept, Action, ConfirmPlaque

_CONFIRMED = LesionEvidence("confirmed", "confirmed")
_OF_STENOSIS = ("lesion_finding", "lesion_sizing", "stenosis")
_OF_THE_LUMEN = ("vessel", "segments", "lumen", *_OF_STENOSIS)
_OF_PLAQUE = (CAP, LIPID, VASA, "plaque")


def confirmed(result: Result, actions: Sequence[Action]) -> Result:
    """Raise the evidence of what the actions confirm. A possible occlusion is never accepted in passing."""
    corrections = [action for action in actions if isinstance(action, Correction)]
    on_the_lumen = [each for each in actions if not _concerns_plaque(each)]
    is_accepted = bool(on_the_lumen) and isinstance(on_the_lumen[-1], Accept)
    seen = _frames(each for each in actions if isinstance(each, Accept) and is_accepted)
    plaque_seen = _frames(each for each in actions if isinstance(each, ConfirmPlaque))

    def judged(lesion: Lesion) -> Lesion:
        is_confirmed = shown_on(lesion, result) in seen or any(
            _shapes(each, lesion, result) for each in corrections
        )
        return replace(lesion, evidence=_CONFIRMED) if is_confirmed else lesion

    quantities = {
        *(_OF_THE_LUMEN if _covers(seen, measured_frames(result)) else ()),
        *(_OF_PLAQUE if _covers(plaque_seen, measured_frames(result)) else ()),
    }
    if is_unjudged(result):
        quantities.difference_update(_OF_STENOSIS)
    evidence: dict[str, Evidence] = {
        name: "confirmed" if name in quantities else level for name, level in result.evidence.items()
    }
    return replace(
        result,
        lesions=tuple(map(judged, result.lesions)),
        targets=tuple(map(judged, result.targets)),
        evidence=evidence,
        review=Confirmation(
            state="accepted" if is_accepted else "edited",
            corrections=len(corrections),
            frames=tuple(sorted(seen)),
            plaque_frames=tuple(sorted(plaque_seen)),
        ),
    )


def shown_on(lesion: Lesion, result: Result) -> int:
    """Return the viewer's frame for a lesion, which in a CT volume is not its slice."""
    return lesion.frame if lesion.vessel is None else result.vessels[lesion.vessel].frame


def measured_frames(result: Result) -> set[int]:
    """Return the frames that a reader has to see before the scan as a whole, or a negative, is confirmed."""
    usable = {each.frame for each in result.frames if UNUSABLE.isdisjoint(each.flags)}
    return usable | {vessel.frame for vessel in result.vessels}


def _concerns_plaque(action: Action) -> bool:
    is_cap = isinstance(action, DrawOutline) and action.target == CAP
    return is_cap or isinstance(action, ConfirmPlaque | SetLipidArc)


def _shapes(correction: Correction, lesion: Lesion, result: Result) -> bool:
    """Whether the reader drew this lesion, or its edge, ends or references."""
    if correction.frame != shown_on(lesion, result):
        return False
    if lesion.vessel is None:
        is_lumen = isinstance(correction, DrawOutline) and correction.target == LUMEN
        return is_lumen or isinstance(correction, SetLesionFrames)
    match correction:
        case AddLesion() | SetLesionEnds():
            points = [correction.start_px, correction.end_px]
        case MoveContour() | SetReference():
            points = [correction.position_px]
        case _:
            return False
    stretch = np.array(result.vessels[lesion.vessel].centreline_px[lesion.extent[0] : lesion.extent[1] + 1])
    return all(nearest(stretch, point)[1] <= lesion.reference_diameter_px for point in points)


def _frames(actions: Iterable[Accept | ConfirmPlaque]) -> set[int]:
    return {frame for action in actions for frame in action.frames}


def _covers(seen: AbstractSet[int], needed: AbstractSet[int]) -> bool:
    return bool(needed) and needed <= seen
