"""The wall along an artery: calcium, low attenuation and remodelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.ct.joining import Lumen, median_of_views
from coronaria.ct.strips import enclosed
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.lumen.path import point_labels, runs, smooth
from coronaria.lumen.points import measured_points
from coronaria.lumen.readout import MAX_OPEN_PERCENT
from coronaria.results.calibration import Calibration
from coronaria.results.ct import Plaque
from coronaria.results.findings import Vessel
from coronaria.results.segments import UNNAMED

LOW_ATTENUATION_HU = 30
POSITIVE_REMODELLING = 1.1
SPOT_MM = 3
"""These three follow CAD-RADS 2.0 (Cury et al., doi 10.1148/ryct.220183)."""
PAPER_CALCIUM_HU = 1076
"""The paper's 2,100, read as a stored value with the usual intercept of -1,024."""
VESSEL_RADII = 1.25
"""The vessel, with its wall, in units of the healthy lumen's radius."""
MIN_NARROWING = 0.16
"""Less is within what a healthy artery and the noise do."""


def calcium_threshold(blood_hu: float, noise_hu: float) -> float:
    """Return the level above which a pixel cannot be contrast."""
    return 1.25 * blood_hu + 3 * noise_hu


@dataclass(frozen=True)
class Wall:
    """What the views show outside the lumen, at each point of a vessel."""

    lumen: Lumen
    vessel: Vessel
    calibration: Calibration
    method: str

    @property
    def in_hounsfield(self) -> bool:
        return self.lumen.main.strip.in_hounsfield

    @property
    def threshold_hu(self) -> float:
        optics = self.lumen.main.optics
        return calcium_threshold(optics.blood[0], optics.noise) if self.method == "fit" else PAPER_CALCIUM_HU

    @cached_property
    def _calcium(self) -> FloatArray:
        """For each view, point and sample: 1 for calcium, else 0, and NaN outside the vessel."""
        found = []
        for view in self.lumen.views:
            strip, optics = view.strip, view.optics
            level = calcium_threshold(optics.contrast, optics.noise) + optics.fat
            inside = np.abs(strip.offsets) <= VESSEL_RADII * optics.mask_scale * strip.healthy_px[:, None]
            bright = strip.values > (self.threshold_hu if self.in_hounsfield else level)
            found.append(np.where(inside, bright & enclosed(strip.values > optics.blood[0]), np.nan))
        return self.lumen.gather(found)

    def calcium_areas(self, points: BoolArray) -> tuple[float, float]:
        """Return the areas of calcium and of the whole vessel over some points, summed over the views."""
        spacing = np.diff(self.lumen.main.strip.offsets[points, :2]) * self.lumen.step_px
        calcium = self._calcium[:, points]
        return float(((calcium > 0) * spacing).sum()), float((np.isfinite(calcium) * spacing).sum())

    @cached_property
    def calcified(self) -> BoolArray:
        """Bright, or fitted as a deposit inside the wall, in more views than chance would give."""
        fitted = (
            self.lumen.gather([view.edges.calcified & view.edges.bright for view in self.lumen.views]) > 0
        )
        views = ((self._calcium > 0).any(axis=2) | fitted).sum(axis=0)
        return np.asarray(views > len(self.lumen.views) / 8)

    @cached_property
    def _loss(self) -> FloatArray:
        vessel = self.vessel
        return np.asarray((1 - np.divide(vessel.diameter_px, vessel.reference_px)) * measured_points(vessel))

    def plaques(
        self,
        number: int,
        lesions: Sequence[tuple[int, int]],
        napkin_rings: Sequence[int],
        denials: Sequence[int],
    ) -> list[Plaque]:
        """Return each stretch that holds a lesion, calcium or a lesser narrowing that the model sees too.

        A plaque at one of the reader's `denials` is left out, unless it holds a lesion.
        """
        vessel, reach = self.vessel, max(1, round(self.lumen.radius_in_points))
        readable, loss = measured_points(vessel), smooth(self._loss, reach / 2)
        seen = [
            marked > 0.3
            for target in ("stenosis", "plaque")
            if (marked := self.lumen.marked(target)) is not None
        ]
        thick = np.nan_to_num(self._remodelling, nan=1) > 1.2
        slight = (loss > MIN_NARROWING) & (np.any(seen, axis=0) | (len(self.lumen.views) > 3))
        # A deeper narrowing counts as a lesion, or not at all once it has been rejected.
        for first, last in runs(loss > MIN_NARROWING):
            slight[first : last + 1] &= loss[first : last + 1].max() < MIN_STENOSIS_PERCENT / 100
        diseased = (self.calcified | slight | (thick & np.any(seen, axis=0))) & readable
        for first, last in (*lesions, *((max(0, at - reach), at + reach) for at in napkin_rings)):
            diseased[first : last + 1] = True
        joined = cv2.morphologyEx(
            diseased.astype(np.uint8)[:, None], cv2.MORPH_CLOSE, np.ones((2 * reach + 1, 1))
        )
        return [
            self._plaque(number, first, last, any(first <= at <= last for at in napkin_rings))
            for first, last in runs(joined[:, 0] > 0)
            if last > first
            and (
                any(first <= start <= last for start, _ in lesions)
                or not any(first - reach <= at <= last + reach for at in denials)
            )
        ]

    def _plaque(self, number: int, first: int, last: int, napkin_ring: bool) -> Plaque:
        along, to_mm, part = self.vessel.distance_px, self.calibration.to_mm, slice(first, last + 1)
        composition: Literal["non-calcified", "mixed", "calcified"] | None = None
        lowest_hu, spotty = None, False
        if self.in_hounsfield:
            share = self.calcified[part].mean()
            composition = "calcified" if share > 0.6 else "mixed" if share else "non-calcified"
            spots = [
                to_mm(self._deposit_px(first + one, first + other))
                for one, other in runs(self.calcified[part])
            ]
            spotty = bool(spots) and all(length is not None and length < SPOT_MM for length in spots)
            lowest_hu = _extreme(self._attenuation[part], 0.25)
        index = _extreme(self._remodelling[part], 0.75)
        holds = {
            "low attenuation": lowest_hu is not None and lowest_hu < LOW_ATTENUATION_HU,
            "positive remodelling": index is not None and index > POSITIVE_REMODELLING,
            "spotty calcium": spotty,
            "napkin ring": napkin_ring,
        }
        features = tuple(name for name, true in holds.items() if true)
        return Plaque(
            vessel=number,
            extent=(first, last),
            segment=point_labels(self.vessel.segments, len(along))[(first + last) // 2] or UNNAMED,
            from_start_mm=to_mm(along[first]),
            length_mm=to_mm(along[last] - along[first]),
            stenosis_percent=round(float(np.clip(100 * self._loss[part].max(), 0, MAX_OPEN_PERCENT)), 1),
            composition=composition,
            lowest_hu=lowest_hu and round(lowest_hu),
            remodelling_index=index and round(index, 2),
            features=features,
            vulnerable=len(features) >= 2,
        )

    def _deposit_px(self, first: int, last: int) -> float:
        """Blooming lengthens a deposit by about the blur at each end."""
        return max(0, (last - first + 1) * self.lumen.step_px - self.lumen.main.optics.blur_px)

    @cached_property
    def _attenuation(self) -> FloatArray:
        """The wall's own HU, where it is thick enough to tell from the blood and the fat beside it."""
        lumen, reference = self.lumen, np.array(self.vessel.reference_px)
        thickness = (np.fmax(self._remodelling, 1) * reference - 2 * lumen.radius) / 2
        wall = median_of_views(lumen.gather([view.edges.wall for view in lumen.views]))
        return np.where((thickness > lumen.main.optics.blur_px) & ~self.calcified, wall, np.nan)

    @cached_property
    def _remodelling(self) -> FloatArray:
        """The outer width over that of the healthy artery, where fat outlines the wall."""
        outer = self.lumen.gather(
            [np.diff(view.edges.outer)[:, 0] for view in self.lumen.views], lengths=True
        )
        width, reference = median_of_views(outer), np.array(self.vessel.reference_px)
        healthy = np.array(self.vessel.diameter_px) > 0.93 * reference
        walls = _extreme((width - reference)[healthy], 0.5)
        return np.asarray(width / (reference + (0.15 * reference if walls is None else walls)))


def _extreme(values: FloatArray, quantile: float) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.quantile(known, quantile)) if len(known) >= 3 else None
