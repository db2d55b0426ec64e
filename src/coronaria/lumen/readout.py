"""One vessel's narrowings, put into the words and units of a result."""

from dataclasses import dataclass

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.lesions import Narrowing, grade, narrowest_between
from coronaria.lumen.path import point_labels
from coronaria.lumen.profile import Profile
from coronaria.results.base import Evidence, Point
from coronaria.results.calibration import Calibration
from coronaria.results.findings import Lesion, Occlusion, Vessel
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED

DIFFUSE_MM = 20
"""Longer lesions are diffuse (Ryan et al., Circulation 78:486, 1988)."""
TYPICAL_DIAMETER_MM = 3
"""Turns that length into diameters where there is no scale."""
MAX_OPEN_PERCENT = 99
"""Only a reader can say that a vessel is closed."""


@dataclass(slots=True)
class Readout:
    """A vessel while it is read. A reader's corrections change its reference and its unmeasured stretches."""

    number: int
    profile: Profile
    reference_px: FloatArray
    calibration: Calibration

    def between(self, one: int, other: int) -> Narrowing:
        profile = self.profile
        return narrowest_between(profile.diameter_px, self.reference_px, profile.measured, one, other)

    def lesion(self, narrowing: Narrowing, references: tuple[int, int] | None = None) -> Lesion:
        profile, to_mm = self.profile, self.calibration.to_mm
        first, narrowest, last = narrowing
        minimal, reference = float(profile.diameter_px[narrowest]), float(self.reference_px[narrowest])
        percent = float(np.clip(100 * (1 - minimal / reference), 0, MAX_OPEN_PERCENT))
        length = float(profile.distance_px[last] - profile.distance_px[first])
        reason = point_labels(profile.unmeasured, len(profile.diameter_px))[narrowest]
        measured = np.flatnonzero(profile.measured)
        before, after = measured[measured < first].tolist(), measured[measured > last].tolist()
        segment, artery = self._names(narrowest)
        return Lesion(
            diameter_stenosis_percent=percent,
            minimal_diameter_mm=to_mm(minimal),
            reference_diameter_mm=to_mm(reference),
            length_mm=to_mm(length),
            minimal_diameter_px=minimal,
            reference_diameter_px=reference,
            length_px=length,
            position_px=self.position(narrowest),
            frame=profile.frame,
            segment=segment,
            artery=artery,
            grade=grade(percent),
            score=1.0,
            vessel=self.number,
            extent=(first, last),
            references=references or (before[-1] if before else None, after[0] if after else None),
            kinds=self._kinds(narrowing, reference, length),
            flags=(f"narrowest where no diameter can be read: {reason}",) if reason else (),
        )

    def occlusion(self, point: int, evidence: Evidence) -> Occlusion:
        segment, artery = self._names(point)
        return Occlusion(
            position_px=self.position(point),
            frame=self.profile.frame,
            segment=segment,
            artery=artery,
            vessel=self.number,
            stump_diameter_mm=self.calibration.to_mm(float(self.reference_px[point])),
            evidence=evidence,
        )

    def vessel(self) -> Vessel:
        profile = self.profile
        return Vessel(
            frame=profile.frame,
            artery=profile.artery,
            parent=profile.parent,
            centreline_px=_points(profile.centreline_px),
            left_edge_px=_points(profile.left_edge_px),
            right_edge_px=_points(profile.right_edge_px),
            distance_px=_values(profile.distance_px),
            diameter_px=_values(profile.diameter_px),
            reference_px=_values(self.reference_px),
            segments=profile.segments,
            unmeasured=profile.unmeasured,
            marked=profile.marked,
        )

    def position(self, point: int) -> Point:
        """Midway between the edges, which in an eccentric lesion is off the centreline."""
        x, y = ((self.profile.left_edge_px[point] + self.profile.right_edge_px[point]) / 2).tolist()
        return round(x, 2), round(y, 2)

    def _names(self, point: int) -> tuple[str, str | None]:
        name = self.profile.segment_at(point) or UNNAMED
        if name in SEGMENTS_BY_NAME:
            return name, SEGMENTS_BY_NAME[name].artery
        # An unnamed stretch belongs to the artery from which it goes on; the left main goes on as either.
        upstream = [
            SEGMENTS_BY_NAME[each.label].artery
            for each in self.profile.segments
            if each.last < point and each.label in SEGMENTS_BY_NAME
        ]
        return name, upstream[-1] if upstream and upstream[-1] != "LM" else self.profile.artery

    def _kinds(self, narrowing: Narrowing, reference: float, length: float) -> tuple[str, ...]:
        profile, along = self.profile, self.profile.distance_px
        start, end = along[narrowing.first], along[narrowing.last]
        origin = along[profile.measured.argmax()]
        length_mm = self.calibration.to_mm(length) or length / reference * TYPICAL_DIAMETER_MM
        holds = {
            "ostial": start - origin <= reference / 2 and origin - along[0] < 4 * reference,
            "bifurcation": any(
                start - reference / 2 <= along[at] <= end + reference / 2 for at in profile.forks
            ),
            "diffuse": length_mm > DIFFUSE_MM,
            "in-stent": any(
                mark.label == "stent" and mark.first <= narrowing.narrowest <= mark.last
                for mark in profile.marked
            ),
        }
        return tuple(kind for kind, true in holds.items() if true)


def _rounded(values: FloatArray) -> FloatArray:
    return np.where(np.isfinite(values), values, 0).astype(float).round(3)


def _values(values: FloatArray) -> tuple[float, ...]:
    return tuple(_rounded(values).tolist())


def _points(points: FloatArray) -> tuple[Point, ...]:
    return tuple(zip(*_rounded(points).T.tolist(), strict=True))
