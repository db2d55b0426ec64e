"""The frame of a chart: two scales, their ticks and their names."""

import math
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from coronaria.arrays import FloatArray
from coronaria.reports.markup import joined, tag

LEFT, TOP, RIGHT, BOTTOM = 52, 16, 14, 36
"""The room around the plot, in the chart's own units."""


@dataclass(frozen=True, slots=True)
class Axes:
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    width: int
    height: int

    def x(self, values: ArrayLike) -> FloatArray:
        return _scaled(values, self.x_range, (LEFT, self.width - RIGHT))

    def y(self, values: ArrayLike) -> FloatArray:
        return _scaled(values, self.y_range, (self.height - BOTTOM, TOP))

    def draw(self, content: Markup, x_label: str, y_label: str) -> Markup:
        """Return the whole chart, with `content` over its grid."""
        floor, right = self.height - BOTTOM, self.width - RIGHT
        rows = (
            tag("path", d=f"M{LEFT} {self.y(tick):.1f}H{right}", class_="grid")
            + tag("text", f"{tick:g}", x=LEFT - 6, y=f"{self.y(tick) + 4:.1f}", text_anchor="end")
            for tick in ticks(*self.y_range, count=max(2, (floor - TOP) // 36))
        )
        columns = (
            tag("text", f"{tick:g}", x=f"{self.x(tick):.1f}", y=floor + 15, text_anchor="middle")
            for tick in ticks(*self.x_range, count=max(2, self.width // 90))
        )
        turned = f"translate(13 {(TOP + floor) // 2}) rotate(-90)"
        return tag(
            "svg",
            joined(rows),
            joined(columns),
            tag("text", x_label, x=(LEFT + right) // 2, y=self.height - 4, text_anchor="middle"),
            tag("text", y_label, transform=turned, text_anchor="middle"),
            content,
            viewBox=f"0 0 {self.width} {self.height}",
            class_="chart",
            style=f"max-width:{self.width * 1.3:.0f}px",
            role="img",
            aria_label=f"{y_label} against {x_label}",
        )


def span(values: FloatArray, *, margin: float = 0.0) -> tuple[float, float]:
    """Return a range that holds every finite value and is never empty."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    room = (high - low) * margin if high > low else 0.5
    return low if low == 0 else low - room, high + room


def ticks(low: float, high: float, *, count: int) -> list[float]:
    """Return about `count` round values within the range."""
    low, high = sorted((low, high))
    rough = (high - low) / count
    power = 10 ** math.floor(math.log10(rough))
    step = power * min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * power / rough)))
    return [round(k * step, 10) for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _scaled(values: ArrayLike, source: tuple[float, float], target: tuple[float, float]) -> FloatArray:
    share = (np.asarray(values, float) - source[0]) / (source[1] - source[0])
    return np.asarray(target[0] + share * (target[1] - target[0]))
