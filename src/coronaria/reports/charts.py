"""Charts as inline SVG, which stay sharp in print and need no plotting library."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from coronaria.arrays import ByteArray, FloatArray
from coronaria.reports.axes import BOTTOM, LEFT, RIGHT, TOP, Axes, span
from coronaria.reports.blocks import data_address
from coronaria.reports.markup import joined, tag

_COLOURS = 6
_NO_VALUE_RGB = (232, 235, 239)
_LETTER_WIDTH = 6.2


class Series(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    """NaN breaks a line."""
    label: str = ""
    style: Literal["line", "dashed", "dots"] = "line"


class Band(NamedTuple):
    """A shaded range of x."""

    start: float
    end: float
    label: str
    kind: str = "lesion"
    """Its style classes: `unmeasured`, `marked`, or `lesion`, whose label stands above the plot."""


def path_data(points: ArrayLike, *, closed: bool = False) -> str:
    """Return the SVG path through N x 2 points, lifting the pen at NaN."""
    parts, command = [], "M"
    for x, y in np.asarray(points, float).reshape(-1, 2).tolist():
        if x == x and y == y:
            parts.append(f"{command}{x:.1f} {y:.1f}")
            command = " "
        else:
            command = "M"
    return "".join(parts) + ("Z" if closed and parts else "")


def fit_axes(
    series: Sequence[Series], levels: Sequence[float] = (), *, from_zero: bool, width: int, height: int
) -> Axes:
    xs = np.concatenate([[], *(np.asarray(each.x, float) for each in series)])
    ys = np.concatenate([[0.0] * from_zero, levels, *(np.asarray(each.y, float) for each in series)])
    scattered = any(each.style == "dots" for each in series)
    return Axes(span(xs, margin=0.04 * scattered), span(ys, margin=0.1), width, height)


def plot(axes: Axes, series: Sequence[Series], bands: Sequence[Band] = ()) -> Markup:
    """Draw bands and series, without the axes."""
    lines = (_series(axes, each, index) for index, each in enumerate(series))
    labelled: list[tuple[float, float]] = []
    return joined(_band(axes, band, labelled) for band in bands) + joined(lines)


def chart(
    series: Sequence[Series],
    *,
    x_label: str,
    y_label: str,
    levels: Sequence[tuple[float, str]] = (),
    from_zero: bool = True,
    width: int = 720,
    height: int = 240,
) -> Markup:
    """Plot lines or dots, with labelled horizontal `levels`."""
    axes = fit_axes(series, [y for y, _ in levels], from_zero=from_zero, width=width, height=height)
    rules = (
        tag("path", d=f"M{LEFT} {axes.y(y):.1f}H{width - RIGHT}", class_="level")
        + tag("text", label, x=width - RIGHT, y=f"{axes.y(y) - 4:.1f}", text_anchor="end")
        for y, label in levels
    )
    content = plot(axes, series) + joined(rules)
    keys = [
        tag("span", each.label, class_=f"key colour{index % _COLOURS}")
        for index, each in enumerate(series)
        if each.label
    ]
    return axes.draw(content, x_label, y_label) + (tag("p", *keys, class_="legend") if keys else "")


def heat_map(
    values: FloatArray,
    *,
    x_label: str,
    y_label: str,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    value_range: tuple[float, float],
    unit: str,
) -> Markup:
    """Colour a grid whose first row and column lie at the ranges' starts. NaN is grey."""
    axes = Axes(x_range, y_range, width=720, height=220)
    low, high = value_range
    cells = tag(
        "image",
        href=data_address(_coloured((values[::-1] - low) / (high - low)), ".png"),
        x=LEFT,
        y=TOP,
        width=axes.width - LEFT - RIGHT,
        height=axes.height - TOP - BOTTOM,
        preserveAspectRatio="none",
        class_="cells",
    )
    ramp = tag("img", src=data_address(_coloured(np.linspace(0, 1, 64)[None]), ".png"), class_="ramp", alt="")
    legend = tag("p", f"{low:g} {unit}", ramp, f"{high:g} {unit} or more", class_="legend")
    return axes.draw(cells, x_label, y_label) + legend


def _coloured(shares: FloatArray) -> ByteArray:
    """Low values come out brightest, because a thin cap or a small lumen is what a reader looks for."""
    levels = (255 * (1 - np.nan_to_num(shares).clip(0, 1))).astype(np.uint8)
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_PLASMA)[..., ::-1]
    return np.where(np.isnan(shares)[..., None], _NO_VALUE_RGB, colours).astype(np.uint8)


def _series(axes: Axes, series: Series, index: int) -> Markup:
    points = np.column_stack([axes.x(series.x), axes.y(series.y)])
    if series.style == "dots":
        data = "".join(f"M{x:.1f} {y:.1f}h0" for x, y in points[np.isfinite(points).all(axis=1)].tolist())
    else:
        data = path_data(points)
    return tag("path", d=data, class_=f"series {series.style} colour{index % _COLOURS}")


def _band(axes: Axes, band: Band, labelled: list[tuple[float, float]]) -> Markup:
    """`labelled` gathers the middle and half width of each label above the plot, so that none overlap."""
    start, end = sorted(axes.x([band.start, band.end]).tolist())
    width, height = max(end - start, 2), axes.height - TOP - BOTTOM
    area = tag("rect", tag("title", band.label), x=f"{start:.1f}", y=TOP, width=f"{width:.1f}", height=height)
    is_above = band.kind.startswith("lesion")
    half = _LETTER_WIDTH * len(band.label) / 2
    middle = min(start + width / 2, axes.width - half - 2)
    fits = all(abs(middle - x) > half + other for x, other in labelled) if is_above else width > 2 * half
    if is_above and fits:
        labelled.append((middle, half))
    y = TOP - 4 if is_above else TOP + height - 5
    name = tag("text", band.label, x=f"{middle:.1f}", y=y, text_anchor="middle")
    return tag("g", area, name if fits else None, class_=f"band {band.kind}")
