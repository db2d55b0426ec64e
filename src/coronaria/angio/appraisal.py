"""Whether a measured narrowing is a lesion, and how likely a reader is to mark it."""

from math import exp, log
from typing import NamedTuple

import numpy as np

from coronaria.angio.profiles import SUSPECT, Fit
from coronaria.arrays import FloatArray
from coronaria.lumen.path import median
from coronaria.lumen.profile import Profile
from coronaria.results.findings import Lesion

DOUBTFUL = "doubtful narrowing"
TIGHT_PERCENT = 50
MIN_SCORE, MIN_TIGHT_SCORE = 0.15, 0.6
"""More is asked of a tight narrowing, since it leads the conclusion."""
NEAR_MISS_SCORE = 0.2
"""A tight narrowing that is passed over with this score is named among the doubts."""
EVEN_SCATTER, EVEN_RECOVERY = 0.075, 0.82
"""That score is enough where the flanks are this even, and the distal one regains this share."""
MIN_MAIN_BEYOND_BRIDGE = 0.3
FLANK_DIAMETERS, LONGEST_WAIST_DIAMETERS = 3, 8
PLAIN_DEPTH, PLAIN_SCATTER, PLAIN_TIGHT_SCATTER = 6.0, 0.06, 0.05
"""Whatever its score, a narrowing stands when it is this many times deeper than its flanks are uneven, and
they are even to this share. The network has only learnt the lesions that readers mark."""
CLEAR_CONTRAST, MAIN_ARTERY = 15, 0.5
"""A side branch gets neither allowance, unless its depth is so many times the noise."""


class Signs(NamedTuple):
    """What speaks for a lesion. Each enters the score's logit in proportion."""

    model_at_throat: float
    model_anywhere: float
    """The logits of the network's stenosis map."""
    sustained_loss: float
    """The share of the reference that is lost along one diameter about the throat."""
    size: float
    distal_size: float
    """Logarithms: the reference over the smallest graded, and the vessel beyond over the reference."""
    evenness: float
    contrast: float
    """Logarithms: the flanks' width over its scatter, and their depth over the fit's noise."""
    stray: float


# From `python -m benchmarks.accuracy.qca_score DATA`, for the shipped model.
WEIGHTS = Signs(
    model_at_throat=0.408,
    model_anywhere=0.104,
    sustained_loss=3.451,
    size=0.743,
    distal_size=0.604,
    evenness=0.375,
    contrast=-0.53,
    stray=0.202,
)
INTERCEPT = -1.958


class Appraisal(NamedTuple):
    signs: Signs
    tight: bool
    plain: bool
    """The measurement alone leaves no doubt."""
    faint_branch: bool
    """Noise and overlapping shadows pinch such a vessel as cleanly as a lesion does."""
    tacked_on: bool
    """It is only the bridge to a piece that may be no branch, such as a catheter that passes by."""

    @property
    def score(self) -> float:
        return 1 / (1 + exp(-INTERCEPT - float(np.dot(WEIGHTS, self.signs))))

    @property
    def stands(self) -> bool:
        even = self.signs.evenness > -log(EVEN_SCATTER) and self.signs.distal_size > log(EVEN_RECOVERY)
        allowed = self.plain or (even and self.score >= NEAR_MISS_SCORE)
        sure = self.score >= (MIN_TIGHT_SCORE if self.tight else MIN_SCORE)
        return not self.tacked_on and (sure or (allowed and not self.faint_branch))

    @property
    def near_miss(self) -> bool:
        return self.tight and not self.stands and (self.plain or self.score >= NEAR_MISS_SCORE)


def appraise(lesion: Lesion, fit: Fit, profile: Profile, smallest_px: float) -> Appraisal:
    """`smallest_px` is the smallest reference that is graded."""
    (first, last), reference = lesion.extent, lesion.reference_diameter_px
    diameter, measured, along = profile.diameter_px, profile.measured, profile.distance_px
    throat = first + int(np.where(measured, diameter, np.inf)[first : last + 1].argmin())
    core = np.abs(along - along[throat]) <= reference / 2
    around = (along > along[first] - FLANK_DIAMETERS * reference) & (
        along < along[last] + FLANK_DIAMETERS * reference
    )
    sides = [around & measured & side for side in (along < along[first], along > along[last])]
    before, after = (diameter[side] for side in sides)
    levels, scatter = _flanks([before, after], reference)
    points_across = reference * (len(along) - 1) / along[-1]
    depth = float(fit.chords.attenuation[throat]) * points_across
    stenosis = np.array(fit.course.stenosis)
    signs = Signs(
        model_at_throat=_logit(stenosis[core].max()),
        model_anywhere=_logit(stenosis[first : last + 1].max()),
        sustained_loss=1 - median(diameter[core]) / reference,
        size=log(reference / smallest_px),
        distal_size=log(max(levels[1] / reference, 0.3) if len(after) else 0.5),
        evenness=-log(scatter),
        contrast=log(depth / (median(fit.chords.noise[around]) + depth / 60)),
        stray=float(fit.course.stray),
    )
    # The other lesion of a tandem is no unevenness.
    calm_levels, calm_scatter = _flanks([diameter[side & (stenosis < SUSPECT)] for side in sides], reference)
    lost = 1 - lesion.minimal_diameter_px / max(min(calm_levels), 1e-9)
    opens_again = len(after) >= 1.5 * points_across
    # Two vessels whose tips touch look like one with a very long waist.
    opens_again &= fit.course.free_end or along[last] - along[first] < LONGEST_WAIST_DIAMETERS * reference
    at_origin = fit.course.parent is not None and len(before) < points_across / 2
    tight = lesion.diameter_stenosis_percent >= TIGHT_PERCENT
    most_scatter = min(PLAIN_TIGHT_SCATTER if tight else PLAIN_SCATTER, lost / PLAIN_DEPTH)
    return Appraisal(
        signs,
        tight=tight,
        plain=bool(opens_again and calm_scatter <= most_scatter),
        faint_branch=signs.contrast < log(CLEAR_CONTRAST)
        and bool(np.mean(fit.course.main[first : last + 1]) < MAIN_ARTERY),
        tacked_on=at_origin
        and any(start <= last for start, _ in fit.course.bridged)
        and bool(np.mean(fit.course.main[throat:]) < MIN_MAIN_BEYOND_BRIDGE),
    )


def _flanks(flanks: list[FloatArray], reference: float) -> tuple[list[float], float]:
    """Return each flank's width, and their scatter as a share of the reference."""
    levels = [median(flank) if len(flank) else reference for flank in flanks]
    strays = [flank - level for flank, level in zip(flanks, levels, strict=True)]
    # One large term is added, so that a few points cannot pass for an even vessel.
    return levels, float(np.abs(np.concatenate([[reference / 3], *strays])).mean()) / reference + 0.01


def _logit(probability: float) -> float:
    return log((probability + 0.003) / (1.003 - probability))
