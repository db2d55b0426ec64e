"""Which frames lie in the guide catheter, in which a pullback ends."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.path import runs
from coronaria.oct.section import lumen_shape
from coronaria.results.oct import FrameMarks

BORE_MM = (1.2, 2.6)
"""Guide catheters of 5 to 8 French are 1.4 to 2.3 mm wide inside."""
_ROUND = 0.8
_SAME_BORE = 0.04
_OPENS_OUT = 1.15
"""The artery just beyond the catheter's tip is this much wider than its bore."""
_FEW_FRAMES = 5
_LIKELY, _SURE, _CERTAIN = 0.75, 0.85, 0.98


def in_guide(frames: Sequence[FrameMarks], probability: FloatArray, mm_per_pixel: float | None) -> BoolArray:
    """Join the model's opinion of each frame with what a tube must be: round, of one width, and at an end.

    A wrong flag in the middle of a pullback could hide its minimal lumen, so there the model must be certain.
    """
    diameter, roundness = np.full((2, len(frames)), np.nan)
    for index, frame in enumerate(frames):
        if frame.lumen and not frame.flags:
            lumen = lumen_shape(np.array(frame.lumen))
            diameter[index], roundness[index] = lumen.diameter, lumen.chords.min() / lumen.chords.max()
    tubular = roundness > _ROUND
    if mm_per_pixel is not None:
        tubular &= (diameter * mm_per_pixel > BORE_MM[0]) & (diameter * mm_per_pixel < BORE_MM[1])

    found = tubular & (probability > _CERTAIN)
    called = probability > np.where(tubular, _LIKELY, _SURE)  # The frame that cuts the tip is not round.
    clear = np.flatnonzero(np.isfinite(diameter))
    for order in (clear[::-1], clear):  # From the last frame backwards; some exports run the other way.
        count = _frames_in_tube(diameter[order], tubular[order], called[order], order is not clear)
        found[order[:count]] = True
    return np.asarray(found | (np.isnan(diameter) & (probability > _LIKELY)))


def _frames_in_tube(diameter: FloatArray, tubular: BoolArray, called: BoolArray, by_shape: bool) -> int:
    """Count the leading frames that the model calls a guide, and those of the same bore that follow them."""
    count = 0
    for first, last in runs(called):
        if first - count < _FEW_FRAMES and (count or last - first >= first):
            count = last + 1
    if not count and not (by_shape and len(diameter)):
        return 0
    bore = np.median(diameter[: count or _FEW_FRAMES])
    same = np.append(tubular & (np.abs(diameter / bore - 1) < _SAME_BORE), False)
    end = count + int(same[count:].argmin())
    opens_out = diameter[end : end + 2].max(initial=0) > _OPENS_OUT * bore
    if not (opens_out and (count or end >= _FEW_FRAMES)):
        return count
    cuts_tip = end + 1 < len(diameter) and diameter[end + 1] > _OPENS_OUT * diameter[end]
    return end + int(cuts_tip)
