"""What is expected of each cross-section before it is fitted, and how firmly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coronaria.arrays import FloatArray, IntArray
from coronaria.ct import section_model as model
from coronaria.ct.section_model import Sections
from coronaria.ct.strips import Strip, stacked

PLAQUE_HU = 65.0
PLAQUE_SHARE = 0.2
"""Of the contrast between fat and blood, where there are no Hounsfield units."""
MODEL_ERROR = 0.015
"""As a share of that contrast: what the model leaves unexplained even without noise."""
CALCIUM_GAP_RADII = 0.45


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

    @property
    def contrast(self) -> float:
        return self.blood[0] - self.fat


def expectations(
    strips: Sequence[Strip], optics: Optics, rows: IntArray | slice = slice(None)
) -> tuple[Sections, FloatArray, FloatArray]:
    """Return some rows of the strips, and for each parameter its prior's mean and standard deviation."""
    contrast, blur = optics.contrast, optics.blur_px
    values = (stacked(strips, "values")[rows] - optics.fat) / contrast
    offsets = stacked(strips, "offsets")[rows]
    radius = stacked(strips, "healthy_px")[rows, None] * optics.mask_scale
    blood = np.concatenate([np.linspace(*optics.blood, len(strip.values)) for strip in strips])[rows, None]

    # Samples nearer to each other than the blur share their noise, and far ones show other organs.
    independent = np.minimum(1, (offsets[:, 1:2] - offsets[:, :1]) / (1.5 * blur))
    beyond = np.maximum(np.abs(offsets) - 1.15 * radius, 0) / (1.2 * blur)
    weight = independent / ((1.5 * optics.noise / contrast) ** 2 + MODEL_ERROR**2) / (1 + beyond**4)
    arrays = (values, offsets, weight, stacked(strips, "clipped")[rows])

    expected, spread = np.zeros((2, len(values), model.PARAMETERS))
    wall = max(0.02, (PLAQUE_HU - optics.fat) / contrast) if strips[0].in_hounsfield else PLAQUE_SHARE
    for parameter, value, play in (
        ([model.CENTRE], 0, 0.35 * radius),
        ([model.RADIUS], 0.9 * radius, 0.8 * radius),
        ([model.BLOOD], (blood - optics.fat) / contrast, 0.04),
        ([model.WALL], wall, 0.13),
        (model.OUTER, 1.12 * radius * model.SIDES, 0.3 * radius),
        (model.OUTSIDE, 0, 1),
        ([model.BLUR], blur, 0.5 * blur),
        (model.CALCIUM, 1, 1.3),
        (model.CALCIUM_GAP, CALCIUM_GAP_RADII * radius, 0.15 * radius),
        ([model.CALCIUM_WIDTH], np.hypot(blur, 0.2 * radius), 0.1 * radius),
    ):
        expected[:, parameter], spread[:, parameter] = value, play
    return Sections(*(each.astype(np.float32) for each in arrays)), expected, spread
