"""The lesions and occlusions of some vessels: first as found, then as a reader changes them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import dist

import numpy as np
from msgspec import structs

from coronaria.lumen.edits import find_vessel, locate
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT, Narrowing, find_narrowings
from coronaria.lumen.path import point_labels, stretches
from coronaria.lumen.profile import Profile
from coronaria.lumen.readout import Readout
from coronaria.results.base import Point
from coronaria.results.corrections import (
    AddLesion,
    Correction,
    MarkPoint,
    RejectLesion,
    SetLesionEnds,
    SetReference,
)
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.segments import UNNAMED

TOO_SMALL = "too small to grade"

Appraise = Callable[[Lesion, Profile], Lesion | str | None]
"""Scores and flags a lesion. None drops it; a reason drops it and leaves its narrow part unmeasured."""


@dataclass(frozen=True, slots=True, eq=False)
class _Entry:
    readout: Readout
    narrowing: Narrowing
    lesion: Lesion
    references: tuple[int, int] | None = None
    """The points that a reader chose."""


class Board:
    def __init__(self, readouts: list[Readout]) -> None:
        self.readouts = readouts
        self.occlusions: list[Occlusion] = []
        self._entries: list[_Entry] = []
        self._profiles = [readout.profile for readout in readouts]
        """As they were before any stretch was passed over."""

    @property
    def lesions(self) -> list[Lesion]:
        return [entry.lesion for entry in self._entries]

    def find(self, readout: Readout, min_reference_px: float, appraise: Appraise | None) -> None:
        """Add a vessel's own findings. Where a reader has drawn an edge, nothing is passed over."""
        profile, reference = readout.profile, readout.reference_px
        reasons = point_labels(profile.unmeasured, len(reference))
        drawn = point_labels(profile.drawn, len(reference)) != ""
        small = (reference < min_reference_px) & ~drawn
        narrow = profile.diameter_px <= reference * (1 - MIN_STENOSIS_PERCENT / 100) + 1e-9
        for narrowing in find_narrowings(profile.diameter_px, reference, profile.measured):
            if not small[narrowing.narrowest]:
                extent = slice(narrowing.first, narrowing.last + 1)
                small[extent] = False
                lesion = readout.lesion(narrowing)
                verdict = appraise(lesion, profile) if appraise and not drawn[extent].any() else lesion
                if isinstance(verdict, Lesion):
                    self._entries.append(_Entry(readout, narrowing, verdict))
                elif verdict:
                    reasons[extent][narrow[extent]] = verdict
        reasons[small] = TOO_SMALL
        readout.profile = replace(profile, unmeasured=stretches(reasons))
        if profile.stump:
            self.occlusions.append(readout.occlusion(len(reference) - 1, "untested"))

    def correct(self, correction: Correction) -> None:
        frame = correction.frame
        match correction:
            case AddLesion():
                self._set(*self._locate(None, frame, correction.start_px, correction.end_px))
            case SetLesionEnds():
                old = self._entry_at(frame, correction.position_px)
                readout, ends = self._locate(old, frame, correction.start_px, correction.end_px)
                self._set(readout, ends, old, old.references if old else None)
            case SetReference():
                old = self._entry_at(frame, correction.position_px)
                readout, points = self._locate(old, frame, correction.proximal_px, correction.distal_px)
                self._set(readout, old.lesion.extent if old else points, old, points)
            case RejectLesion():
                self._reject(frame, correction.position_px)
            case MarkPoint(what="occlusion"):
                self._confirm_occlusion(frame, correction.position_px)

    def _set(
        self,
        readout: Readout,
        ends: tuple[int, int],
        old: _Entry | None = None,
        references: tuple[int, int] | None = None,
    ) -> None:
        """Put a reader's lesion in the place of `old`, and of any whose throat it shares."""
        profile, extent = readout.profile, slice(ends[0], ends[1] + 1)
        if references:
            span = slice(min(ends[0], references[0]), max(ends[1], references[1]) + 1)
            along, widths = profile.distance_px, np.maximum(profile.diameter_px[[*references]], 1e-3)
            readout.reference_px[span] = np.interp(along[span], along[[*references]], widths)
        reasons, earlier = (
            point_labels(each.unmeasured, len(each.diameter_px))
            for each in (profile, self._profiles[readout.number])
        )
        reasons[extent] = earlier[extent]
        readout.profile = replace(profile, unmeasured=stretches(reasons))
        new = readout.between(*ends)
        self._entries = [
            entry
            for entry in self._entries
            if entry is not old and not (entry.readout is readout and _share_throat(entry.narrowing, new))
        ]
        self._entries.append(_Entry(readout, new, readout.lesion(new, references), references))

    def _locate(
        self, on: _Entry | None, frame: int, one: Point, other: Point
    ) -> tuple[Readout, tuple[int, int]]:
        readouts = [on.readout] if on else self.readouts
        number, points = locate([readout.profile for readout in readouts], frame, one, other)
        return readouts[number], (min(points), max(points))

    def _entry_at(self, frame: int, point: Point) -> _Entry | None:
        """Return the lesion on whose stretch the point lies, and of two the one with the nearer throat."""

        def holds(entry: _Entry) -> bool:
            stretch = entry.readout.profile.centreline_px[entry.narrowing.first : entry.narrowing.last + 1]
            return bool(np.hypot(*(stretch - point).T).min() < entry.lesion.reference_diameter_px)

        near = [entry for entry in self._entries if entry.lesion.frame == frame and holds(entry)]
        return min(near, key=lambda entry: dist(entry.lesion.position_px or point, point), default=None)

    def _occlusion_at(self, frame: int, point: Point) -> Occlusion | None:
        def reach(occlusion: Occlusion) -> float:
            number = occlusion.vessel
            return 5 + (0 if number is None else 2 * float(self.readouts[number].reference_px[-1]))

        near = (each for each in self.occlusions if dist(each.position_px, point) < reach(each))
        return next((each for each in near if each.frame == frame), None)

    def _reject(self, frame: int, point: Point) -> None:
        """Another correction may have removed the finding already, so none at the point is no fault."""
        entry, occlusion = self._entry_at(frame, point), self._occlusion_at(frame, point)
        to_lesion = dist(entry.lesion.position_px or point, point) if entry else np.inf
        if occlusion and dist(occlusion.position_px, point) <= to_lesion:
            self.occlusions.remove(occlusion)
        elif entry:
            self._entries.remove(entry)

    def _confirm_occlusion(self, frame: int, point: Point) -> None:
        if possible := self._occlusion_at(frame, point):
            self.occlusions.remove(possible)
            confirmed = structs.replace(possible, evidence="confirmed")
        elif found := find_vessel(self._profiles, frame, point):
            confirmed = self.readouts[found[0]].occlusion(found[1][0], "confirmed")
        else:
            confirmed = Occlusion(position_px=point, frame=frame, segment=UNNAMED, evidence="confirmed")
        self.occlusions.append(confirmed)


def _share_throat(one: Narrowing, other: Narrowing) -> bool:
    return one.first <= other.narrowest <= one.last or other.first <= one.narrowest <= other.last
