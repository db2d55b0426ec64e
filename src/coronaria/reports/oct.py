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
from coronaria.results.marks import Marks
from coronaria.results.oct import CAP, FLAG_WORDS, LIPID, LUMEN, OctFindings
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
_SHOWN_RADIUS = 0.97
"""Of the disc. Its estimate can run a little wide, and text lies just outside it."""


def _visible(marks: Marks, _: Result, shape: tuple[int, int]) -> BoolArray:
    if marks.oct is None:
        return np.zeros(shape, bool)
    (x, y), radius = marks.oct.disc.centre_px, marks.oct.disc.radius_px
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.asarray(np.hypot(columns - x, rows - y) <= _SHOWN_RADIUS * radius)


def _captions(result: Result) -> dict[int, str]:
    """Say of each key frame why it is one."""
    if (found := result.oct) is None:
        return {}
    reasons = [
        (found.minimal_lumen_frame, "minimal lumen"),
        (found.reference_frames[0], "proximal reference"),
        (found.reference_frames[1], "distal reference"),
        (found.minimal_cap_frame, "thinnest cap"),
        (found.maximal_lipid_frame, "largest lipid arc"),
        *((each.frame, "lesion") for each in result.lesions[:4] if each.frame != found.minimal_lumen_frame),
    ]
    return {
        frame: ", ".join(reason for other, reason in reasons if other == frame)
        for frame, _ in reasons
        if frame
    }


def _minimal_area(found: OctFindings) -> str:
    if found.minimal_lumen_area_mm2 is None:
        return number(found.minimal_lumen_area_px2, 0, "px²")
    return number(found.minimal_lumen_area_mm2, 2, "mm²")


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first} to {last}"


def _statements(result: Result) -> list[Statement]:
    if (found := result.oct) is None:
        return []
    text = f"Minimal lumen area {_minimal_area(found)} at frame {found.minimal_lumen_frame}"
    if found.area_stenosis_percent is not None:
        text += f", an area stenosis of {found.area_stenosis_percent:.0f} %"
    note = f"From {found.analysed_frames} of {blocks.counted(len(result.frames), 'frame')}."
    statements = [stated(text, evidence_at(result, LUMEN, found.minimal_lumen_frame), note)]
    if found.thin_caps:
        worst = min(found.thin_caps, key=lambda each: each.minimal_cap_um)
        text = (
            f"{blocks.counted(len(found.thin_caps), 'thin-cap candidate')}: {worst.minimal_cap_um:.0f} µm "
            f"at frame {worst.frame}, over up to {worst.maximal_lipid_arc_deg:.0f}° of lipid"
        )
        statements.append(stated(text, evidence_at(result, CAP, worst.frame)))
    elif found.minimal_cap_frame:
        text = f"Thinnest cap {found.minimal_cap_um:.0f} µm at frame {found.minimal_cap_frame}"
        statements.append(stated(text, evidence_at(result, CAP, found.minimal_cap_frame)))
    if found.maximal_lipid_arc_deg is None:
        text = "Plaque was not read: every usable frame is stented."
        return [*statements, Statement(text, "unknown")]
    if found.maximal_lipid_frame:
        evidence = evidence_at(result, LIPID, found.maximal_lipid_frame)
        text = f"Largest lipid arc {found.maximal_lipid_arc_deg:.0f}° at frame {found.maximal_lipid_frame}"
    else:
        evidence = result.evidence.get(LIPID, "untested")
        text = "No lipid was marked" + ("" if is_firm(evidence) else "; it is not excluded")
    return [*statements, stated(text, evidence, NOT_TOLD_APART)]


def _figures(result: Result, found: OctFindings) -> Section:
    window = f"{found.reference_window_frames} frames"
    if found.reference_window_mm is not None:
        window = f"{found.reference_window_mm:g} mm ({window})"
    references = {
        f"{side} reference": frame
        and f"{number(result.frames[frame - 1].lumen_area_mm2, 2, 'mm²')}, frame {frame}"
        for side, frame in zip(("Proximal", "Distal"), found.reference_frames, strict=True)
    }
    lumen = {
        "Minimal lumen area": f"{_minimal_area(found)}, frame {found.minimal_lumen_frame}",
        **references,
        "Reference": f"the largest lumen within {window} on either side",
        "Area stenosis": number(found.area_stenosis_percent, 0, "%"),
        "Diameter stenosis": number(found.diameter_stenosis_percent, 0, "%"),
        "Analysed length": f"{number(found.analysed_length_mm, 1, 'mm')}, {found.analysed_frames} frames",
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
    return Section(title, body + cap_map(result) + blocks.paragraph(NOT_TOLD_APART))


def _sections(shown: Shown) -> list[Section]:
    result = shown.result
    if (found := result.oct) is None:
        return []
    figures = []
    for frame, reason in _captions(result).items():
        with suppress(InputError):
            figures.append(shown.figure(frame, f"Frame {frame}: {reason}"))
    along = [Section("Long view", long_view(shown, found))] if len(result.frames) > 1 else []
    return [
        *along,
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
