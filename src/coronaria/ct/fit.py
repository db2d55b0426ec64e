"""The edges of the lumen and of the wall, by fitting the model of a cross-section at every point."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.ct import section_model as model
from coronaria.ct.expectations import Optics, expectations
from coronaria.ct.section_model import BLOOD, CALCIUM, CENTRE, OUTER, RADIUS, SIDES, WALL, Sections
from coronaria.ct.strips import Strip, darkest_sides, enclosed, stacked, widened
from coronaria.lumen.path import smooth

POOLED_RADII = 1.6
MAY_BE_CALCIUM, MUST_BE_CALCIUM = 1.12, 1.3
"""Times the brightness of blood, before the noise is added."""
NOISE_MARGIN = 2.5
SHOULDER_RADII, SHOULDER_FROM, SHOULDER_GAIN, MOST_GAIN = 3, 0.08, 1.2, 0.24
"""Within this reach of a lumen that has lost that share, a section counts as brighter than it is."""
CALCIUM_PENALTY = 7.0
"""By how much a deposit must lower a section's cost to be believed."""
THINNEST_GAP, GAP_PER_LOSS = 0.55, 1.1
"""As shares of the usual distance from the lumen to the middle of a deposit."""
RADIUS_PLAY = 0.4
"""Beside calcium the grey values say little, and the radius is held this much nearer to the healthy one."""
OUTLINED_BELOW = 0.62
"""A side whose darkest value is above this share of blood's runs into other blood."""


@dataclass(frozen=True, slots=True)
class Edges:
    """One view's findings at each point. Pairs are left and right; places are offsets from the centreline."""

    centre: FloatArray
    radius: FloatArray
    outer: FloatArray
    """A pair: the wall's outer edge, or NaN where no fat outlines it."""
    wall: FloatArray
    """Its grey value."""
    calcified: BoolArray
    bright: BoolArray
    """Whether a deposit was fitted, and whether anything there outshines blood."""
    outlined: BoolArray
    """A pair: whether something darker than blood lies beside the lumen."""
    misfit: FloatArray
    """About 1 where noise explains what the model does not."""


def fit_edges(strips: Sequence[Strip], optics: Optics) -> list[Edges]:
    sections, usual, play = expectations(strips, optics)
    masked = stacked(strips, "radius_px") * optics.mask_scale
    start = usual.copy()
    start[:, RADIUS] = np.maximum(masked, optics.blur_px)
    fitted, cost, _ = model.solve(sections, start, usual, play, model.PLAIN, 4)

    # One section cannot tell a thin lumen from a brighter wall, but the wall changes slowly along the artery.
    pooled = smooth(fitted, POOLED_RADII * strips[0].points_per_radius)
    expected, spread = usual.copy(), play.copy()
    for parameter, loosening in ((WALL, 0.7), (OUTER, 0.25), (CENTRE, 0.3)):
        expected[:, parameter] = pooled[:, parameter]
        spread[:, parameter] *= loosening
    fitted[:, RADIUS] = np.maximum(fitted[:, RADIUS], 0.7 * optics.blur_px)
    fitted, _, _ = model.solve(sections, fitted, expected, spread, model.PLAIN, 3)
    fitted[:, CALCIUM] = 0

    # In a wide stretch, a deposit no brighter than blood cannot be told from a branch, and is not sought.
    inside = np.abs(sections.offsets) < usual[:, OUTER][:, 1:] + optics.blur_px
    peak = (sections.values * (inside & enclosed(sections.values > usual[:, [BLOOD]]))).max(axis=1)
    brightness = (peak - NOISE_MARGIN * optics.noise / optics.contrast) / usual[:, BLOOD]
    suspicion = brightness * (1 + _beside_narrowing(fitted[:, RADIUS], strips, optics))
    if len(rows := np.flatnonzero(widened(suspicion > MAY_BE_CALCIUM, 1))):
        with_calcium, its_cost = _with_calcium(sections[rows], usual[rows], play[rows])
        better = (its_cost < cost[rows]) | (suspicion[rows] > MUST_BE_CALCIUM)
        fitted[rows[better]], cost[rows[better]] = with_calcium[better], its_cost[better]

    columns = (
        fitted[:, CENTRE],
        fitted[:, RADIUS],
        _outline(sections, fitted, usual[:, [WALL]]),
        optics.fat + optics.contrast * fitted[:, WALL],
        fitted[:, CALCIUM].max(axis=1) > 0.3,
        widened(brightness > MAY_BE_CALCIUM, 1),
        darkest_sides(sections.values) < OUTLINED_BELOW * usual[:, [BLOOD]],
        cost / (np.median(cost) + 1e-6),
    )
    ends = np.cumsum([len(strip.values) for strip in strips[:-1]], dtype=int)
    return [Edges(*own) for own in zip(*(np.split(column, ends) for column in columns), strict=True)]


def _beside_narrowing(radius: FloatArray, strips: Sequence[Strip], optics: Optics) -> FloatArray:
    """Blur dims a narrow lumen, so between a lesion's shoulders a deposit may be no brighter than blood."""
    per_radius = strips[0].points_per_radius
    share = smooth(radius / (stacked(strips, "healthy_px") * optics.mask_scale), per_radius / 2)
    least = cv2.erode(share[:, None], np.ones((2 * round(SHOULDER_RADII * per_radius) + 1, 1)))[:, 0]
    saturated = (stacked(strips, "clipped") > 0).any(axis=1)
    return np.asarray(np.clip(SHOULDER_GAIN * (1 - least - SHOULDER_FROM), 0, MOST_GAIN) * ~saturated)


def _with_calcium(sections: Sections, usual: FloatArray, play: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Try a deposit on the left, on the right and on both sides, and return each row's best."""
    count = len(usual)
    present, rows = np.repeat([[1, 0], [0, 1], [1, 1]], count, axis=0), np.tile(np.arange(count), 3)
    sections, expected, spread = sections[rows], usual[rows], play[rows]
    expected[:, CALCIUM] *= present
    spread[:, CALCIUM] = spread[:, CALCIUM] * present + 1e-3
    spread[:, BLOOD] /= 2
    spread[:, RADIUS] *= RADIUS_PLAY

    start, side = expected.copy(), present @ SIDES
    start[:, RADIUS] *= 0.55
    start[:, CALCIUM] *= np.maximum(0.5, sections.values.max(axis=1, keepdims=True) - 0.6)
    peak_at = sections.offsets[np.arange(len(rows)), sections.values.argmax(axis=1)]
    reach = start[:, RADIUS] + start[:, model.CALCIUM_GAP.start]
    start[:, CENTRE] = np.clip(peak_at - side * reach, -reach, reach) * np.abs(side)
    fitted, _, _ = model.solve(sections, start, expected, spread, model.PARAMETERS, 4)
    # The more a lumen has lost, the more room there is for a thick deposit beside it.
    loss = np.clip(1 - 0.9 * fitted[:, [RADIUS]] / expected[:, [RADIUS]], 0, 1)
    expected[:, model.CALCIUM_GAP] *= THINNEST_GAP + GAP_PER_LOSS * loss
    fitted, cost, _ = model.solve(sections, fitted, expected, spread, model.PARAMETERS, 4)
    cost += CALCIUM_PENALTY * present.sum(axis=1) ** 0.5
    best = cost.reshape(3, count).argmin(axis=0) * count + np.arange(count)
    return fitted[best], cost[best]


def _outline(sections: Sections, fitted: FloatArray, usual_wall: FloatArray) -> FloatArray:
    """Return where the wall gives way to fat, once the lumen's own blur is taken out."""
    wall = np.clip(fitted[:, [WALL]], 0.6 * usual_wall, 1.3 * usual_wall)
    values = sections.values - (fitted[:, [BLOOD]] - wall) * model.lumen_share(fitted, sections.offsets)
    middle, step = values.shape[1] // 2, sections.offsets[:, 1] - sections.offsets[:, 0]
    found = []
    for side in (-1, 1):
        outward = smooth(values[:, middle::side], 1.5)
        fat = outward[:, -5:].min(axis=1, keepdims=True)
        level = np.clip((outward - fat) / np.maximum(wall - fat, 1e-3) * 2 - 0.5, 0, 1)
        # Within the lumen, noise must not end the wall.
        level[
            (sections.offsets[:, middle::side] - fitted[:, [CENTRE]]) * side < 0.8 * fitted[:, [RADIUS]]
        ] = 1
        reach = (np.minimum.accumulate(level, axis=1).sum(axis=1) - 0.5) * step
        found.append(np.where(np.abs(fat / wall - 0.1)[:, 0] < 0.5, side * reach, np.nan))
    return np.column_stack(found)
