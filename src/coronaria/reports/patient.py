"""A patient's scans together: a page each, `patients.csv` and `targets.csv`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from coronaria.files import write_whole
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.reports.blocks import bullets, counted, table
from coronaria.reports.conclusion import narrowing_statements
from coronaria.reports.details import lesion_table, statement_blocks
from coronaria.reports.page import Section, page
from coronaria.reports.rows import carried_cells, occluded_cells, worst_place
from coronaria.reports.statement import NOT_EXCLUDED, Statement, stated
from coronaria.reports.tables import Row, Table, write_table
from coronaria.reports.wording import occasion, percent, place
from coronaria.results.findings import Lesion
from coronaria.results.patient import Patient, SegmentSummary, TargetPair

PATIENT_COLUMNS = (
    *("patient", "subject", "visit", "phase", "scans", "scans_measured"),
    *("worst_stenosis_percent", "worst_artery", "worst_segment", "worst_case"),
    *("views", "lowest_percent", "corroborated"),
    *("finding_evidence", "sizing_evidence", "flagged_lesions"),
    *("possible_occlusions", "confirmed_occlusions"),
    *("cad_rads", "cad_rads_evidence", "notes"),
)
SEGMENT_COLUMNS = (
    *("patient", "subject", "visit", "phase", "modality", "artery", "segment"),
    *("diameter_stenosis_percent", "case"),
    *("views", "lowest_percent", "corroborated", "finding_evidence", "sizing_evidence"),
)


def write_patients(out: Path, patients: Iterable[Patient], pairs: Iterable[TargetPair]) -> None:
    with (
        Table(out / "patients.csv", PATIENT_COLUMNS) as summaries,
        Table(out / "segments.csv", SEGMENT_COLUMNS) as segments,
    ):
        for patient in patients:
            keys = {
                "patient": patient.id,
                "subject": patient.subject,
                "visit": patient.visit,
                "phase": patient.phase,
            }
            summaries.add({**keys, **_patient_cells(patient)}, carried_cells(patient.columns))
            for each in patient.segments:
                segments.add({**keys, **_segment_cells(each)})
            _write_if_changed(out / "patients" / f"{patient.id}.html", patient_page(patient))
    write_table(out / "targets.csv", map(asdict, pairs), TargetPair.__struct_fields__)


def patient_page(patient: Patient) -> str:
    """It may be passed on, so it names scans by hash and links to none: their folders bear file names."""
    sections = [Section("", statement_blocks(patient_conclusions(patient)))]
    if patient.segments:
        worst = lesion_table([(each.scan, each.lesion) for each in patient.segments], first_column="Scan")
        spread = table(("Place", "Kind", "Views", "Spread between views"), map(_spread, patient.segments))
        sections += [Section("Worst stenosis of each segment", worst), Section("Agreement of views", spread)]
    if patient.flagged:
        sections.append(
            Section("In doubt, and not counted", lesion_table(patient.flagged, first_column="Scan"))
        )
    outcomes = ((scan, "measured" if scan in patient.measured else "not measured") for scan in patient.scans)
    sections.append(Section("Scans", table(("Scan", "Outcome"), outcomes) + bullets(patient.notes)))
    title = f"Subject {occasion(patient.subject, patient.visit, patient.phase)}"
    return page(title, sections, subtitle=counted(len(patient.scans), "scan"))


def patient_conclusions(patient: Patient) -> list[Statement]:
    if not patient.measured:
        return [Statement("None of the scans could be measured.", "unknown", NOT_EXCLUDED)]
    lesions = [*map(_as_claimed, patient.segments), *(lesion for _, lesion in patient.flagged)]
    statements = narrowing_statements(lesions, [each for _, each in patient.occlusions], patient.search)
    if graded := patient.cad_rads:
        statements.append(stated(graded.text, patient.cad_rads_evidence, is_negative=graded.category == "0"))
    if missing := len(patient.scans) - len(patient.measured):
        text = f"{counted(missing, 'scan')} of {len(patient.scans)} could not be measured."
        statements.append(Statement(text, "unknown"))
    return statements


def _as_claimed(summary: SegmentSummary) -> Lesion:
    if summary.corroborated:
        return summary.lesion
    return replace(summary.lesion, flags=(*summary.lesion.flags, "the other views do not bear it out"))


def _spread(summary: SegmentSummary) -> Sequence[object]:
    lowest = (
        f"under {MIN_STENOSIS_PERCENT} %"
        if summary.lowest_percent is None
        else percent(summary.lowest_percent)
    )
    spread = f"{lowest} to {percent(summary.highest_percent)}" if summary.views > 1 else None
    return place(summary.lesion.segment, summary.lesion.artery), summary.modality, summary.views, spread


def _support(summary: SegmentSummary) -> Row:
    return {
        "views": summary.views,
        "lowest_percent": summary.lowest_percent,
        "corroborated": summary.corroborated,
        "finding_evidence": summary.lesion.evidence.finding,
        "sizing_evidence": summary.lesion.evidence.sizing,
    }


def _segment_cells(summary: SegmentSummary) -> Row:
    return {
        "modality": summary.modality,
        "artery": summary.lesion.artery,
        "segment": summary.segment,
        "diameter_stenosis_percent": summary.lesion.diameter_stenosis_percent,
        "case": summary.scan,
        **_support(summary),
    }


def _patient_cells(patient: Patient) -> Row:
    confirmed = [(scan, each) for scan, each in patient.occlusions if each.evidence == "confirmed"]
    cells: dict[str, object] = {
        "scans": len(patient.scans),
        "finding_evidence": patient.search if patient.measured else None,
        "scans_measured": len(patient.measured),
        "flagged_lesions": len(patient.flagged),
        "possible_occlusions": len(patient.occlusions) - len(confirmed),
        "confirmed_occlusions": len(confirmed),
        "cad_rads": patient.cad_rads.text if patient.cad_rads else None,
        "cad_rads_evidence": patient.cad_rads_evidence if patient.cad_rads else None,
        "notes": " ".join(patient.notes),
    }
    if confirmed:
        scan, occlusion = confirmed[0]
        cells |= {**occluded_cells(occlusion), "worst_case": scan}
    elif patient.segments:
        worst = patient.segments[0]
        cells |= {"worst_stenosis_percent": worst.lesion.diameter_stenosis_percent, **_support(worst)}
        cells |= {**worst_place(worst.lesion), "worst_case": worst.scan}
    return cells


def _write_if_changed(path: Path, text: str) -> None:
    """After one reader's edit, the thousands of other patients' pages stay untouched."""
    content = text.encode()
    if not path.is_file() or path.read_bytes() != content:
        write_whole(path, content)
