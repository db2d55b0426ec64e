"""The lumen's edges in reformats, by fitting the model of a cross-section at every point.

The blur and the brightness of blood are first read where the artery is wide, and then held while the
width is fitted everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.ct import section_model as model
from coronaria.ct.section_model import BLOOD, BLUR, CENTRE, OUTER, OUTSIDE, RADIUS, SIDES, WALL, Sections
from coronaria.ct.strips import Strip
from coronaria.lumen.path import smooth

SURVEY_ROWS = 90
PLAQUE_HU = 65.0
CALCIUM_PENALTY = 7.0
"""By how much a deposit must lower a section's cost to be believed."""
K = dict(
    P=0.12,
    OS=0.3,
    O=1.12,
    BS=0.04,
    CS=0.35,
    RS=0.8,
    NF=0.015,
    WR=1.2,
    FT=0.5,
    G=0.52,
    PL=1.6,
    NC=0.3,
    NP=0.7,
    NO=0.25,
    FB=1.3,
    SR=0.55,
    CR=1,
    CRS=1,
    BR=1.12,
    DM=0.85,
    CP=7.0,
    GS=0.6,
    H=1.0,
    HS=1.3,
    PP=0.2,
)


@dataclass(frozen=True, slots=True)
class Optics:
    """What the scanner and the display did to the whole artery, in the picture's own grey values."""

    blur_px: float
    fat: float
    blood: tuple[float, float]
    """At the first point and at the last."""
    noise: float
    mask_scale: float = 1.0
    """The lumen's radius over the mask's, since tools draw their masks tight or loose."""


@dataclass(frozen=True, slots=True)
class Edges:
    """One view's findings at each point. Pairs are left and right; places are offsets from the centreline."""

    centre: FloatArray
    radius: FloatArray
    outer: FloatArray
    """NaN where no fat outlines the wall."""
    wall: FloatArray
    """Its grey value."""
    calcified: BoolArray
    misfit: FloatArray
    """About 1 where noise explains what the model does not."""


def survey(strips: Sequence[Strip], like: Optics | None = None) -> Optics:
    """Read the optics of views that share their grey values; a thin branch leans on those `like` it."""
    healthy, place = (
        _joined(strips, "healthy_px"),
        np.concatenate([np.linspace(0, 1, len(s.values)) for s in strips]),
    )
    values, radius = _joined(strips, "values"), _joined(strips, "radius_px")
    middle = values[:, values.shape[1] // 2]
    open_rows = np.flatnonzero(radius >= np.quantile(radius / healthy, 0.4) * healthy - 1e-6)
    rows = open_rows[
        np.linspace(0, len(open_rows) - 1, min(len(open_rows), SURVEY_ROWS * min(len(strips), 3))).astype(int)
    ]
    wide = healthy[rows] >= np.quantile(healthy[rows], 0.5)
    fat = float(np.quantile(np.minimum(values[rows, :5].min(axis=1), values[rows, -5:].min(axis=1)), 0.6))
    fat = max(fat, -120) if strips[0].in_hounsfield else fat
    blood = max(float(np.median(middle[rows][wide])), fat + 1e-3)
    blur = max(0.6, 0.22 * float(np.median(healthy[rows][wide])))
    optics = like or Optics(blur, fat, (blood, blood), 0.04 * (blood - fat))
    for free in (BLUR + 1, BLUR + 1, model.PLAIN)[2 * bool(like) :]:
        sections, expected, spread = _problem(strips, optics, rows)
        start = expected.copy()
        start[:, RADIUS] = radius[rows] * optics.mask_scale
        spread[:, BLOOD] = 0.1 if like else 0.25
        spread[:, BLUR] = 0.5 * optics.blur_px
        fitted, _, residual = model.solve(sections, start, expected, spread, free, 3)
        contrast = optics.blood[0] - optics.fat
        resolved = np.clip(fitted[:, RADIUS] / optics.blur_px / 3, 0.05, 1) ** 6
        levels = _trend(place[rows], optics.fat + contrast * fitted[:, BLOOD], resolved, contrast)
        noise = contrast * float(np.median(np.sqrt((residual[:, 4:-4] ** 2).mean(axis=1))))
        blur = float(np.quantile(fitted[wide, BLUR], 0.45))
        scale = float(np.clip(np.median(fitted[wide, RADIUS] / healthy[rows][wide]), 0.5, 1.5))
        optics = Optics(blur, optics.fat, (max(levels[0], optics.fat + 1e-3), levels[1]), noise, scale)
    return optics


def fit_edges(strips: Sequence[Strip], optics: Optics) -> list[Edges]:
    ends = np.cumsum([len(strip.values) for strip in strips])
    sections, usual, play = _problem(strips, optics, np.arange(ends[-1]))
    start, expected, spread = usual.copy(), usual.copy(), play.copy()
    start[:, RADIUS] = np.maximum(_joined(strips, "radius_px") * optics.mask_scale, optics.blur_px)
    fitted, free_cost, _ = model.solve(sections, start, usual, play, model.PLAIN, 4)
    # One section cannot tell a thin lumen from a brighter wall, but the wall changes slowly along the artery.
    pooled = smooth(fitted, K["PL"] * strips[0].points_per_radius)
    for parameter, firmness in ((WALL, K["NP"]), (OUTER, K["NO"]), (CENTRE, K["NC"])):
        expected[:, parameter] = pooled[:, parameter]
        spread[:, parameter] *= firmness
    fitted[:, RADIUS] = np.maximum(fitted[:, RADIUS], 0.7 * optics.blur_px)
    fitted, cost, _ = model.solve(sections, fitted, expected, spread, model.PLAIN, 3)
    cost = free_cost

    inside = np.abs(sections.offsets) < usual[:, OUTER][:, 1:] + optics.blur_px
    peak = (sections.values * inside).max(axis=1)
    noise = optics.noise / (optics.blood[0] - optics.fat)
    # A deposit no brighter than blood cannot be told from a branch, and is not sought.
    bright = peak > expected[:, BLOOD] * K["BR"] + 2.5 * noise
    rows = np.flatnonzero(cv2.dilate(bright.astype(np.uint8)[:, None], np.ones((3, 1))))
    if len(rows):
        with_calcium, its_cost = _with_calcium(sections[rows], usual[rows], play[rows])
        better = (its_cost < cost[rows]) | (peak > expected[:, BLOOD] * K["FB"] + 3 * noise)[rows]
        fitted[rows[better]], cost[rows[better]] = with_calcium[better], its_cost[better]

    contrast = optics.blood[0] - optics.fat
    return [
        Edges(
            centre=part[:, CENTRE],
            radius=part[:, RADIUS],
            outer=outer,
            wall=optics.fat + contrast * part[:, WALL],
            calcified=part[:, model.CALCIUM] > 0.3,
            misfit=own_cost / np.median(cost),
        )
        for part, own_cost, outer in zip(
            *(
                np.split(each, ends[:-1])
                for each in (fitted, cost, _outline(sections, fitted, usual[:, WALL]))
            ),
            strict=True,
        )
    ]


def _outline(sections: Sections, fitted: FloatArray, usual_wall: FloatArray) -> FloatArray:
    """Return where the wall gives way to fat, once the lumen's own blur is taken out."""
    wall = np.clip(fitted[:, WALL], 0.6 * usual_wall, 1.3 * usual_wall)[:, None]
    values = sections.values - (fitted[:, [BLOOD]] - wall) * model.lumen_share(fitted, sections.offsets)
    middle, step = values.shape[1] // 2, sections.offsets[:, 1] - sections.offsets[:, 0]
    found = []
    for side in SIDES.astype(int):
        outward = smooth(values[:, middle::side], 1.5)
        fat = outward[:, -5:].min(axis=1, keepdims=True)
        level = np.clip((outward - fat) / np.maximum(wall - fat, 1e-3) * 2 - 0.5, 0, 1)
        # Within the lumen, noise must not end the wall.
        level[
            (sections.offsets[:, middle::side] - fitted[:, [CENTRE]]) * side < 0.8 * fitted[:, [RADIUS]]
        ] = 1
        reach = (np.minimum.accumulate(level, axis=1).sum(axis=1) - 0.5) * step
        found.append(np.where(np.abs(fat / wall - 0.1)[:, 0] < K["FT"], side * reach, np.nan))
    return np.column_stack(found)


def _with_calcium(
    sections: Sections, expected: FloatArray, spread: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Try a deposit on the left, on the right and on both sides, and return each row's best."""
    count = len(expected)
    present = np.repeat(np.array([[1, 0], [0, 1], [1, 1]]), count, axis=0)
    rows = np.tile(np.arange(count), 3)
    expected, spread = expected[rows], spread[rows]
    expected[:, model.CALCIUM], spread[:, model.CALCIUM] = K["H"] * present, 1e-3 + K["HS"] * present
    spread[:, BLOOD] /= 2
    start = expected.copy()
    peak_at = np.take_along_axis(sections.offsets, sections.values.argmax(axis=1)[:, None], axis=1)[rows, 0]
    side = present @ SIDES
    expected[:, RADIUS] *= K["CR"]
    spread[:, RADIUS] *= K["CRS"]
    start[:, RADIUS] *= K["SR"]
    start[:, model.CALCIUM] = present * np.maximum(0.5, sections.values.max(axis=1) - 0.6)[rows, None]
    reach = start[:, RADIUS] + start[:, model.CALCIUM_GAP.start]
    start[:, CENTRE] = np.clip(peak_at - side * reach, -reach, reach) * np.abs(side)
    fitted, cost, _ = model.solve(sections[rows], start, expected, spread, model.PARAMETERS, 7)
    cost += K["CP"] * present.sum(axis=1) ** 0.5
    best = cost.reshape(3, count).argmin(axis=0) * count + np.arange(count)
    return fitted[best], cost[best]


def _problem(
    strips: Sequence[Strip], optics: Optics, rows: np.ndarray
) -> tuple[Sections, FloatArray, FloatArray]:
    """Return the rows to fit, and for each parameter what is expected of it, and how firmly."""
    contrast, blur = optics.blood[0] - optics.fat, optics.blur_px
    values = (_joined(strips, "values")[rows] - optics.fat) / contrast
    offsets, healthy = (
        _joined(strips, "offsets")[rows],
        _joined(strips, "healthy_px")[rows] * optics.mask_scale,
    )
    blood = np.concatenate([np.linspace(*optics.blood, len(strip.values)) for strip in strips])[rows]
    beyond = (np.abs(offsets) - 1.15 * healthy[:, None]) / blur
    # Samples nearer to each other than the blur share their noise.
    independent = np.minimum(1, (offsets[:, 1:2] - offsets[:, :1]) / (1.5 * blur))
    variance = (1.5 * optics.noise / contrast) ** 2 + K["NF"] ** 2
    weight = independent / variance / (1 + (np.maximum(beyond, 0) / K["WR"]) ** 4)
    sections = Sections(
        *(each.astype(np.float32) for each in (values, offsets, weight, _joined(strips, "clipped")[rows]))
    )

    expected, spread = np.zeros((2, len(rows), model.PARAMETERS))
    size = healthy[:, None]
    wall = (PLAQUE_HU - optics.fat) / contrast if strips[0].in_hounsfield else K["PP"]
    for parameter, value, play in (
        ([CENTRE], 0, K["CS"] * size),
        ([RADIUS], 0.9 * size, K["RS"] * size),
        ([BLOOD], ((blood - optics.fat) / contrast)[:, None], K["BS"]),
        (OUTER, K["O"] * size * SIDES, K["OS"] * size),
        ([WALL], wall, K["P"]),
        (OUTSIDE, 0, 1),
        ([BLUR], blur, 1e-3),
        (model.CALCIUM, 0, 1),
        (model.CALCIUM_GAP, K["G"] * size, 0.25 * K["GS"] * size),
        ([model.CALCIUM_WIDTH], np.hypot(blur, 0.2 * size), 0.1 * size),
    ):
        expected[:, parameter], spread[:, parameter] = value, play
    return sections, expected, spread


def _trend(place: FloatArray, level: FloatArray, weight: FloatArray, contrast: float) -> tuple[float, float]:
    """Fit a line robustly, and keep it level where only one end of the artery is wide enough to tell."""
    middle = float(np.quantile(level, 0.5, weights=weight, method="inverted_cdf"))
    design = np.column_stack([np.ones(len(place)), place - np.average(place, weights=weight)])
    line = np.array([middle, 0])
    for _ in range(3):
        robust = weight / weight.sum() / (1 + ((level - design @ line) / (0.08 * contrast)) ** 2)
        line = np.linalg.solve(
            design.T * robust @ design + np.diag([1e-12, 0.004]), design.T * robust @ level
        )
    first = line[0] - line[1] * np.average(place, weights=weight)
    return float(first), float(first + np.clip(line[1], -0.4 * contrast, 0.15 * contrast))


def _joined(strips: Sequence[Strip], name: str) -> FloatArray:
    return np.concatenate([getattr(strip, name) for strip in strips])
