"""Narrowings along a diameter curve, and their grades."""

from typing import NamedTuple

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.path import runs

MIN_STENOSIS_PERCENT = 25
GRADES = ((100, "occluded"), (70, "severe"), (50, "moderate"), (25, "mild"), (-np.inf, "minimal"))
"""The lower bounds of CAD-RADS 2.0 (Cury et al., doi 10.1148/ryct.220183), used for every modality."""
SHOULDER = 0.1
"""A lesion takes in all that has lost this share of its diameter, and the slopes that lead down to it."""
MIN_RECOVERY = 0.18
"""Two narrowings are two lesions when the lumen between them regains this share, and half of its loss."""


class Narrowing(NamedTuple):
    first: int
    narrowest: int
    last: int


def grade(percent: float) -> str:
    return next(name for bound, name in GRADES if percent >= bound)


def find_narrowings(
    diameter: FloatArray,
    reference: FloatArray,
    measured: BoolArray,
    *,
    min_stenosis_percent: float = MIN_STENOSIS_PERCENT,
) -> list[Narrowing]:
    """Return the stretches narrower than the reference, in order. One may span points not measured."""
    points = np.flatnonzero(measured)
    loss = 1 - diameter[points] / reference[points]
    least = min_stenosis_percent / 100
    found = []
    for first, last in runs(loss > min(SHOULDER, least / 2)):
        while first > 0 and 0.02 < loss[first - 1] < loss[first]:
            first -= 1
        while last < len(loss) - 1 and 0.02 < loss[last + 1] < loss[last]:
            last += 1
        found += _split(loss, first, last, least)
    return [Narrowing(*points[list(each)].tolist()) for each in found]


def narrowest_between(
    diameter: FloatArray, reference: FloatArray, measured: BoolArray, one: int, other: int
) -> Narrowing:
    """Return a given stretch with its tightest point, which is a measured one if there is any."""
    first, last = sorted((one, other))
    ratio = (diameter / reference + 1e3 * ~measured)[first : last + 1]
    return Narrowing(first, first + int(np.nan_to_num(ratio, nan=np.inf).argmin()), last)


def _split(loss: FloatArray, first: int, last: int, least: float) -> list[Narrowing]:
    part = loss[first : last + 1]
    if part.max() < least:
        return []
    lesser_peak = np.minimum(np.maximum.accumulate(part), np.maximum.accumulate(part[::-1])[::-1])
    recovery = np.where((lesser_peak >= least) & (part < lesser_peak / 2), lesser_peak - part, 0)
    if recovery.max() < MIN_RECOVERY:
        return [Narrowing(first, first + int(part.argmax()), last)]
    saddle = first + int(recovery.argmax())
    return _split(loss, first, saddle, least) + _split(loss, saddle + 1, last, least)
