"""Edges in a projection: a blurred circular chord, fitted to each cross-section.

A lumen narrower than the blur shows its width mostly through its depth. So the attenuation and the blur
are first read where the vessel is wide, and then held while the width is fitted everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.lumen.path import smooth

SAMPLES = 24
"""Across each section."""
FLANK_PX = 3.7
"""Of background on either side."""
NEAR_BLURS = 2.2
SURVEY_STEP = 4
ATTENUATION_REACH_PX = 22.0
ATTENUATION_SPREAD = 0.15
"""How far a section's attenuation may stray from that of the vessel around it, as a share."""
USUAL_BLUR_PX = 1.2
ROW_BLUR_PX = 1.2
CORRELATION = 2.0
"""How many neighbouring samples share their noise."""
DETAIL_SCALES_PX = (1.0, 2.0, 4.0)

AREA_OFFSET = 1.0
"""Added under the square root, so that noise about a closed lumen is not magnified."""
NOISE_MARGIN = 16
"""Detail is halved where its power is this many times the squared median of the vessel's."""
UNCLEAR_NOISE, UNCLEAR_DEPTH = 3.0, 0.13
"""A fit has failed when it leaves this many times the vessel's usual noise, and this share of its depth."""
STEEPEST_BACKGROUND, LIFTED_BACKGROUND = 0.8, 0.15

_LEVEL, _SLOPE, _CENTRE, _SQUARED_RADIUS, _LOG_ATTENUATION, _BLUR = range(6)
_TABLE_ROWS, _TABLE_COLUMNS, _TABLE_REACH = 48, 193, 2.4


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
    blur_px: FloatArray
    background: FloatArray
    noise: FloatArray
    """The root mean square of what the fit leaves unexplained."""
    unclear: BoolArray
    """Where the fit failed, and the diameter is only that of the rows around."""


def section_offsets(radius_px: FloatArray) -> FloatArray:
    """Return where to sample each section of a vessel whose radius is about this."""
    reach = smooth(radius_px, 3.0) * 1.35 + FLANK_PX
    return np.asarray(reach[:, None] * np.linspace(-1, 1, SAMPLES), np.float32)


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
    start = _first_guess(values, offsets, usable, radius, attenuation, blur)
    spread = np.array([np.inf, 0.25, 2.0, np.inf, ATTENUATION_SPREAD])
    fitted, _, noise = _solve(values, offsets, usable, start, spread, rounds=5)
    found = []
    for part in parts:
        unclear = _unclear(fitted[part], noise[part], plain[part] > 0, offsets[part, -1], radius[part])
        area = cv2.medianBlur(fitted[part, _SQUARED_RADIUS, None].copy(), 3).ravel()
        # A failed fit, or the bulge of a fork, must not spread to the sound rows beside it.
        sound = np.flatnonzero(~unclear & (plain[part] > 0))
        if len(sound):
            between = np.interp(np.arange(len(area)), sound, area[sound])
            area = np.where(unclear, between, np.minimum(area, between))
        area = _restore(area, noise[part], float(blur[part][0]))
        found.append(
            Chords(
                centre=smooth(fitted[part, _CENTRE], 1.5),
                diameter=2 * np.sqrt(np.maximum(area, 0)),
                attenuation=np.exp(attenuation[part]),
                blur_px=blur[part],
                background=fitted[part, _LEVEL],
                noise=noise[part],
                unclear=unclear,
            )
        )
    return found


def _restore(area: Array, misfit: FloatArray, blur_px: float) -> FloatArray:
    """Take the noise out of a curve of areas, and then the blur along the vessel.

    Detail at each scale is kept as far as it stands out from the rest of the vessel's, so a long lesion
    is averaged and a short one keeps its depth.
    """
    radius = np.sqrt(area.astype(float) + AREA_OFFSET)
    finer, restored = radius, np.zeros(len(area))
    doubt = np.maximum(smooth(misfit, 2.0) / (np.median(misfit) + 1e-9), 1) ** 4
    for scale in DETAIL_SCALES_PX:
        coarser = smooth(radius, scale)
        detail, finer = finer - coarser, coarser
        power = smooth(detail * detail, scale)
        noise = doubt * NOISE_MARGIN * np.median(np.abs(detail)) ** 2 + 1e-12
        restored += detail * power / (power + noise)
    restored = np.maximum((restored + finer) ** 2 - AREA_OFFSET, 0)
    # Sharpened by a ratio, which unlike a difference cannot close a lumen that is open.
    blurred = smooth(restored, float(np.hypot(blur_px, ROW_BLUR_PX)))
    return np.asarray(restored * np.minimum(restored / (blurred + 1e-6), 2))


def _unclear(
    fitted: FloatArray, noise: FloatArray, plain: BoolArray, reach: FloatArray, guess: FloatArray
) -> BoolArray:
    """Return the rows that a chord does not describe, or whose background is steeper than the vessel."""
    depths = 2 * np.sqrt(np.maximum(fitted[:, _SQUARED_RADIUS], 0)) * np.exp(fitted[:, _LOG_ATTENUATION])
    among = plain if plain.any() else ~plain
    depth, usual = np.quantile(depths[among], 0.6), np.median(noise[among])
    unclear = noise > max(UNCLEAR_NOISE * usual, UNCLEAR_DEPTH * depth)
    unclear |= np.abs(fitted[:, _SLOPE]) * reach > STEEPEST_BACKGROUND * depth
    # A shadow on one flank can pass for background, and the vessel then seems to vanish into it.
    lifted = fitted[:, _LEVEL] - smooth(fitted[:, _LEVEL], 10.0) > LIFTED_BACKGROUND * depth
    unclear |= lifted & (fitted[:, _SQUARED_RADIUS] < (0.85 * guess) ** 2)
    return np.asarray(np.convolve(unclear, np.ones(3))[1:-1] > 0)


def _survey(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    radius: FloatArray,
    plain: FloatArray,
    parts: list[slice],
) -> tuple[FloatArray, FloatArray]:
    """Return the logarithm of the attenuation, and the blur, around every point."""
    rows = np.arange(0, len(values), SURVEY_STEP)
    picked = values[rows], offsets[rows], usable[rows]
    depth = picked[0][:, SAMPLES // 2 - 2 : SAMPLES // 2 + 2].mean(axis=1) - picked[0][:, [0, -1]].mean(
        axis=1
    )
    trust = plain[rows] * radius[rows] ** 2 + 1e-6
    scale = max(_weighted_median(depth / (1.8 * radius[rows]), trust), 1e-4)
    guess = np.log(np.clip(depth / (1.8 * radius[rows]), scale / 3, scale * 3))
    start = _first_guess(*picked, radius[rows], guess, np.full(len(rows), USUAL_BLUR_PX))
    fitted, _, _ = _solve(*picked, start, np.array([np.inf, 0.25, 2.0, np.inf, 0.7, 1.0]), rounds=5)
    blur = _weighted_median(fitted[:, _BLUR], trust)
    fitted[:, _BLUR] = blur
    fitted, variance, _ = _solve(*picked, fitted, np.array([np.inf, 0.25, 2.0, np.inf, 0.7]), rounds=3)

    level, weight = np.zeros((2, len(values)))
    resolved = np.clip(np.sqrt(np.maximum(fitted[:, _SQUARED_RADIUS], 0)) / (2.5 * blur), 0, 1) ** 4
    level[rows] = fitted[:, _LOG_ATTENUATION]
    weight[rows] = (plain[rows] + 1e-3) * resolved / (variance[:, _LOG_ATTENUATION] + 0.05**2)
    overall = _weighted_median(level[rows], weight[rows] + 1e-9)
    attenuation = np.concatenate([_local_level(level[part], weight[part], overall) for part in parts])
    return attenuation, np.full(len(values), blur)


def _local_level(level: FloatArray, weight: FloatArray, overall: float) -> FloatArray:
    """A robust running mean, which leans on a wider one where the vessel is too thin to tell."""
    fit = np.full(len(level), overall)
    for reach in (4 * ATTENUATION_REACH_PX, ATTENUATION_REACH_PX, ATTENUATION_REACH_PX):
        robust = weight / (1 + ((level - fit) / 0.25) ** 2)
        sums = np.column_stack([robust * (level - fit), robust])
        sums = np.asarray(cv2.GaussianBlur(sums, (1, 0), 0, sigmaY=reach, borderType=cv2.BORDER_CONSTANT))
        fit = fit + sums[:, 0] / (sums[:, 1] + 1.0)
    return fit


def _first_guess(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    radius: FloatArray,
    log_attenuation: FloatArray,
    blur: FloatArray,
) -> FloatArray:
    flank = (usable + 1e-3) * (np.abs(offsets) > offsets[:, -1:] - FLANK_PX / 2)
    level = (values * flank).sum(axis=1) / flank.sum(axis=1)
    depth = values[:, SAMPLES // 4 : -SAMPLES // 4].max(axis=1) - level
    radius = np.minimum(radius, np.maximum(depth / np.exp(log_attenuation), 1))
    zero = np.zeros(len(values))
    return np.column_stack([level, zero, zero, radius**2, log_attenuation, blur]).astype(np.float32)


def _solve(
    values: FloatArray,
    offsets: FloatArray,
    usable: FloatArray,
    start: FloatArray,
    spread: FloatArray,
    *,
    rounds: int,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Gauss-Newton on every row at once; return the parameters, their variances and each row's noise.

    `spread` is how far each parameter is expected to move from `start`; those it omits are held.
    """
    free, fitted = len(spread), start.copy()
    prior = np.tile(1 / spread**2, (len(values), 1)).astype(np.float32)
    prior[:, _SLOPE] /= np.exp(2 * start[:, _LOG_ATTENUATION])
    diagonal, weight, limit = np.arange(free), usable + np.float32(1e-3), offsets[:, -1]
    jacobian = np.empty((len(values), free, SAMPLES), np.float32)
    jacobian[:, _LEVEL], jacobian[:, _SLOPE] = 1, offsets
    for turn in range(rounds):
        residual = values - _model(fitted, offsets, jacobian)
        noise = np.sqrt((weight * residual**2).sum(axis=1) / weight.sum(axis=1))
        variance = CORRELATION * (noise**2 + np.median(noise) ** 2) / 2 + 1e-10
        if turn:
            # Whatever else lies in the flanks, such as a twig, pulls less.
            weight = (usable + 1e-3) / (1 + residual**2 / (3 * variance[:, None]))
        if turn >= 2 and free <= _BLUR:
            # The nearer the background is read, the less its own structure matters.
            reach = (
                1.1 * np.sqrt(np.maximum(fitted[:, _SQUARED_RADIUS], 0)) + NEAR_BLURS * fitted[:, _BLUR] + 1.5
            )
            weight *= np.clip(reach[:, None] - np.abs(offsets - fitted[:, _CENTRE, None]), 0.02, 1)
        weighted = jacobian * weight[:, None]
        system = weighted @ jacobian.transpose(0, 2, 1)
        pull = prior * variance[:, None]
        system[:, diagonal, diagonal] = system[:, diagonal, diagonal] * 1.001 + pull + 1e-12
        gradient = weighted @ residual[..., None] - (pull * (fitted - start)[:, :free])[..., None]
        step = np.linalg.solve(system, gradient)[..., 0]
        room = 1.0 + 0.6 * np.abs(fitted[:, _SQUARED_RADIUS])
        excess = np.maximum(np.abs(step[:, _SQUARED_RADIUS]) / room, np.abs(step[:, _CENTRE]) / 1.2)
        excess = np.maximum(excess, np.abs(step[:, _LOG_ATTENUATION:]).max(axis=1) / 0.6)
        fitted[:, :free] += step / np.maximum(excess, 1)[:, None]
        fitted[:, _SQUARED_RADIUS] = np.clip(fitted[:, _SQUARED_RADIUS], -0.3, limit**2)
        fitted[:, _CENTRE] = np.clip(fitted[:, _CENTRE], -limit / 2, limit / 2)
        fitted[:, _BLUR] = np.clip(fitted[:, _BLUR], 0.35, 5)
    return fitted, np.linalg.inv(system)[:, diagonal, diagonal] * variance[:, None], noise


def _model(fitted: FloatArray, offsets: FloatArray, jacobian: FloatArray) -> FloatArray:
    """Return the modelled sections, and fill in their derivatives."""
    level, slope, centre, squared, log_attenuation, blur = fitted.T[..., None]
    radius = np.sqrt(np.maximum(squared, 0))
    extent = radius + 2 * blur
    column = ((offsets - centre) / (extent * _TABLE_REACH) + 1) * ((_TABLE_COLUMNS - 1) / 2)
    row = np.repeat(radius / extent * _TABLE_ROWS, SAMPLES, axis=1)
    table = cv2.remap(_shapes(), column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    gain = np.exp(log_attenuation) * np.float32(np.pi) / extent
    lumen = gain * squared * table[..., 0]
    jacobian[:, _CENTRE] = gain * squared / extent * table[..., 1]
    jacobian[:, _SQUARED_RADIUS] = gain * table[..., 2]
    jacobian[:, _LOG_ATTENUATION] = lumen
    if jacobian.shape[1] > _BLUR:
        jacobian[:, _BLUR] = gain * squared / extent * table[..., 3]
    return np.asarray(level + slope * offsets + lumen)


@cache
def _shapes() -> FloatArray:
    """Blurred chords of unit area whose radius plus twice their blur is 1, from a thread to a sharp disc.

    The channels are the shape and what the derivatives by centre, squared radius and blur need.
    """
    radius = (np.arange(_TABLE_ROWS) / _TABLE_ROWS)[:, None, None].astype(np.float32)
    blur = (1 - radius) / 2
    angle = (np.pi * np.arange(1, 49) / 49).astype(np.float32)
    place, share = radius * np.cos(angle), np.sin(angle) ** 2 / (np.sin(angle) ** 2).sum()
    away = (
        np.linspace(-_TABLE_REACH, _TABLE_REACH, _TABLE_COLUMNS, dtype=np.float32)[:, None] - place
    ) / blur
    bell = np.exp(-np.minimum(away * away / 2, 40)) / (blur * np.float32(np.sqrt(2 * np.pi)))
    by_centre = bell * away / blur
    channels = (bell, by_centre, bell + by_centre * place / 2, bell * (away * away - 1) / blur)
    return np.stack([channel @ share for channel in channels], axis=-1).astype(np.float32)


def _weighted_median(values: FloatArray, weights: FloatArray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
