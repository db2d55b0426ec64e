"""Rules for the reference diameter: the width that a vessel would have without its disease."""

from collections.abc import Callable

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.path import runs
from coronaria.lumen.profile import Profile

Rule = Callable[[Profile], FloatArray]
"""Gives the reference diameter at every point."""

DISEASED = np.log(0.82)
"""A stretch that falls this far below the fit is left out of it, with its shoulders."""
TAPER_PER_DIAMETER = 0.006
DRIFT_PER_DIAMETER = 0.022
FORK_STEP, FORK_SPREAD = 0.06, 0.09
SCATTER = 0.05
"""These five describe the logarithm of a healthy diameter: its mean fall and its spread along one
diameter of vessel, the same across a fork, and the spread of a measurement."""
HEALTHY_QUANTILE = 0.75
TAIL_ALLOWANCE = 0.15
MAX_KNOTS = 160
FLANK_DIAMETERS = 3
"""The length of each stretch whose median `flanking_medians` takes."""


def tapering(profile: Profile) -> FloatArray:
    """Fit the healthy stretches with a curve that tapers gently, and may step down at a fork."""
    measured = profile.measured if profile.measured.any() else np.isfinite(profile.diameter_px)
    diameter, along = profile.diameter_px, profile.distance_px - profile.distance_px[0]
    typical = max(float(np.quantile(diameter[measured], HEALTHY_QUANTILE)), 1e-3)
    knots = np.linspace(0, along[-1], int(np.clip(along[-1] / typical * 1.5, 2, MAX_KNOTS)))
    spacing = max(knots[1], 1e-9)
    knot = np.rint(along / spacing).astype(int)
    level = np.log(np.maximum(np.where(measured, diameter, typical), typical / 20))

    fall = np.full(len(knots) - 1, TAPER_PER_DIAMETER * spacing / typical)
    variance = np.full(len(knots) - 1, DRIFT_PER_DIAMETER**2 * spacing / typical)
    for fork in profile.forks:
        gap = min(knot[fork], len(fall) - 1)
        fall[gap] += FORK_STEP
        variance[gap] += FORK_SPREAD**2
    steps = np.diff(np.eye(len(knots)), axis=0)
    stiffness, pull = steps.T @ (steps / variance[:, None]), steps.T @ (-fall / variance)

    fit = _falling_quantile(level[measured], knot[measured], len(knots))[knot]
    widest_beyond = np.maximum.accumulate(np.where(measured, level, level[measured].min())[::-1])[::-1]
    tail = _tail(level, widest_beyond, measured, fit)
    point_weight = along[-1] / len(along) / typical / SCATTER**2 + 1e-9
    for _ in range(3):
        excess = np.interp(along, along[measured], (level - fit)[measured])
        excess[tail] = np.maximum(excess[tail], 0)
        # A bulge is an overlap or an aneurysm, and no reference either.
        weight = _healthy(excess) * measured * point_weight / (1 + (np.maximum(excess, 0) / 0.12) ** 4)
        weight += 1e-6 * measured
        system = stiffness + np.diag(np.bincount(knot, weight, len(knots)))
        solved = np.linalg.solve(system, pull + np.bincount(knot, weight * level, len(knots)))
        fit = np.interp(along, knots, solved)
    fit[tail] = np.minimum(fit, widest_beyond + TAIL_ALLOWANCE)[tail]
    return np.asarray(np.exp(fit))


def flanking_medians(profile: Profile) -> FloatArray:
    """Across each narrowing, take the mean of the median diameters just before and just after it."""
    reference, measured, along = tapering(profile), profile.measured, profile.distance_px
    if not measured.any():
        return reference
    ratio = np.interp(along, along[measured], (profile.diameter_px / reference)[measured])
    healthy = _healthy(np.log(np.maximum(ratio, 0.01)))
    for first, last in runs(~healthy):
        reach = FLANK_DIAMETERS * reference[first]
        before = (along < along[first]) & (along >= along[first] - reach)
        after = (along > along[last]) & (along <= along[last] + reach)
        flanks = [profile.diameter_px[flank & healthy & measured] for flank in (before, after)]
        if medians := [np.median(flank) for flank in flanks if len(flank)]:
            reference[first : last + 1] = np.mean(medians)
    return reference


def _tail(level: FloatArray, widest_beyond: FloatArray, measured: BoolArray, fit: FloatArray) -> slice:
    """Return the part after the last narrowing that opens again. It dwindles, and that is no disease."""
    dips = np.flatnonzero(measured & (level < widest_beyond + DISEASED) & (widest_beyond > fit + DISEASED))
    if not len(dips):
        return slice(0, None)
    return slice(int(dips[-1] + np.argmax((measured & (level == widest_beyond))[dips[-1] :])), None)


def _healthy(excess: FloatArray) -> BoolArray:
    healthy = np.ones(len(excess), bool)
    for first, last in runs(excess < -0.03):
        if excess[first : last + 1].min() < DISEASED:
            healthy[first : last + 1] = False
    return healthy


def _falling_quantile(level: FloatArray, knot: np.ndarray, count: int) -> FloatArray:
    """Return the staircase that never rises and has `HEALTHY_QUANTILE` of the points below it.

    However long a narrowing is, the wider vessel beyond it holds the staircase up.
    """
    grid = np.linspace(level.max(), level.min(), 64)
    excess = level[:, None] - grid
    cost = np.zeros((count, len(grid)))
    np.add.at(cost, knot, np.maximum(HEALTHY_QUANTILE * excess, (HEALTHY_QUANTILE - 1) * excess))
    for index in range(1, count):
        cost[index] += np.minimum.accumulate(cost[index - 1])
    chosen, ceiling = np.empty(count), len(grid)
    for index in reversed(range(count)):
        ceiling = int(cost[index, :ceiling].argmin()) + 1
        chosen[index] = grid[ceiling - 1]
    return chosen
