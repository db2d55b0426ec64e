"""Edges in a projection: a blurred circular chord, fitted to each cross-section.

A lumen narrower than the blur shows its width mostly through its depth. So the attenuation and the blur
are first read where the vessel is wide, and then held while the width is fitted everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.chord_model import (
    BLUR,
    CENTRE,
    FLANK_PX,
    LEVEL,
    LOG_ATTENUATION,
    SAMPLES,
    SLOPE,
    SQUARED_RADIUS,
    first_guess,
    solve,
)
from coronaria.lumen.path import bell, median, quantile, smooth
from coronaria.lumen.restoring import restore

SURVEY_STEP = 4
ATTENUATION_REACH_PX = 22.0
ATTENUATION_SPREAD = 0.15
"""How far a section's attenuation may stray from that of the vessel around it, as a share."""
CENTRE_SPREAD_PX = 0.8
USUAL_BLUR_PX = 1.2
ROW_BLUR_PX = 1.2
MISFIT_FLOOR = 0.25
"""Of the attenuation. A misfit under this is the model's own, and says nothing about a row."""
UNCLEAR_NOISE, UNCLEAR_DEPTH = 3.0, 0.13
"""A fit has failed when it leaves this many times the vessel's usual noise, and this share of its depth."""
STEEPEST_BACKGROUND, LIFTED_BACKGROUND = 0.8, 0.15
_ACROSS = np.linspace(-1, 1, SAMPLES)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sections:
    """A vessel's cross-sections, a pixel apart, as rows of `SAMPLES` values that rise inside the lumen."""

    values: FloatArray
    offsets: FloatArray
    usable: FloatArray
    """From 0 to 1; another vessel beside this one is no background."""
    radius_px: FloatArray
    """A first guess."""
    plain: BoolArray
    """The rows that show this vessel alone."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Chords:
    centre: FloatArray
    diameter: FloatArray
    attenuation: FloatArray
    """For each pixel of lumen crossed, in the vessel around each point."""
    blur_px: float
    background: FloatArray
    noise: FloatArray
    """The root mean square of what the fit leaves unexplained."""
    unclear: BoolArray
    """Where the fit failed, and the diameter is only that of the rows around."""


def section_offsets(radius_px: FloatArray) -> FloatArray:
    """Return where to sample each section of a vessel whose radius is about this."""
    reach = smooth(radius_px, 3.0) * 1.35 + FLANK_PX
    return np.asarray(reach[:, None] * _ACROSS, np.float32)


def fit_chords(vessels: Sequence[Sections]) -> list[Chords]:
    """Fit all the vessels of one picture together, since they share their blur and their contrast."""
    bounds = np.cumsum([0, *(len(each.values) for each in vessels)])
    parts = [slice(first, after) for first, after in pairwise(bounds)]
    offsets, usable, radius, plain = (
        np.concatenate([getattr(each, name) for each in vessels]).astype(np.float32)
        for name in ("offsets", "usable", "radius_px", "plain")
    )
    values = np.concatenate([smooth(each.values, ROW_BLUR_PX) for each in vessels]).astype(np.float32)
    calm = np.concatenate([smooth(each.values, 2.0) for each in vessels]).astype(np.float32)
    attenuation, blur = _survey(calm, offsets, usable, radius, plain, parts)
    start = first_guess(values, offsets, usable, radius, attenuation, np.full(len(values), blur))
    start[:, CENTRE] = np.concatenate([smooth(start[part, CENTRE], 2.5) for part in parts])
    spread = np.array([np.inf, 0.25, CENTRE_SPREAD_PX, np.inf, ATTENUATION_SPREAD])
    fitted, noise, *_ = solve(values, offsets, usable, start, spread, rounds=5)
    found = []
    for part in parts:
        unclear = _unclear(fitted[part], noise[part], plain[part] > 0, offsets[part, -1], radius[part])
        area = cv2.medianBlur(fitted[part, SQUARED_RADIUS, None].copy(), 3).ravel()
        # A failed fit, or the bulge of a fork, must not spread to the sound rows beside it.
        sound = np.flatnonzero(~unclear & (plain[part] > 0))
        if len(sound):
            between = np.interp(np.arange(len(area)), sound, area[sound])
            area = np.where(unclear, between, np.minimum(area, between))
        area = restore(
            area, noise[part] + MISFIT_FLOOR * np.exp(attenuation[part]), float(np.hypot(blur, ROW_BLUR_PX))
        )
        found.append(
            Chords(
                centre=smooth(fitted[part, CENTRE], 1.5),
                diameter=2 * np.sqrt(np.maximum(area, 0)),
                attenuation=np.exp(attenuation[part]),
                blur_px=blur,
                background=fitted[part, LEVEL],
                noise=noise[part],
                unclear=unclear,
            )
        )
    return found


def _unclear(
    fitted: FloatArray, noise: FloatArray, plain: BoolArray, reach: FloatArray, guess: FloatArray
) -> BoolArray:
    """Return the rows that a chord does not describe, or whose background is steeper than the vessel."""
    depths = 2 * np.sqrt(np.maximum(fitted[:, SQUARED_RADIUS], 0)) * np.exp(fitted[:, LOG_ATTENUATION])
    among = plain if plain.any() else ~plain
    depth, usual = quantile(depths[among], 0.6), median(noise[among])
    unclear = noise > max(UNCLEAR_NOISE * usual, UNCLEAR_DEPTH * depth)
    unclear |= np.abs(fitted[:, SLOPE]) * reach > STEEPEST_BACKGROUND * depth
    # A shadow on one flank can pass for background, and the vessel then seems to vanish into it.
    lifted = fitted[:, LEVEL] - smooth(fitted[:, LEVEL], 10.0) > LIFTED_BACKGROUND * depth
    unclear |= lifted & (fitted[:, SQUARED_RADIUS] < (0.85 * guess) ** 2)
    return np.asarray(np.convolve(unclear, np.ones(3))[1:-1] > 0)


def _survey(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    radius: FloatArray,
    plain: FloatArray,
    parts: list[slice],
) -> tuple[FloatArray, float]:
    """Return the logarithm of the attenuation around every point, and the blur."""
    rows = np.arange(0, len(values), SURVEY_STEP)
    picked = values[rows], offsets[rows], usable[rows]
    depth = picked[0][:, SAMPLES // 2 - 2 : SAMPLES // 2 + 2].mean(axis=1) - picked[0][:, [0, -1]].mean(
        axis=1
    )
    trust = plain[rows] * radius[rows] ** 2 + 1e-6
    scale = max(_weighted_median(depth / (1.8 * radius[rows]), trust), 1e-4)
    guess = np.log(np.clip(depth / (1.8 * radius[rows]), scale / 3, scale * 3))
    start = first_guess(*picked, radius[rows], guess, np.full(len(rows), USUAL_BLUR_PX))
    fitted = solve(*picked, start, np.array([np.inf, 0.25, 2.0, np.inf, 0.7, 1.0]), rounds=5).fitted
    blur = _weighted_median(fitted[:, BLUR], trust)
    fitted[:, BLUR] = blur
    held = solve(*picked, fitted, np.array([np.inf, 0.25, 2.0, np.inf, 0.7]), rounds=3)

    level, weight = np.zeros((2, len(values)))
    resolved = np.clip(np.sqrt(np.maximum(held.fitted[:, SQUARED_RADIUS], 0)) / (2.5 * blur), 0, 1) ** 4
    level[rows] = held.fitted[:, LOG_ATTENUATION]
    weight[rows] = (plain[rows] + 1e-3) * resolved / (held.variance(LOG_ATTENUATION) + 0.05**2)
    overall = _weighted_median(level[rows], weight[rows] + 1e-9)
    attenuation = np.concatenate([_local_level(level[part], weight[part], overall) for part in parts])
    return attenuation, blur


def _local_level(level: FloatArray, weight: FloatArray, overall: float) -> FloatArray:
    """A robust running mean, which leans on a wider one where the vessel is too thin to tell."""
    fit = np.full(len(level), overall)
    for sigma in (4 * ATTENUATION_REACH_PX, ATTENUATION_REACH_PX, ATTENUATION_REACH_PX):
        reach = round(4 * sigma)
        robust = weight / (1 + ((level - fit) / 0.25) ** 2)
        shift, total = (
            np.convolve(each, bell(sigma, reach))[reach:-reach] for each in (robust * (level - fit), robust)
        )
        fit = fit + shift / (total + 1.0)
    return fit


def _weighted_median(values: FloatArray, weights: FloatArray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
