"""The views of one artery, each measured, and joined into one lumen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray, IntArray
from coronaria.ct.expectations import Optics
from coronaria.ct.fit import Edges
from coronaria.ct.strips import Strip, steadied
from coronaria.lumen.path import arc_length, smooth

OPEN_QUANTILE, CALCIFIED_QUANTILE = 0.7, 0.35
"""Of the views' radii. One that misses an eccentric lumen reads too little, and blooming reads too much."""
ASTRAY = 0.3
STEADIED_RADII = 0.5


@dataclass(frozen=True, slots=True)
class View:
    frame: int
    strip: Strip
    optics: Optics
    edges: Edges
    place: FloatArray
    """Of each point along the artery, on a scale that all its views share."""
    zoom: float
    """Its pixels to one of the first view's."""
    marked: dict[str, BoolArray]
    """For each of the model's targets, the points that it marks; empty where the model was not asked."""


@dataclass(frozen=True)
class Lumen:
    """Arrays have a row for each view and a column for each point of `main`; NaN is not traced."""

    views: Sequence[View]
    main: View

    @cached_property
    def rows(self) -> list[IntArray]:
        """For each view, its own point at each point of `main`, or -1."""
        return [
            np.rint(np.interp(self.main.place, view.place, np.arange(len(view.place)), -1, -1)).astype(int)
            for view in self.views
        ]

    def gather(self, values: Sequence[Array], *, lengths: bool = False) -> FloatArray:
        """Lay something known for each point of each view along `main`."""
        found = np.stack([each[rows].astype(float) for each, rows in zip(values, self.rows, strict=True)])
        found[np.stack(self.rows) < 0] = np.nan
        if lengths:
            found = (found.T * [self.main.zoom / view.zoom for view in self.views]).T
        return found

    @cached_property
    def step_px(self) -> float:
        points = self.main.strip.points
        return float(arc_length(points)[-1] / (len(points) - 1))

    @cached_property
    def radius_in_points(self) -> float:
        return self.main.strip.points_per_radius

    @cached_property
    def radii(self) -> FloatArray:
        return self.gather([view.edges.radius for view in self.views], lengths=True)

    @cached_property
    def outlined(self) -> BoolArray:
        return self.gather([view.edges.outlined for view in self.views]) > 0

    @cached_property
    def radius(self) -> FloatArray:
        """The radius of a circle with the lumen's area: a soft quantile of the views that fit well."""
        calcified = np.nanmean(self.gather([view.edges.calcified for view in self.views]), axis=0)
        quantile = np.interp(
            smooth(calcified, self.radius_in_points / 3), [0, 0.25], [OPEN_QUANTILE, CALCIFIED_QUANTILE]
        )
        misfit = self.gather([view.edges.misfit for view in self.views])
        trust = np.nan_to_num(np.where(self.outlined.all(axis=2), 1, 0.15) / (1 + (misfit / 4) ** 2))
        # A view that was matched to the wrong place differs from the rest by much of the artery's width.
        astray = (self.radii - median_of_views(self.radii)) / self.main.strip.healthy_px
        trust /= 1 + np.nan_to_num(astray / ASTRAY) ** 4
        order = np.argsort(self.radii, axis=0)
        radii, weight = (
            np.take_along_axis(each, order, axis=0) for each in (np.nan_to_num(self.radii), trust)
        )
        rank = (weight.cumsum(axis=0) - weight / 2) / weight.sum(axis=0)
        joined = np.average(radii, axis=0, weights=weight * np.exp(-(((rank - quantile) / 0.22) ** 2) / 2))
        # Noise adds to the area of a lumen that is thinner than the blur, not to its radius.
        blur, reach = (
            self.main.optics.blur_px,
            STEADIED_RADII * self.radius_in_points / len(self.views) ** 0.25,
        )
        return np.asarray(
            np.sqrt(np.maximum(steadied(np.hypot(joined, blur), reach) ** 2 - blur**2, blur**2 / 25))
        )

    def marked(self, target: str) -> FloatArray | None:
        """Return the share of the views in which the model marks each point."""
        asked = [index for index, view in enumerate(self.views) if target in view.marked]
        if not asked:
            return None
        flags = self.gather([view.marked.get(target, view.place * 0) for view in self.views])[asked]
        return np.asarray(np.nansum(flags, axis=0) / np.maximum(np.isfinite(flags).sum(axis=0), 1))


def median_of_views(values: FloatArray) -> FloatArray:
    """As `np.nanmedian` along the first axis, but many times faster, and silent where all are NaN."""
    ordered, count, points = (
        np.sort(values, axis=0),
        np.isfinite(values).sum(axis=0),
        np.arange(values.shape[1]),
    )
    return np.asarray((ordered[(count - 1) // 2, points] + ordered[count // 2, points]) / 2)


def join(views: Sequence[View]) -> Lumen:
    """Join views onto the one that shows the whole artery most like the others do."""
    first = Lumen(views, views[0])
    if len(views) == 1:
        return first
    unlike = np.nan_to_num(np.abs(first.radii - first.radius), nan=float(first.radius.max()))
    return Lumen(views, views[int((unlike**2).sum(axis=1).argmin())])
