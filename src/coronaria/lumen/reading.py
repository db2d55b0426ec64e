"""From profiles and a reader's corrections to vessels, lesions, targets and occlusions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from msgspec import structs

from coronaria.lumen.board import Appraise, Board
from coronaria.lumen.edits import edit_profiles
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.lumen.profile import Profile
from coronaria.lumen.readout import Readout
from coronaria.lumen.reference import Rule
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import Correction
from coronaria.results.findings import Lesion, Occlusion, Stretch, Vessel
from coronaria.results.segments import SEGMENTS_BY_NAME

TANDEM_DIAMETERS = 3
"""Lesions nearer than this many reference diameters are tandem (Sianos et al., 2005)."""


@dataclass(frozen=True, slots=True)
class Reading:
    vessels: tuple[Vessel, ...]
    lesions: tuple[Lesion, ...]
    """Worst first."""
    targets: tuple[Lesion, ...]
    """The stretches that a user named, and a reader's lesions that measure under 25 %."""
    occlusions: tuple[Occlusion, ...]


def read_vessels(
    profiles: Sequence[Profile],
    corrections: Sequence[Correction],
    *,
    rule: Rule,
    calibration: Calibration,
    min_reference_px: float = 0,
    target_segment: str | None = None,
    appraise: Appraise | None = None,
) -> Reading:
    """Find the lesions, then apply the corrections made on these profiles' frames, in order.

    Raises `InputError` for a correction that lies on no vessel.
    """
    frames = {profile.frame for profile in profiles}
    corrections = [correction for correction in corrections if correction.frame in frames]
    edited = edit_profiles(profiles, corrections, calibration.pixel_aspect)
    board = Board([Readout(number, each, rule(each), calibration) for number, each in enumerate(edited)])
    for readout in board.readouts:
        board.find(readout, min_reference_px, appraise)
    for correction in corrections:
        board.correct(correction)
    lesions = sorted(
        _with_tandems(board.lesions, edited), key=lambda lesion: -lesion.diameter_stenosis_percent
    )
    mild = [lesion for lesion in lesions if lesion.diameter_stenosis_percent < MIN_STENOSIS_PERCENT]
    return Reading(
        vessels=tuple(readout.vessel() for readout in board.readouts),
        lesions=tuple(lesions[: len(lesions) - len(mild)]),
        targets=(*_targets(board, target_segment), *mild),
        occlusions=tuple(board.occlusions),
    )


def _targets(board: Board, segment: str | None) -> list[Lesion]:
    """A stretch that a reader marked takes the place of the one that the manifest names."""

    def measure(readout: Readout, stretch: Stretch) -> Lesion:
        target = readout.lesion(readout.between(stretch.first, stretch.last))
        found = next((each for each in board.lesions if each.position_px == target.position_px), None)
        return structs.replace(target, score=found.score, flags=found.flags) if found else target

    marked = [
        measure(readout, mark)
        for readout in board.readouts
        for mark in readout.profile.marked
        if mark.label == "target"
    ]
    named = [
        measure(readout, stretch)
        for readout in board.readouts
        for stretch in readout.profile.segments
        if segment and segment.casefold() in _aliases(stretch.label)
    ]
    return marked or sorted(named, key=lambda each: (bool(each.flags), -each.diameter_stenosis_percent))[:1]


def _aliases(name: str) -> set[str]:
    segment = SEGMENTS_BY_NAME.get(name)
    return {each.casefold() for each in ((name, segment.artery, segment.description) if segment else (name,))}


def _with_tandems(lesions: list[Lesion], profiles: Sequence[Profile]) -> list[Lesion]:
    ordered = sorted(lesions, key=lambda lesion: (lesion.vessel or 0, lesion.extent))
    tandem = set()
    for index, (one, other) in enumerate(pairwise(ordered)):
        if one.vessel == other.vessel and one.vessel is not None:
            along = profiles[one.vessel].distance_px
            if along[other.extent[0]] - along[one.extent[1]] < TANDEM_DIAMETERS * one.reference_diameter_px:
                tandem |= {index, index + 1}
    return [
        structs.replace(lesion, kinds=(*lesion.kinds, "tandem")) if index in tandem else lesion
        for index, lesion in enumerate(ordered)
    ]
