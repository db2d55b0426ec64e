"""A lumen measured along a vessel."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.path import arc_length, normals, point_labels
from coronaria.results.findings import Stretch


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Profile:
    """Lumen diameter along a vessel, from proximal to distal.

    Points are in the input's pixels. Lengths are in units of the spacing between its columns.
    """

    centreline_px: FloatArray
    left_edge_px: FloatArray
    right_edge_px: FloatArray
    distance_px: FloatArray
    diameter_px: FloatArray
    frame: int = 1
    artery: str | None = None
    parent: int | None = None
    segments: tuple[Stretch, ...] = ()
    unmeasured: tuple[Stretch, ...] = ()
    marked: tuple[Stretch, ...] = ()
    drawn: tuple[Stretch, ...] = ()
    """Where a reader has drawn an edge."""
    suspect: tuple[tuple[int, int], ...] = ()
    """The first and last point of each stretch that a model takes for diseased, and so is no reference."""
    forks: tuple[int, ...] = ()
    """The points at which a sizeable branch leaves."""
    stump: bool = False
    """It ends abruptly."""

    @classmethod
    def from_offsets(cls, points: FloatArray, left: FloatArray, right: FloatArray, **rest: Any) -> Self:
        """Build a profile from each edge's signed distance along the normals; `left` is the lesser."""
        across = normals(points)
        return cls(
            centreline_px=points,
            left_edge_px=points + across * left[:, None],
            right_edge_px=points + across * right[:, None],
            distance_px=arc_length(points),
            diameter_px=right - left,
            **rest,
        )

    @property
    def measured(self) -> BoolArray:
        """For each point, whether its width is a diameter."""
        flags = np.isfinite(self.diameter_px)
        for stretch in self.unmeasured:
            flags[stretch.first : stretch.last + 1] = False
        return flags

    def segment_at(self, point: int) -> str:
        """Return the segment's name, or an empty one."""
        return str(point_labels(self.segments, len(self.diameter_px))[point])
