"""Rules for the reference diameter: the width that a vessel would have without its disease."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.path import evenly, median, quantile, runs
from coronaria.lumen.profile import Profile

Rule = Callable[[Profile], FloatArray]
"""Gives the reference diameter at every point."""

DISEASED = np.log(0.82)
"""A stretch that falls this far below the fit is left out of it, with its shoulders."""
SHOULDER_DIAMETERS = 2
TAPER_PER_DIAMETER = 0.006
DRIFT_PER_DIAMETER = 0.022
FORK_STEP, FORK_SPREAD = 0.06, 0.09
SCATTER = 0.05
"""These five describe the logarithm of a healthy diameter: its mean fall and its spread along one
diameter of vessel, the same across a fork, and the spread of a measurement."""
BULGE = 0.12
"""A point this far above the fit counts half: it is an overlap or an aneurysm, and no reference."""
HEALTHY_QUANTILE = 0.75
ABOVE_WIDEST_BEYOND = (0.15, 0.5)
"""How far the reference may exceed all that lies distally: anywhere, and at a deep narrowing."""
MAX_KNOTS = 160
FLANK_DIAMETERS = 3
"""The length of each stretch whose median `flanking_medians` takes."""


def tapering(profile: Profile) -> FloatArray:
    """Fit the healthy stretches with a curve that tapers gently, and may step down at a fork."""
    measured = profile.measured if profile.measured.any() else np.isfinite(profile.diameter_px)
    diameter, along = profile.diameter_px, profile.distance_px - profile.distance_px[0]
    typical = max(quantile(diameter[measured], HEALTHY_QUANTILE), 1e-3)
    knots = evenly(along[-1], int(min(max(along[-1] / typical * 1.5, 2), MAX_KNOTS)))
    spacing = max(knots[1], 1e-9)
    knot = np.rint(along / spacing).astype(int)
    level = np.log(np.maximum(np.where(measured, diameter, typical), typical / 20))

    fall = np.full(len(knots) - 1, TAPER_PER_DIAMETER * spacing / typical)
    variance = np.full(len(knots) - 1, DRIFT_PER_DIAMETER**2 * spacing / typical)
    for fork in profile.forks:
        gap = min(int(along[fork] / spacing), len(fall) - 1)
        fall[gap] += FORK_STEP
        variance[gap] += FORK_SPREAD**2
    steps = np.diff(np.eye(len(knots)), axis=0)

    fit = stairs = _falling_quantile(level[measured], knot[measured], len(knots))[knot]
    level = np.interp(along, along[measured], level[measured])
    widest_beyond = np.maximum.accumulate(level[::-1])[::-1]
    recovery = widest_beyond - level
    point_weight = measured * (along[-1] / len(along) / typical / SCATTER**2 + 1e-9)
    suspect = np.zeros(len(level), bool)
    for first, last in profile.suspect:
        suspect[first : last + 1] = True
    give, shoulder = variance, _shoulder(profile, typical)
    least_excess = np.minimum(-recovery, 0.9 * DISEASED)
    for _ in range(4):
        healthy = _healthy(np.maximum(level - fit, least_excess), shoulder)
        healthy &= ~suspect | (level >= fit - SCATTER)
        bulge = np.maximum(level - np.maximum(fit, stairs), 0) / BULGE
        weight = healthy * point_weight / (1 + bulge**4) + 1e-6 * measured
        system = steps.T @ (steps / give[:, None]) + np.diag(np.bincount(knot, weight, len(knots)))
        solved = np.linalg.solve(
            system, np.bincount(knot, weight * level, len(knots)) - steps.T @ (fall / give)
        )
        # Where a vessel does fall steeply, as towards its tip, that says little about the rest.
        give = variance + 2 * np.minimum(solved[1:] - solved[:-1] + fall, 0) ** 2
        fit = np.interp(along, knots, solved)
    # A vessel that dwindles and never opens again has no lesion, however fast it dwindles.
    ceiling = widest_beyond + np.clip(recovery, *ABOVE_WIDEST_BEYOND)
    return np.asarray(np.exp(np.minimum(fit, np.maximum.accumulate(ceiling[::-1])[::-1])))


def flanking_medians(profile: Profile) -> FloatArray:
    """Across each narrowing, take the mean of the median diameters just before and just after it."""
    reference, measured, along = tapering(profile), profile.measured, profile.distance_px
    if not measured.any():
        return reference
    ratio = np.interp(along, along[measured], (profile.diameter_px / reference)[measured])
    healthy = _healthy(np.log(np.maximum(ratio, 0.01)), _shoulder(profile, median(reference)))
    for first, last in runs(~healthy):
        reach = FLANK_DIAMETERS * reference[first]
        before = (along < along[first]) & (along >= along[first] - reach)
        after = (along > along[last]) & (along <= along[last] + reach)
        flanks = [profile.diameter_px[flank & healthy & measured] for flank in (before, after)]
        if medians := [median(flank) for flank in flanks if len(flank)]:
            reference[first : last + 1] = np.mean(medians)
    return reference


def _healthy(excess: FloatArray, shoulder: int) -> BoolArray:
    """`shoulder` is the most points that a narrowing takes with it on either side."""
    healthy = np.ones(len(excess), bool)
    deep = (excess < DISEASED).nonzero()[0].tolist()
    for first, last in runs(excess < -0.03) if deep else ():
        if within := deep[bisect_left(deep, first) : bisect_right(deep, last)]:
            healthy[max(first, within[0] - shoulder) : min(last, within[-1] + shoulder) + 1] = False
    return healthy


def _shoulder(profile: Profile, diameter: float) -> int:
    span = float(profile.distance_px[-1] - profile.distance_px[0])
    return round(SHOULDER_DIAMETERS * diameter * len(profile.distance_px) / max(span, diameter))


def _falling_quantile(level: FloatArray, knot: np.ndarray, count: int) -> FloatArray:
    """Return the staircase that never rises and has `HEALTHY_QUANTILE` of the points below it.

    However long a narrowing is, the wider vessel beyond it holds the staircase up.
    """
    grid = np.linspace(level.max(), level.min(), 64)
    excess = level[:, None] - grid
    cost = np.zeros((count, len(grid)))
    # Where the quantile falls between two points, rounding errors would choose; the higher level is taken.
    share = HEALTHY_QUANTILE + 1e-6
    np.add.at(cost, knot, np.maximum(share * excess, (share - 1) * excess))
    for earlier, row in pairwise(cost):
        row += np.minimum.accumulate(earlier)
    chosen, ceiling = np.empty(count), len(grid)
    for index in reversed(range(count)):
        ceiling = int(cost[index, :ceiling].argmin()) + 1
        chosen[index] = grid[ceiling - 1]
    return chosen
