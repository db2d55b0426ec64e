"""The grey values across an artery: a lumen in a wall, with calcium on either side, through a scanner's blur.

A lumen narrower than the blur shows its size through its brightness rather than its width. Brightness
here runs from 0 for the fat around the artery to about 1 for undiluted blood.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from coronaria.arrays import FloatArray

CENTRE, RADIUS, BLOOD, WALL = 0, 1, 2, 3
OUTER, OUTSIDE = slice(4, 6), slice(6, 8)
"""Each a pair for left and right: the wall's outer edge, and the brightness beyond it."""
BLUR = 8
CALCIUM, CALCIUM_GAP, CALCIUM_WIDTH = slice(9, 11), slice(11, 13), 13
"""A deposit's height, how far its middle lies from the lumen's edge, and its blurred width."""
PLAIN, PARAMETERS = 8, 14
"""How many parameters a section has without blur and calcium, and with."""
SIDES = np.array([-1, 1], np.float32)

_STEP, _WIDEST = 0.1, 10.0


@dataclass(frozen=True, slots=True)
class Sections:
    """A row for each cross-section."""

    values: FloatArray
    offsets: FloatArray
    weight: FloatArray
    """Of each value: the inverse of its variance."""
    clipped: FloatArray
    """1 where the display's window cut the value off at white, -1 at black."""

    def __getitem__(self, rows: np.ndarray) -> "Sections":
        return Sections(self.values[rows], self.offsets[rows], self.weight[rows], self.clipped[rows])


def solve(
    sections: Sections, start: FloatArray, expected: FloatArray, spread: FloatArray, free: int, rounds: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Fit the first `free` parameters of all rows at once, by Gauss-Newton with a normal prior on each.

    Returns the parameters, each row's cost, and what the fit leaves unexplained.
    """
    fitted, prior = start.astype(np.float32), (1 / spread[:, :free] ** 2).astype(np.float32)
    slopes = np.zeros((len(fitted), free, sections.values.shape[1]), np.float32)
    diagonal = np.arange(free)
    for turn in range(rounds + 1):
        residual = sections.values - _render(fitted, sections.offsets, slopes)
        counted = sections.weight * (residual * sections.clipped >= 0)
        misfit, astray = counted * residual**2, (fitted - expected)[:, :free].astype(np.float32)
        if turn == rounds:
            break
        # What the model has no part for, such as a branch or a letter, pulls less.
        weighted = slopes * (counted / np.sqrt(1 + misfit / 4))[:, None]
        system = weighted @ slopes.transpose(0, 2, 1)
        system[:, diagonal, diagonal] = system[:, diagonal, diagonal] * 1.01 + prior
        step = np.linalg.solve(system, weighted @ residual[..., None] - (prior * astray)[..., None])[..., 0]
        stride = np.abs(step[:, :2]).max(axis=1) / (fitted[:, BLUR] + 0.1 * fitted[:, RADIUS])
        fitted[:, :free] += step / np.maximum(stride, 1)[:, None]
        _keep_possible(fitted, expected)
    cost = 8 * (np.sqrt(1 + misfit / 4) - 1).sum(axis=1) + (prior * astray**2).sum(axis=1)
    return fitted, cost, residual * (counted > 0)


def lumen_share(fitted: FloatArray, offsets: FloatArray) -> FloatArray:
    """Return how much of each sample is blood."""
    blur = fitted[:, [BLUR]]
    return _disc((offsets - fitted[:, [CENTRE]]) / blur, fitted[:, [RADIUS]] / blur)[0]


def _keep_possible(fitted: FloatArray, expected: FloatArray) -> None:
    blur = fitted[:, BLUR] = np.clip(fitted[:, BLUR], 0.4 * expected[:, BLUR], 2.5 * expected[:, BLUR])
    reach = expected[:, OUTER][:, 1]
    fitted[:, CENTRE] = np.clip(fitted[:, CENTRE], -reach, reach)
    fitted[:, RADIUS] = np.clip(fitted[:, RADIUS], 0.12 * blur, 1.6 * reach)
    edges = fitted[:, [CENTRE]] * SIDES + fitted[:, [RADIUS]]
    fitted[:, OUTER] = np.maximum(fitted[:, OUTER] * SIDES, edges) * SIDES
    fitted[:, CALCIUM] = np.maximum(fitted[:, CALCIUM], 0)
    fitted[:, CALCIUM_WIDTH] = np.clip(fitted[:, CALCIUM_WIDTH], blur, 3 * blur)
    # A deposit lies outside the lumen, so its middle is at least half its thickness from the edge.
    half_thickness = 1.3 * np.sqrt(np.abs(fitted[:, CALCIUM_WIDTH] ** 2 - blur**2))
    fitted[:, CALCIUM_GAP] = np.maximum(fitted[:, CALCIUM_GAP], half_thickness[:, None])


def _render(fitted: FloatArray, offsets: FloatArray, slopes: FloatArray) -> FloatArray:
    """Return the modelled values, and fill in their derivatives by the free parameters."""
    centre, radius, blood, wall, left, right, out_l, out_r, blur = fitted.T[: BLUR + 1, :, None]
    across, beside = (offsets - centre) / blur, (offsets - (left + right) / 2) / blur
    lumen, lumen_by_radius, lumen_by_place = _disc(across, radius / blur)
    artery, artery_by_radius, artery_by_place = _disc(beside, (right - left) / (2 * blur))
    on_right = 0.5 + 0.5 * np.tanh(0.8 * across)
    outside = out_l + (out_r - out_l) * on_right
    inner_step, outer_step = (blood - wall) / blur, (wall - outside) / (2 * blur)
    ring, beyond = artery - lumen, 1 - artery
    values = blood * lumen + wall * ring + outside * beyond

    slopes[:, CENTRE], slopes[:, RADIUS] = -inner_step * lumen_by_place, inner_step * lumen_by_radius
    slopes[:, BLOOD], slopes[:, WALL] = lumen, ring
    slopes[:, OUTER.start] = -outer_step * (artery_by_place + artery_by_radius)
    slopes[:, OUTER.start + 1] = outer_step * (artery_by_radius - artery_by_place)
    slopes[:, OUTSIDE.start + 1] = beyond * on_right
    slopes[:, OUTSIDE.start] = beyond - slopes[:, OUTSIDE.start + 1]
    if slopes.shape[1] > BLUR:
        slopes[:, BLUR] = -inner_step * (lumen_by_radius * radius / blur + lumen_by_place * across)
        slopes[:, BLUR] -= outer_step * (
            artery_by_radius * (right - left) / blur + 2 * artery_by_place * beside
        )
    if slopes.shape[1] > CALCIUM_WIDTH:
        width, height = fitted[:, CALCIUM_WIDTH, None, None], fitted[:, CALCIUM, None]
        outward = SIDES[:, None] * (offsets - centre)[:, None]
        away = (outward - radius[:, None] - fitted[:, CALCIUM_GAP, None]) / width
        slopes[:, CALCIUM] = bell = np.exp(-np.minimum(away * away / 2, 30))
        slopes[:, CALCIUM_GAP] = moved = height * bell * away / width
        slopes[:, CALCIUM_WIDTH] = (moved * away).sum(axis=1)
        slopes[:, RADIUS] += moved[:, 0] + moved[:, 1]
        slopes[:, CENTRE] += moved[:, 1] - moved[:, 0]
        values += (height * bell).sum(axis=1)
    return np.asarray(values)


def _disc(place: FloatArray, radius: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A line through the middle of a blurred disc, and its two derivatives; lengths are in blurs."""
    shown = np.minimum(radius, _WIDEST)
    column = (np.abs(place) - (radius - shown)) / np.float32(_STEP)
    row = np.repeat(shown / np.float32(_STEP), place.shape[1], axis=1)
    parts = [
        cv2.remap(
            _disc_table(), column[at : at + 30_000], row[at : at + 30_000], 1, borderMode=cv2.BORDER_REPLICATE
        )
        for at in range(0, len(row), 30_000)
    ]
    found: FloatArray = np.concatenate(parts, dtype=np.float32)
    return found[..., 0], found[..., 1], found[..., 2] * np.sign(place)


@cache
def _disc_table() -> FloatArray:
    """Rings of a disc under a Gaussian follow the Rice distribution; the disc is their sum."""
    radius, place = np.arange(0, _WIDEST + 2 * _STEP, _STEP)[:, None], np.arange(0, _WIDEST + 5, _STEP)
    ring = radius * np.exp(-(radius**2 + place**2) / 2) * np.i0(radius * place)
    disc = (ring.cumsum(axis=0) - ring / 2) * _STEP
    by_place = np.gradient(disc, _STEP, axis=1) * (place > 0)
    return np.dstack([disc, ring, by_place]).astype(np.float32)
