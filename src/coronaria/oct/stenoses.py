"""Narrowings along a pullback's area curve."""

from collections.abc import Sequence
from functools import cached_property
from math import pi, sqrt

import numpy as np
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from coronaria.errors import InputError
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT, find_narrowings, grade
from coronaria.oct.corrections import frame_indices
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import Correction, MarkFrames, RejectLesion, RenameSegment, SetLesionFrames
from coronaria.results.findings import Lesion
from coronaria.results.oct import NO_REFERENCE, UNUSABLE, OctFrame
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED

REFERENCE_WINDOW_MM = 10
"""The reference is the largest lumen this near the minimum, on either side."""
REFERENCE_WINDOW_FRAMES = 50
"""Without a frame spacing: 10 mm at the commonest one."""
_LONE_DROP = 0.6
"""A minimum with less than this share of both its neighbours' area may be a fault in one frame."""


class AreaCurve:
    """Frames are indexed from 0 here, and from 1 in a `Lesion`. Later frames are more proximal."""

    def __init__(self, frames: Sequence[OctFrame], calibration: Calibration, artery: str | None) -> None:
        self.calibration, self.artery = calibration, artery
        self.area = np.array([frame.lumen_area_px2 or 0 for frame in frames], float)
        self.usable = np.array([UNUSABLE.isdisjoint(frame.flags) for frame in frames]) & (self.area > 0)
        self.candidates = self.area * [NO_REFERENCE.isdisjoint(frame.flags) for frame in frames]
        spacing = calibration.mm_per_frame
        self.window = (
            max(1, int(REFERENCE_WINDOW_MM / spacing + 1e-6)) if spacing else REFERENCE_WINDOW_FRAMES
        )

    @cached_property
    def reference(self) -> np.ndarray:
        reach = min(self.window, len(self.area))
        largest = sliding_window_view(np.pad(self.candidates, reach), 2 * reach + 1).max(axis=1)
        return np.asarray(np.maximum(largest, self.area))

    def narrowest(self, frames: range) -> int:
        if not self.usable[frames].any():
            raise InputError(f"frames {frames[0] + 1} to {frames[-1] + 1} are all flagged; choose others")
        return frames[int(np.where(self.usable, self.area, np.inf)[frames].argmin())]

    def references(self, index: int) -> tuple[int | None, int | None]:
        """Return the largest lumen proximal to a frame and distal to it; of equals, the nearest."""
        proximal = np.arange(index + 1, min(len(self.area), index + self.window + 1))
        distal = np.arange(max(0, index - self.window), index)[::-1]
        first, second = (
            int(side[self.candidates[side].argmax()]) if self.candidates[side].any() else None
            for side in (proximal, distal)
        )
        return first, second

    def lesion(self, frames: range, references: tuple[int | None, int | None] | None = None) -> Lesion:
        index = self.narrowest(frames)
        references = references or self.references(index)
        minimal = float(self.area[index])
        reference = max([minimal, *(float(self.area[each]) for each in references if each is not None)])
        minimal_px, reference_px = 2 * sqrt(minimal / pi), 2 * sqrt(reference / pi)
        percent = round(100 * (1 - minimal_px / reference_px), 2)
        scale, spacing = self.calibration.mm_per_pixel, self.calibration.mm_per_frame
        length_mm = spacing and round(len(frames) * spacing, 4)
        proximal, distal = (None if each is None else each + 1 for each in references)
        beside = [self.area[each] for each in (index - 1, index + 1) if 0 <= each < len(self.area)]
        return Lesion(
            diameter_stenosis_percent=percent,
            minimal_diameter_mm=self.calibration.to_mm(minimal_px),
            reference_diameter_mm=self.calibration.to_mm(reference_px),
            length_mm=length_mm,
            minimal_diameter_px=minimal_px,
            reference_diameter_px=reference_px,
            length_px=length_mm and scale and length_mm / scale,
            position_px=None,
            frame=index + 1,
            segment=UNNAMED,
            artery=self.artery,
            grade=grade(percent),
            score=1.0,
            extent=(frames[0] + 1, frames[-1] + 1),
            references=(proximal, distal),
            flags=("narrow in one frame only",) if minimal < _LONE_DROP * min(beside, default=0) else (),
            area_stenosis_percent=round(100 * (1 - minimal / reference), 2),
            minimal_area_mm2=scale and round(minimal * scale**2, 4),
            reference_area_mm2=scale and round(reference * scale**2, 4),
        )

    def automatic_lesions(self) -> list[Lesion]:
        lesions = []
        for first, tightest, last in find_narrowings(
            np.sqrt(self.area), np.sqrt(self.reference), self.usable
        ):
            # A long gentle taper can hold a smaller lumen than the narrowing itself, far from it.
            near = range(max(first, tightest - self.window), min(last, tightest + self.window) + 1)
            for index in (self.narrowest(near), tightest):
                proximal, distal = self.references(index)
                start = first if distal is None else max(first, distal + 1)
                end = last if proximal is None else min(last, proximal - 1)
                lesion = self.lesion(range(start, end + 1))
                if lesion.diameter_stenosis_percent >= MIN_STENOSIS_PERCENT:
                    lesions.append(lesion)
                    break
        return lesions


def read_lesions(curve: AreaCurve, corrections: Sequence[Correction]) -> tuple[list[Lesion], list[Lesion]]:
    """Return the lesions, worst first, and the target stretches, with a reader's corrections applied."""
    lesions, targets = curve.automatic_lesions(), list[Lesion]()
    chosen: dict[tuple[int, int], tuple[int, int]] = {}
    for correction in corrections:
        match correction:
            case MarkFrames(what="target"):
                frames = frame_indices(correction.frame, correction.last_frame, len(curve.area))
                if curve.usable[frames].any():
                    targets.append(curve.lesion(frames))
            case RejectLesion(frame=frame):
                lesions = [each for each in lesions if not _covers(each, frame)]
            case RenameSegment(frame=frame) | SetLesionFrames(frame=frame):
                lesions, targets = (
                    [
                        _corrected(curve, each, correction, chosen) if _covers(each, frame) else each
                        for each in kind
                    ]
                    for kind in (lesions, targets)
                )
    return sorted(lesions, key=lambda each: -each.diameter_stenosis_percent), targets


def _covers(lesion: Lesion, frame: int) -> bool:
    return lesion.extent[0] <= frame <= lesion.extent[1]


def _corrected(
    curve: AreaCurve,
    lesion: Lesion,
    correction: RenameSegment | SetLesionFrames,
    chosen: dict[tuple[int, int], tuple[int, int]],
) -> Lesion:
    """`chosen` keeps a reader's references by the lesion's extent, so that they outlive new ends."""
    if isinstance(correction, RenameSegment):
        known = SEGMENTS_BY_NAME.get(correction.name)
        return replace(lesion, segment=correction.name, artery=known.artery if known else lesion.artery)
    frames = frame_indices(correction.first_frame, correction.last_frame, len(curve.area))
    references = chosen.get(lesion.extent)
    if correction.what == "references":
        references, frames = (frames[-1], frames[0]), range(lesion.extent[0] - 1, lesion.extent[1])
        if not curve.usable[list(references)].all():
            raise InputError("a flagged frame cannot be a reference; choose another, or draw its lumen")
    if not curve.usable[frames].any():
        return lesion
    changed = replace(curve.lesion(frames, references), segment=lesion.segment, artery=lesion.artery)
    if references:
        chosen[changed.extent] = references
    return changed
