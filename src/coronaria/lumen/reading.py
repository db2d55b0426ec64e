"""From profiles and a reader's corrections to vessels, lesions, targets and occlusions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import dist

import numpy as np
from msgspec import structs

from coronaria.lumen.edits import edit_profiles, find_vessel, locate
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT, find_narrowings
from coronaria.lumen.path import point_labels, stretches
from coronaria.lumen.profile import Profile
from coronaria.lumen.readout import Readout
from coronaria.lumen.reference import Rule
from coronaria.results.base import Point
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import (
    AddLesion,
    Correction,
    MarkPoint,
    RejectLesion,
    SetLesionEnds,
    SetReference,
)
from coronaria.results.findings import Lesion, Occlusion, Stretch, Vessel
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED

TOO_SMALL = "too small to grade"
TANDEM_DIAMETERS = 3
"""Lesions nearer than this many reference diameters are tandem (Sianos et al., 2005)."""

Appraise = Callable[[Lesion, Profile], Lesion | str | None]
"""Scores and flags a lesion. None drops it; a reason drops it and leaves its stretch unmeasured."""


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
    board = _Board([Readout(number, each, rule(each), calibration) for number, each in enumerate(edited)])
    for readout in board.readouts:
        board.find(readout, min_reference_px, appraise and _unless_drawn(appraise, profiles[readout.number]))
    for correction in corrections:
        board.correct(correction)
    lesions = sorted(
        _with_tandems(board.lesions, edited), key=lambda lesion: -lesion.diameter_stenosis_percent
    )
    mild = [lesion for lesion in lesions if lesion.diameter_stenosis_percent < MIN_STENOSIS_PERCENT]
    return Reading(
        vessels=tuple(readout.vessel() for readout in board.readouts),
        lesions=tuple(lesions[: len(lesions) - len(mild)]),
        targets=(*board.targets(target_segment), *mild),
        occlusions=tuple(board.occlusions),
    )


def _unless_drawn(appraise: Appraise, original: Profile) -> Appraise:
    """The caller's own profile goes back to it, and a lesion that a reader has redrawn is not judged."""

    def judge(lesion: Lesion, profile: Profile) -> Lesion | str | None:
        redrawn = any(_overlap(lesion.extent, (each.first, each.last)) for each in profile.drawn)
        return lesion if redrawn else appraise(lesion, original)

    return judge


class _Board:
    """The findings so far."""

    def __init__(self, readouts: list[Readout]) -> None:
        self.readouts = readouts
        self.lesions: list[Lesion] = []
        self.occlusions: list[Occlusion] = []
        self._set_references: dict[Lesion, tuple[int, int]] = {}
        self._before_dropping = [readout.profile for readout in readouts]

    def find(self, readout: Readout, min_reference_px: float, appraise: Appraise | None) -> None:
        profile, reference = readout.profile, readout.reference_px
        reasons = point_labels(profile.unmeasured, len(reference))
        small = (reference < min_reference_px) & (point_labels(profile.drawn, len(reference)) == "")
        for narrowing in find_narrowings(profile.diameter_px, reference, profile.measured):
            if not small[narrowing.narrowest]:
                small[narrowing.first : narrowing.last + 1] = False
                lesion = readout.lesion(narrowing)
                verdict = appraise(lesion, profile) if appraise else lesion
                if isinstance(verdict, Lesion):
                    self.lesions.append(verdict)
                elif verdict:
                    reasons[narrowing.first : narrowing.last + 1] = verdict
        reasons[small] = TOO_SMALL
        readout.profile = replace(profile, unmeasured=stretches(reasons))
        if profile.stump:
            self.occlusions.append(readout.occlusion(len(reference) - 1, "untested"))

    def correct(self, correction: Correction) -> None:
        frame, profiles = correction.frame, [readout.profile for readout in self.readouts]
        match correction:
            case AddLesion():
                number, (one, other) = locate(profiles, frame, correction.start_px, correction.end_px)
                self._set(self.readouts[number], one, other)
            case SetLesionEnds():
                old = self._lesion_at(frame, correction.position_px)
                number, (one, other) = self._on_same_vessel(
                    old, frame, correction.start_px, correction.end_px
                )
                self._set(self.readouts[number], one, other, old)
            case SetReference():
                old = self._lesion_at(frame, correction.position_px)
                number, ends = self._on_same_vessel(old, frame, correction.proximal_px, correction.distal_px)
                self._set_reference(self.readouts[number], min(ends), max(ends), old)
            case RejectLesion():
                self._reject(frame, correction.position_px)
            case MarkPoint(what="occlusion"):
                self._confirm_occlusion(frame, correction.position_px)

    def targets(self, segment: str | None) -> list[Lesion]:
        """A stretch that a reader marked takes the place of the one that the manifest names."""
        marked = [
            self._target(readout, mark)
            for readout in self.readouts
            for mark in readout.profile.marked
            if mark.label == "target"
        ]
        named = [
            self._target(readout, stretch)
            for readout in self.readouts
            for stretch in readout.profile.segments
            if segment and segment.casefold() in _aliases(stretch.label)
        ]
        return (
            marked or sorted(named, key=lambda each: (bool(each.flags), -each.diameter_stenosis_percent))[:1]
        )

    def _target(self, readout: Readout, stretch: Stretch) -> Lesion:
        narrowing = readout.between(stretch.first, stretch.last)
        target = readout.lesion(narrowing)
        same = (each for each in self.lesions if each.vessel == readout.number)
        found = next((each for each in same if each.position_px == target.position_px), None)
        return structs.replace(target, score=found.score, flags=found.flags) if found else target

    def _set(self, readout: Readout, one: int, other: int, old: Lesion | None = None) -> None:
        """Put a reader's lesion in the place of any that it covers."""
        first, last = sorted((one, other))
        count = len(readout.reference_px)
        # The reader overrules the reasons for which a lesion here was passed over.
        reasons = point_labels(readout.profile.unmeasured, count)
        reasons[first : last + 1] = point_labels(self._before_dropping[readout.number].unmeasured, count)[
            first : last + 1
        ]
        readout.profile = replace(readout.profile, unmeasured=stretches(reasons))
        references = self._set_references.get(old) if old else None
        lesion = readout.lesion(readout.between(first, last), references)
        if references:
            self._set_references[lesion] = references
        self.lesions = [
            each
            for each in self.lesions
            if each is not old and not (each.vessel == readout.number and _covers(lesion, each, readout))
        ]
        self.lesions.append(lesion)

    def _set_reference(self, readout: Readout, proximal: int, distal: int, old: Lesion | None) -> None:
        first, last = old.extent if old else (proximal, distal)
        span = slice(min(first, proximal), max(last, distal) + 1)
        along, ends = readout.profile.distance_px, [proximal, distal]
        widths = np.maximum(readout.profile.diameter_px[ends], 1e-3)
        readout.reference_px[span] = np.interp(along[span], along[ends], widths)
        self._set(readout, first, last, old)
        self.lesions[-1] = structs.replace(self.lesions[-1], references=(proximal, distal))
        self._set_references[self.lesions[-1]] = (proximal, distal)

    def _on_same_vessel(self, lesion: Lesion | None, frame: int, *points: Point) -> tuple[int, list[int]]:
        if lesion is None or lesion.vessel is None:
            return locate([readout.profile for readout in self.readouts], frame, *points)
        return lesion.vessel, locate([self.readouts[lesion.vessel].profile], frame, *points)[1]

    def _lesion_at(self, frame: int, point: Point) -> Lesion | None:
        """Return the lesion whose stretch the point lies on, and of two the one with the nearer throat."""
        near = []
        for lesion in self.lesions:
            if lesion.frame == frame and lesion.vessel is not None and lesion.position_px:
                first, last = lesion.extent
                stretch = self.readouts[lesion.vessel].profile.centreline_px[first : last + 1]
                if np.hypot(*(stretch - point).T).min() < lesion.reference_diameter_px:
                    near.append((dist(lesion.position_px, point), lesion))
        return min(near, key=lambda each: each[0])[1] if near else None

    def _occlusion_at(self, frame: int, point: Point) -> Occlusion | None:
        def reach(occlusion: Occlusion) -> float:
            number = occlusion.vessel
            return 5 + (0 if number is None else 2 * float(self.readouts[number].reference_px[-1]))

        near = (each for each in self.occlusions if dist(each.position_px, point) < reach(each))
        return next((each for each in near if each.frame == frame), None)

    def _reject(self, frame: int, point: Point) -> None:
        """A later correction may have removed the finding already, so none at the point is no fault."""
        found = [each for each in (self._lesion_at(frame, point), self._occlusion_at(frame, point)) if each]
        rejected = min(found, key=lambda each: dist(each.position_px or point, point), default=None)
        self.lesions = [each for each in self.lesions if each is not rejected]
        self.occlusions = [each for each in self.occlusions if each is not rejected]

    def _confirm_occlusion(self, frame: int, point: Point) -> None:
        possible = self._occlusion_at(frame, point)
        if possible:
            self.occlusions.remove(possible)
            self.occlusions.append(structs.replace(possible, evidence="confirmed"))
        elif found := find_vessel([readout.profile for readout in self.readouts], frame, point):
            self.occlusions.append(self.readouts[found[0]].occlusion(found[1][0], "confirmed"))
        else:
            self.occlusions.append(
                Occlusion(position_px=point, frame=frame, segment=UNNAMED, evidence="confirmed")
            )


def _aliases(name: str) -> set[str]:
    segment = SEGMENTS_BY_NAME.get(name)
    return {each.casefold() for each in ((name, segment.artery, segment.description) if segment else (name,))}


def _overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def _covers(lesion: Lesion, other: Lesion, readout: Readout) -> bool:
    """Whether either lesion's narrowest point lies within the other."""
    return any(
        outer.extent[0] <= readout.between(*inner.extent).narrowest <= outer.extent[1]
        for outer, inner in ((lesion, other), (other, lesion))
    )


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
