"""The curves that the viewer links to its picture. Every value in them comes from the result."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import runs
from coronaria.lumen.points import measured_points
from coronaria.reports.charts import Band, Series, fit_axes, plot
from coronaria.reports.details import labelled_lesions
from coronaria.reports.wording import lumen_area, severity, short_name, vessel_title
from coronaria.results.base import Point, Record
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.oct import UNUSABLE, OctFrame
from coronaria.results.result import Result

Size = tuple[int, int]


class Curve(Record, frozen=True, kw_only=True):
    """A chart with a stop for each point of a vessel or, without `vessel`, for each frame."""

    title: str
    svg: str
    x: list[float]
    """Where each stop lies in the chart."""
    readouts: list[str]
    vessel: int | None = None
    is_measured: bool = True
    """False for a vessel that was traced but has no diameter anywhere."""
    frame: int | None = None
    left_px: Sequence[Point] = ()
    right_px: Sequence[Point] = ()


def key_curves(result: Result, size: Size, most: int) -> list[Curve]:
    """Return the pullback's curve, or those of the vessels with findings and then of the longest."""
    if result.frames:
        return [area_curve(result, size)] if len(result.frames) > 1 else []
    findings: tuple[Occlusion | Lesion, ...] = (*result.possible_occlusions, *result.targets, *result.lesions)
    lengths = [-int(measured_points(vessel).sum()) for vessel in result.vessels]
    order = [*(each.vessel for each in findings if each.vessel is not None), *np.argsort(lengths).tolist()]
    return [diameter_curve(result, index, size) for index in list(dict.fromkeys(order))[:most]]


def all_curves(result: Result, size: Size) -> list[Curve]:
    filling = result.angio.filling if result.angio else ()
    curves = key_curves(result, size, len(result.vessels))
    return [*curves, filling_curve(result, filling, size)] if len(filling) > 1 else curves


def diameter_curve(result: Result, index: int, size: Size) -> Curve:
    vessel, mm_per_pixel = result.vessels[index], result.calibration.mm_per_pixel
    scale, unit, digits = (1.0, "px", 1) if mm_per_pixel is None else (mm_per_pixel, "mm", 2)
    distance, diameter, reference = scale * np.array(
        [vessel.distance_px, vessel.diameter_px, vessel.reference_px], float
    )
    readouts = [
        f"diameter {width:.{digits}f} {unit}, reference {healthy:.{digits}f} {unit}"
        for width, healthy in zip(diameter.tolist(), reference.tolist(), strict=True)
    ]
    bands = [Band(distance[each.first], distance[each.last], each.label, "marked") for each in vessel.marked]
    for each in vessel.unmeasured:
        bands.append(Band(distance[each.first], distance[each.last], each.label, "unmeasured"))
        readouts[each.first : each.last + 1] = [f"not measured: {each.label}"] * (each.last + 1 - each.first)
    for label, lesion in labelled_lesions(result):
        if lesion.vessel == index:
            bands.append(_lesion_band(distance[lesion.extent[0]], distance[lesion.extent[1]], label, lesion))
    measured = np.where(measured_points(vessel), diameter, np.nan)
    series = [Series(distance, measured), Series(distance, reference, style="dashed")]
    svg, x = _draw(series, bands, f"proximal to distal, {unit}", f"diameter, {unit}", size)
    return Curve(
        title=vessel_title(vessel, index),
        svg=svg,
        x=x,
        readouts=readouts,
        vessel=index,
        is_measured=bool(np.isfinite(measured).any()),
        frame=vessel.frame,
        left_px=np.round(vessel.left_edge_px, 2).tolist(),
        right_px=np.round(vessel.right_edge_px, 2).tolist(),
    )


def area_curve(result: Result, size: Size) -> Curve:
    frames, is_scaled = result.frames, result.calibration.mm_per_pixel is not None
    unit = "mm²" if is_scaled else "px²"
    areas = np.array([each.lumen_area_mm2 if is_scaled else each.lumen_area_px2 for each in frames], float)
    bands = [
        Band(first + 0.5, last + 1.5, flag.replace("_", " "), "marked" if flag == "stented" else "unmeasured")
        for flag in (*sorted(UNUSABLE), "stented")
        for first, last in runs(np.array([flag in each.flags for each in frames]))
    ]
    bands += [_lesion_band(*each.extent, label, each) for label, each in labelled_lesions(result)]
    areas[[not UNUSABLE.isdisjoint(each.flags) for each in frames]] = np.nan
    svg, x = _draw([_by_frame(areas)], bands, "frame, distal to proximal", f"lumen area, {unit}", size)
    return Curve(title="Lumen area", svg=svg, x=x, readouts=[_frame_readout(each) for each in frames])


def filling_curve(result: Result, filling: Sequence[float], size: Size) -> Curve:
    shares = 100 * np.array(filling, float)
    bands = (
        [Band(result.frame - 0.5, result.frame + 0.5, "measured", "lesion chosen")] if result.frame else []
    )
    svg, x = _draw([_by_frame(shares)], bands, "frame", "filling, %", size)
    return Curve(title="Filling", svg=svg, x=x, readouts=[f"filling {share:.0f} %" for share in shares])


def _lesion_band(start: float, end: float, label: str, lesion: Lesion) -> Band:
    return Band(start, end, short_name(label, lesion), f"lesion {severity(label, lesion)}")


def _by_frame(values: FloatArray) -> Series:
    return Series(np.arange(1, len(values) + 1), values)


def _frame_readout(frame: OctFrame) -> str:
    parts = [f"lumen {lumen_area(frame)}"]
    if frame.lipid_arc_deg:
        parts.append(f"lipid arc {frame.lipid_arc_deg:.0f}°")
    if frame.minimal_cap_um is not None:
        parts.append(f"cap {frame.minimal_cap_um:.0f} µm")
    return ", ".join([*parts, *(flag.replace("_", " ") for flag in frame.flags)])


def _draw(
    series: Sequence[Series], bands: Sequence[Band], x_label: str, y_label: str, size: Size
) -> tuple[str, list[float]]:
    axes = fit_axes(series, from_zero=True, width=size[0], height=size[1])
    return str(axes.draw(plot(axes, series, bands), x_label, y_label)), axes.x(series[0].x).round(1).tolist()
