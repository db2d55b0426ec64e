"""The scanner's blur and the brightness of blood, read where the artery is wide and stands alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.ct.expectations import Optics, expectations
from coronaria.ct.section_model import BLOOD, BLUR, PLAIN, RADIUS, solve
from coronaria.ct.strips import LOWEST_FAT_HU, Strip, darkest_sides, stacked

ROWS = 80
"""For each of up to three views."""


def survey(strips: Sequence[Strip], like: Optics | None = None) -> Optics:
    """Read the optics of views that share their grey values; a thin branch leans on those `like` it."""
    values, radius, healthy = (stacked(strips, name) for name in ("values", "radius_px", "healthy_px"))
    middle, sides = values[:, values.shape[1] // 2], darkest_sides(values)
    apart = middle - sides.max(axis=1)
    plain = (radius / healthy >= np.quantile(radius / healthy, 0.3)) & (apart > 0.4 * np.quantile(apart, 0.7))
    rows = np.flatnonzero(plain if plain.any() else healthy)
    rows = rows[:: len(rows) // (ROWS * min(len(strips), 3)) + 1]
    place = np.concatenate([np.linspace(0, 1, len(strip.values)) for strip in strips])[rows]
    wide = healthy[rows] >= np.median(healthy[rows])

    fat = float(np.quantile(sides[rows].min(axis=1), 0.6))
    fat = max(fat, LOWEST_FAT_HU) if strips[0].in_hounsfield else fat
    blood = max(float(np.median(middle[rows][wide])), fat + 1e-3)
    blur = max(0.6, 0.22 * float(np.median(healthy[rows][wide])))
    optics = like or Optics(blur, fat, (blood, blood), 0.04 * (blood - fat))
    for free in (PLAIN,) if like else (BLUR + 1, BLUR + 1):
        sections, expected, spread = expectations(strips, optics, rows)
        start = expected.copy()
        start[:, RADIUS] = radius[rows] * optics.mask_scale
        spread[:, BLOOD] = 0.1 if like else 0.25
        fitted, _, residual = solve(sections, start, expected, spread, free, 3)
        resolved = np.clip(fitted[:, RADIUS] / optics.blur_px / 3, 0.05, 1) ** 6
        first, last = optics.fat + optics.contrast * np.maximum(
            _trend(place, fitted[:, BLOOD], resolved), 0.1
        )
        optics = Optics(
            blur_px=float(np.quantile(fitted[wide, BLUR], 0.45)),
            fat=optics.fat,
            blood=(float(first), float(last)),
            noise=optics.contrast * float(np.median(np.sqrt((residual[:, 4:-4] ** 2).mean(axis=1)))),
            mask_scale=float(np.clip(np.median(fitted[wide, RADIUS] / healthy[rows][wide]), 0.5, 1.5)),
        )
    if like is None:
        return optics
    return replace(optics, blood=(min(optics.blood[0], like.blood[0]), min(optics.blood[1], like.blood[0])))


def _trend(place: FloatArray, level: FloatArray, weight: FloatArray) -> FloatArray:
    """Return both ends of a robust line, kept level where only one end of the artery is wide enough."""
    centre = np.average(place, weights=weight)
    design = np.column_stack([np.ones(len(place)), place - centre])
    line = np.array([np.quantile(level, 0.5, weights=weight, method="inverted_cdf"), 0])
    for _ in range(3):
        robust = design.T * weight / weight.sum() / (1 + ((level - design @ line) / 0.08) ** 2)
        line = np.linalg.solve(robust @ design + np.diag([1e-12, 0.004]), robust @ level)
    return np.asarray(line[0] + np.clip(line[1], -0.4, 0.15) * (np.array([0, 1]) - centre))
