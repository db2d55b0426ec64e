"""The rows of a cohort's tables. Only those of `cases.csv` hold paths."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat

import numpy as np
from msgspec.structs import asdict

from coronaria.lumen.path import point_labels
from coronaria.lumen.points import measured_points
from coronaria.reports.parts import parts_of
from coronaria.reports.tables import Row, carried_name, cell
from coronaria.reports.triage import is_unjudged, worst_lesion
from coronaria.results.case import Case
from coronaria.results.findings import Lesion, Occlusion, Stretch
from coronaria.results.oct import CAP
from coronaria.results.result import Result

KEYS = ("case", "subject", "visit", "phase")

_OPTIONS = (
    "artery",
    "target_segment",
    "frame",
    "pixel_size_mm",
    "frame_spacing_mm",
    "agatston",
    "stent",
    "graft",
    "stented_frames",
    "mask",
    "method",
)
"""Written as the user gave them, so that `cases.csv` can be edited into a manifest."""

CASE_COLUMNS = (
    *KEYS,
    *("source", "folder", "modality", "status", "reason", "review"),
    *("worst_stenosis_percent", "worst_artery", "worst_segment", "worst_minimal_diameter_mm"),
    *("finding_evidence", "sizing_evidence", "plaque_evidence", "lesions"),
    *("possible_occlusions", "confirmed_occlusions", "doubts"),
    *("frames", "frame_measured", "mm_per_pixel", "calibration_source"),
    *("run", "primary_angle_deg", "secondary_angle_deg"),
    *_OPTIONS,
)
LESION_COLUMNS = (
    *KEYS,
    *("modality", "kind", "number", "artery", "segment", "diameter_stenosis_percent", "grade"),
    *("minimal_diameter_mm", "reference_diameter_mm", "length_mm"),
    *("minimal_diameter_px", "reference_diameter_px", "length_px"),
    *("area_stenosis_percent", "minimal_area_mm2", "reference_area_mm2"),
    *("frame", "x_px", "y_px", "vessel", "score", "finding_evidence", "sizing_evidence", "kinds", "flags"),
)
PROFILE_COLUMNS = (
    *KEYS,
    *("vessel", "frame", "segment", "x_px", "y_px", "distance_px", "diameter_px", "reference_px"),
    *("distance_mm", "diameter_mm", "reference_mm", "unmeasured"),
)


def keys_of(case: Case) -> Row:
    return {"case": case.id, "subject": case.subject, "visit": case.visit, "phase": case.phase}


def case_row(case: Case, result: Result | None) -> Row:
    primary, secondary = case.angles_deg or (None, None)
    row = {
        **keys_of(case),
        "source": case.source,
        "folder": case.name,
        "modality": case.options.modality,
        "status": "failed",
        "reason": case.error,
        "frames": case.frames,
        "run": case.run,
        "primary_angle_deg": primary,
        "secondary_angle_deg": secondary,
        **{name: _given(getattr(case.options, name)) for name in _OPTIONS},
        "stented_frames": [f"{first}-{last}" for first, last in case.options.stented_frames],
    }
    if case.dicom:
        row["dicom"] = case.dicom_fault or ("written" if result else None)
    return {**row, **_result_cells(result)} if result else row


def worst_place(finding: Lesion | Occlusion) -> Row:
    return {"worst_artery": finding.artery, "worst_segment": finding.segment}


def occluded_cells(occlusion: Occlusion) -> Row:
    """A confirmed occlusion is the worst stenosis of its scan and of its patient."""
    evidence = {"finding_evidence": "confirmed", "sizing_evidence": "confirmed"}
    return {"worst_stenosis_percent": 100.0, **worst_place(occlusion), **evidence}


def carried_cells(columns: Mapping[str, str]) -> Row:
    """Return the manifest's further cells. One named as a column of the main tables is renamed in all."""
    return {carried_name(name, CASE_COLUMNS + LESION_COLUMNS): value for name, value in columns.items()}


def lesion_rows(result: Result) -> Iterator[Row]:
    for number, occlusion in enumerate(result.possible_occlusions, 1):
        is_confirmed = occlusion.evidence == "confirmed"
        yield {
            **_place_cells(result, occlusion, number),
            "kind": "occlusion" if is_confirmed else "possible_occlusion",
            "diameter_stenosis_percent": 100.0 if is_confirmed else None,
            "grade": "occluded" if is_confirmed else None,
            "finding_evidence": occlusion.evidence,
            "sizing_evidence": "confirmed" if is_confirmed else None,
        }
    own_columns = parts_of(result.modality).lesion_columns
    for index, lesion in enumerate(result.lesions):
        yield {**_lesion_cells(result, lesion, index + 1), "kind": "stenosis", **own_columns(result, index)}
    for number, target in enumerate(result.targets, 1):
        yield {**_lesion_cells(result, target, number), "kind": "target"}


def profile_rows(case: Case, result: Result) -> Iterator[Sequence[object]]:
    """Yield a row of `PROFILE_COLUMNS` for each point. A width that is no diameter is left blank."""
    keys = [cell(value) for value in keys_of(case).values()]
    scale = parts_of(result.modality).as_shown(result).calibration.mm_per_pixel or np.nan
    for number, vessel in enumerate(result.vessels, 1):
        diameter = np.where(measured_points(vessel), vessel.diameter_px, np.nan)
        pixels = np.array([vessel.distance_px, diameter, vessel.reference_px])
        values = np.vstack([np.transpose(vessel.centreline_px), pixels, pixels * scale]).round(3)
        yield from zip(
            *map(repeat, (*keys, number, vessel.frame)),
            _labels(vessel.segments, len(diameter)),
            *np.where(np.isnan(values), None, values).tolist(),  # type: ignore[call-overload]
            _labels(vessel.unmeasured, len(diameter)),
            strict=False,
        )


def frame_rows(result: Result) -> Iterator[Row]:
    lumens, plaques = map(
        set, (result.review.frames, result.review.plaque_frames) if result.review else ((), ())
    )
    for frame in result.frames:
        cells = {name: value for name, value in asdict(frame).items() if not name.endswith(("_px", "_arcs"))}
        cells["lumen_confirmed"] = frame.frame in lumens
        cells["plaque_confirmed"] = frame.frame in plaques
        yield cells


def _result_cells(result: Result) -> Row:
    cells: dict[str, object] = {
        "modality": result.modality,
        "status": result.status,
        "reason": result.reason,
        "review": result.review.state if result.review else None,
        "doubts": result.doubts,
        "frame_measured": result.frame,
        "mm_per_pixel": _given(result.calibration.mm_per_pixel),
        "calibration_source": result.calibration.source,
    }
    if result.status != "measured":
        return cells
    confirmed = [each for each in result.possible_occlusions if each.evidence == "confirmed"]
    cells |= {
        "lesions": None if is_unjudged(result) else len(result.lesions),
        "possible_occlusions": len(result.possible_occlusions) - len(confirmed),
        "confirmed_occlusions": len(confirmed),
        "finding_evidence": result.evidence.get("lesion_finding"),
        "plaque_evidence": result.evidence.get(CAP) or result.evidence.get("plaque"),
    }
    if confirmed:
        cells |= occluded_cells(confirmed[0])
    elif worst := worst_lesion(result):
        cells |= {"worst_stenosis_percent": worst.diameter_stenosis_percent, **worst_place(worst)}
        cells |= {"worst_minimal_diameter_mm": worst.minimal_diameter_mm, **_evidence_cells(worst)}
    if result.verdict:
        cells |= {f"classifier_{name}": value for name, value in asdict(result.verdict).items()}
    return {**cells, **parts_of(result.modality).case_columns(result)}


def _place_cells(result: Result, finding: Lesion | Occlusion, number: int) -> Row:
    x, y = finding.position_px or (None, None)
    return {
        **{name: value for name, value in asdict(finding).items() if name in LESION_COLUMNS},
        "modality": result.modality,
        "number": number,
        "x_px": x,
        "y_px": y,
        "vessel": None if finding.vessel is None else finding.vessel + 1,
    }


def _lesion_cells(result: Result, lesion: Lesion, number: int) -> Row:
    return {**_place_cells(result, lesion, number), **_evidence_cells(lesion)}


def _evidence_cells(lesion: Lesion) -> Row:
    return {"finding_evidence": lesion.evidence.finding, "sizing_evidence": lesion.evidence.sizing}


def _labels(stretches: Sequence[Stretch], count: int) -> list[object]:
    safe = [Stretch(each.first, each.last, str(cell(each.label))) for each in stretches]
    return list(point_labels(safe, count))


def _given(value: object) -> object:
    """A scale keeps its digits, which rounding to a fixed number of decimals would cost an OCT pixel."""
    return f"{value:.9g}" if isinstance(value, float) else None if value is False else value
