"""`report.html`: the conclusion, the picture, then the numbers.

It gets passed on, so it holds no path, no header text and no picture margin.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np
from markupsafe import Markup

from coronaria.errors import InputError
from coronaria.files import write_whole
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.lumen.points import measured_points
from coronaria.reports import viewer
from coronaria.reports.blocks import counted, table
from coronaria.reports.conclusion import conclusions
from coronaria.reports.curves import Curve, key_curves
from coronaria.reports.details import labelled_lesions, lesion_table, method, statement_blocks
from coronaria.reports.markup import joined, json_script, tag
from coronaria.reports.page import ASSETS, Section, page
from coronaria.reports.parts import MODALITY_NAMES
from coronaria.reports.pictures import shrunk
from coronaria.reports.shown import Shown
from coronaria.reports.statement import LOOK_CLOSELY, sentence
from coronaria.reports.viewer.scene import Layer, scene_of
from coronaria.reports.wording import size, vessel_title
from coronaria.results.case import Case
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan
from coronaria.scans.write import encode_picture

REPORT = "report.html"
THUMBNAIL = "thumbnail.jpg"
STAGES = "stages.html"

_THUMBNAIL_SIDE = 128
_CURVE_WIDTH, _CURVE_HEIGHTS = 440, (380, 225, 142)
"""For one, two and three curves beside the picture."""
_PULLBACK_SAMPLES = 10


def write_report(folder: Path, case: Case, scan: Scan, marks: Marks, result: Result) -> None:
    """Write a case's report and thumbnail."""
    shown = Shown(scan, marks, result)
    subject = f"Subject {case.subject}, scan {case.id}" if case.named else f"Scan {case.id}"
    write_whole(folder / REPORT, report_page(shown, result, subtitle=subject))
    # A scan may be unmeasurable because its frames cannot be decoded; the index then shows no picture.
    with suppress(InputError):
        picture, _ = shown.cropped(shown.key_frames[0])
        write_whole(folder / THUMBNAIL, encode_picture(shrunk(picture, _THUMBNAIL_SIDE), ".jpg"))


def report_page(shown: Shown, result: Result, *, subtitle: str = "") -> str:
    """A scan that could not be measured shows no picture: it may be anything, a page of text included."""
    title = MODALITY_NAMES[result.modality]
    opening = Section("", statement_blocks(conclusions(result)) + _doubts(result))
    closing = Section("Method", method(result))
    if not shown.is_measured:
        return page(title, [opening, closing], subtitle=subtitle)
    sections = [opening, Section("", _viewer(shown) + _legend(result))]
    if lesions := labelled_lesions(result):
        name = f"Narrowings of {MIN_STENOSIS_PERCENT} % or more"
        name += ", and target stretches (T)" if result.targets else ""
        sections.append(Section(name, lesion_table(lesions)))
    sections += shown.parts.sections(shown)
    if result.vessels:
        sections.append(Section("Measured stretches", _stretches(shown.result)))
    assets = [*viewer.ASSETS, ASSETS / "report.js"]
    return page(title, [*sections, closing], subtitle=subtitle, assets=assets)


def _doubts(result: Result) -> Markup:
    text = " ".join(map(sentence, result.doubts))
    return tag("p", tag("b", f"{LOOK_CLOSELY} "), text, class_="doubts") if text else Markup()


def _still_curves(curves: list[Curve]) -> Markup:
    return joined(tag("div", tag("h3", each.title), Markup(each.svg), class_="curve") for each in curves)


def _viewer(shown: Shown) -> Markup:
    start, wanted = shown.key_frames[0], set(shown.key_frames)
    if shown.result.frames:
        wanted.update(np.linspace(1, len(shown.pictures), _PULLBACK_SAMPLES).round().astype(int).tolist())
    layers = {}
    for frame in sorted(wanted):
        # One bad frame in a run costs the report that frame alone.
        with suppress(InputError):
            markup, box = shown.layer(frame)
            layers[frame] = Layer("" if frame == start else str(markup), box)
    measured = sum(bool(measured_points(vessel).any()) for vessel in shown.result.vessels)
    count = min(max(measured, 1), len(_CURVE_HEIGHTS))
    curves = key_curves(shown.result, (_CURVE_WIDTH, _CURVE_HEIGHTS[count - 1]), count)
    data = {"scene": scene_of(shown, list(layers), curves), "layers": layers, "start": start}
    return viewer.viewer_markup(shown.stage(start), _still_curves(curves)) + json_script("scene", data)


def _legend(result: Result) -> Markup:
    if result.frames:
        text = "Blue: lumen. Green: fibrous cap. Yellow: lipid and its arc. Pink: vasa vasorum."
    else:
        text = "Blue: measured edges. Red: 50 % or more. Yellow: 25 to 49 %. Green: reference. "
        if result.targets or any(vessel.marked for vessel in result.vessels):
            text += "Violet: a target, stent or graft. "
        text += (
            "Dotted, and grey in a curve: not measured. Dashed curve: reference diameter. "
            "Small labels name segments. The margins are blacked out, as they can hold a name."
        )
    return tag("p", text, class_="legend subtitle")


def _stretches(result: Result) -> Markup:
    """A negative holds only for what was measured, so say how much that was and why the rest was not."""
    rows, passed_over = [], []
    for index, vessel in enumerate(result.vessels):
        steps = np.diff(vessel.distance_px, prepend=vessel.distance_px[0])
        lengths = (float(steps[measured_points(vessel)].sum()), float(steps.sum()))
        measured, traced = (size(result.calibration.to_mm(each), each, 0) for each in lengths)
        reasons = [each.label for each in vessel.unmeasured]
        if lengths[0]:
            rows.append(
                (str(index + 1), vessel_title(vessel, index), f"{measured} of {traced}", _once(reasons))
            )
        else:
            passed_over += reasons
    if others := len(result.vessels) - len(rows):
        rows.append(("", counted(others, "other vessel"), "nothing", _once(passed_over)))
    return table(("#", "Vessel", "Measured", "Left out"), rows)


def _once(reasons: list[str]) -> str:
    return "; ".join(dict.fromkeys(reasons))
