"""What an OCT pullback adds to the shared report: its figures, the long view, the cap map and key frames."""

from contextlib import suppress

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.errors import InputError
from coronaria.lumen.path import runs
from coronaria.reports import blocks
from coronaria.reports.blocks import number
from coronaria.reports.oct_views import cap_map, long_view
from coronaria.reports.page import Section
from coronaria.reports.parts import Parts
from coronaria.reports.shown import Shown
from coronaria.reports.statement import Statement, evidence_at, is_firm, stated
from coronaria.reports.tables import Row
from coronaria.reports.wording import lumen_area
from coronaria.results.marks import Marks
from coronaria.results.oct import CAP, FLAG_WORDS, LIPID, LUMEN, OctFindings, OctFrame
from coronaria.results.result import Result

NOT_TOLD_APART = "Calcium, thrombus and stents are not told apart from lumen, cap, lipid and vasa vasorum."
_CASE_COLUMNS = (
    "minimal_lumen_area_mm2",
    "minimal_lumen_frame",
    "reference_area_mm2",
    "area_stenosis_percent",
    "maximal_lipid_arc_deg",
    "minimal_cap_um",
    "lipid_index_deg_mm",
    "analysed_length_mm",
    "analysed_frames",
)
_MOST_LESION_FRAMES = 4
_SHOWN_RADIUS = 0.97
"""Of the disc. Its estimate can run a little wide, and text lies just outside it."""


def _visible(marks: Marks, shape: tuple[int, int]) -> BoolArray:
    if marks.oct is None:
        return np.zeros(shape, bool)
    (x, y), radius = marks.oct.disc.centre_px, marks.oct.disc.radius_px
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.asarray(np.hypot(columns - x, rows - y) <= _SHOWN_RADIUS * radius)


def _captions(result: Result) -> dict[int, str]:
    """Say of each key frame why it is one."""
    if (found := result.oct) is None:
        return {}
    lesion_frames = [each.frame for each in result.lesions[:_MOST_LESION_FRAMES]]
    reasons = [
        (found.minimal_lumen_frame, "minimal lumen"),
        (found.reference_frames[0], "proximal reference"),
        (found.reference_frames[1], "distal reference"),
        (found.minimal_cap_frame, "thinnest cap"),
        (found.maximal_lipid_frame, "largest lipid arc"),
        *((frame, "lesion") for frame in lesion_frames if frame != found.minimal_lumen_frame),
    ]
    return {
        frame: ", ".join(reason for other, reason in reasons if other == frame)
        for frame, _ in reasons
        if frame
    }


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first} to {last}"


def _extreme(result: Result, superlative: str, figure: str, frame: int) -> str:
    """Such as `Largest lipid arc 192° at frame 25`. A lone frame has only the figure."""
    return f"{superlative} {figure} at frame {frame}" if len(result.frames) > 1 else figure


def _statements(result: Result) -> list[Statement]:
    if (found := result.oct) is None:
        return []
    return [_on_the_lumen(result, found), *_on_caps(result, found), _on_lipid(result, found)]


def _on_the_lumen(result: Result, found: OctFindings) -> Statement:
    frame, count = found.minimal_lumen_frame, len(result.frames)
    text = _extreme(result, "Minimal", f"lumen area {lumen_area(result.frames[frame - 1])}", frame)
    if found.area_stenosis_percent is not None:
        text += f", an area stenosis of {found.area_stenosis_percent:.0f} %"
    note = f"From {found.analysed_frames} of {count} frames." if count > 1 else ""
    return stated(text, evidence_at(result, LUMEN, frame), note)


def _on_caps(result: Result, found: OctFindings) -> list[Statement]:
    if found.thin_caps:
        worst = min(found.thin_caps, key=lambda each: each.minimal_cap_um)
        text = (
            f"{blocks.counted(len(found.thin_caps), 'thin-cap candidate')}: {worst.minimal_cap_um:.0f} µm "
            f"at frame {worst.frame}, over up to {worst.maximal_lipid_arc_deg:.0f}° of lipid"
        )
        return [stated(text, evidence_at(result, CAP, worst.frame))]
    if frame := found.minimal_cap_frame:
        text = _extreme(result, "Thinnest", f"fibrous cap {found.minimal_cap_um:.0f} µm", frame)
        return [stated(text, evidence_at(result, CAP, frame))]
    return []


def _on_lipid(result: Result, found: OctFindings) -> Statement:
    if found.maximal_lipid_arc_deg is None:
        return Statement("Plaque was not read: every usable frame is stented.", "unknown")
    if frame := found.maximal_lipid_frame:
        text = _extreme(result, "Largest", f"lipid arc {found.maximal_lipid_arc_deg:.0f}°", frame)
        return stated(text, evidence_at(result, LIPID, frame), NOT_TOLD_APART)
    return stated("No lipid was marked", result.evidence.get(LIPID), NOT_TOLD_APART, is_negative=True)


def _lone_frame(frame: OctFrame) -> Section:
    """One frame has no reference, no length and nothing to map along."""
    figures = {
        "Lumen area": lumen_area(frame),
        "Mean diameter": number(frame.mean_diameter_mm, 2, "mm"),
        "Smallest diameter": number(frame.minimal_diameter_mm, 2, "mm"),
        "Largest diameter": number(frame.maximal_diameter_mm, 2, "mm"),
        "Lipid arc": number(frame.lipid_arc_deg, 0, "degrees"),
        "Thinnest cap": number(frame.minimal_cap_um, 0, "µm"),
        "Vasa vasorum marked": number(frame.vasa_vasorum_count),
    }
    known = {name: figure for name, figure in figures.items() if figure != blocks.MISSING}
    remarks = ", ".join(FLAG_WORDS[flag] for flag in frame.flags)
    return Section("Cross-section", blocks.facts(known | {"Remarks": remarks or None}))


def _figures(result: Result, found: OctFindings) -> Section:
    window = f"{found.reference_window_frames} frames"
    if found.reference_window_mm is not None:
        window = f"{found.reference_window_mm:g} mm ({window})"
    names = ("Minimal lumen area", "Proximal reference", "Distal reference")
    areas = {
        name: f"{lumen_area(result.frames[frame - 1])}, frame {frame}"
        for name, frame in zip(names, (found.minimal_lumen_frame, *found.reference_frames), strict=True)
        if frame
    }
    length = "" if found.analysed_length_mm is None else f"{found.analysed_length_mm:.1f} mm, "
    lumen = {
        **areas,
        "Reference": f"the largest lumen within {window} on either side",
        "Area stenosis": number(found.area_stenosis_percent, 0, "%"),
        "Diameter stenosis": number(found.diameter_stenosis_percent, 0, "%"),
        "Analysed length": length + blocks.counted(found.analysed_frames, "frame"),
    }
    flagged = {
        f"Frames {words}": ", ".join(_span(a + 1, b + 1) for a, b in spans)
        for flag, words in FLAG_WORDS.items()
        if (spans := runs(np.array([flag in frame.flags for frame in result.frames])))
    }
    return Section("Lumen", blocks.facts(lumen | flagged))


def _plaque(result: Result, found: OctFindings) -> Section:
    body = blocks.facts(
        {
            "Largest lipid arc": number(found.maximal_lipid_arc_deg, 0, "degrees"),
            "Mean lipid arc": number(found.mean_lipid_arc_deg, 0, "degrees"),
            "Lipid length": number(found.lipid_length_mm, 1, "mm"),
            "Lipid index": number(found.lipid_index_deg_mm, 0, "degrees \N{MULTIPLICATION SIGN} mm"),
            "Thinnest cap": number(found.minimal_cap_um, 0, "µm"),
            "Frames with vasa vasorum marked": found.vasa_vasorum_frames,
        }
    )
    if found.thin_caps:
        columns = ("Thin-cap candidate, frames", "Thinnest cap, µm", "At frame", "Lipid arc, °", "Length, mm")
        rows = (
            (
                _span(each.first_frame, each.last_frame),
                number(each.minimal_cap_um),
                each.frame,
                number(each.maximal_lipid_arc_deg),
                number(each.length_mm, 1),
            )
            for each in found.thin_caps
        )
        body += blocks.table(columns, rows)
    is_settled = all(is_firm(result.evidence.get(target)) for target in (CAP, LIPID))
    title = "Plaque" if is_settled else "Plaque, provisional"
    return Section(title, body + cap_map(result))


def _sections(shown: Shown) -> list[Section]:
    result = shown.result
    if (found := result.oct) is None:
        return []
    if len(result.frames) == 1:
        return [_lone_frame(result.frames[0])]
    figures = []
    for frame, reason in _captions(result).items():
        with suppress(InputError):
            figures.append(shown.figure(frame, f"Frame {frame}: {reason}"))
    return [
        Section("Long view", long_view(shown, found)),
        _figures(result, found),
        _plaque(result, found),
        Section("Key frames", blocks.gallery(figures)),
    ]


def _case_columns(result: Result) -> Row:
    found = result.oct
    columns = {name: found and getattr(found, name) for name in _CASE_COLUMNS}
    can_tell = found and found.maximal_lipid_arc_deg is not None and result.calibration.mm_per_pixel
    return columns | {"thin_cap_candidates": len(found.thin_caps) if found and can_tell else None}


PARTS = Parts(
    visible=_visible,
    key_frames=lambda result: list(_captions(result)),
    statements=_statements,
    sections=_sections,
    case_columns=_case_columns,
)
