"""A case's folder, brought up to date with its scan, models and options.

`case.json` is removed first and written last, so a folder that has one is whole.
"""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from coronaria import __version__
from coronaria.errors import InputError
from coronaria.files import write_whole
from coronaria.models.model import Model
from coronaria.pipeline.analysis import find_marks, mask_pictures, measure_marks
from coronaria.pipeline.choice import identify, looks_like_text, model_for, typical_frame
from coronaria.reports.report import REPORT, STAGES, THUMBNAIL, write_report
from coronaria.results.base import Modality
from coronaria.results.case import CASE_NAME, Analysis, Case, Skipped
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.results.review import leading_review
from coronaria.results.stored import read_record, write_record
from coronaria.scans.opening import digest_of
from coronaria.scans.read import read_scan
from coronaria.scans.scan import Scan
from coronaria.scans.write import encode_picture

RESULT_NAME, MARKS_NAME = "result.json", "marks.json"
_ALWAYS = (RESULT_NAME, MARKS_NAME, REPORT)
_EXTRAS_NAME = ".written"
"""Lists the masks and optional files, so that those of an earlier run, and no others, can be removed."""


def open_scan(case: Case) -> Scan:
    """Open a finished case's scan again."""
    modality = case.analysis.modality if case.analysis else case.options.modality
    return read_scan(case.files, replace(case.options, modality=modality), name=case.source)


def analysis_of(case: Case, modality: Modality, model: Model) -> Analysis:
    return Analysis(
        modality=modality,
        version=__version__,
        model_hashes=tuple(folder.sha256 for folder in model.folders),
        mask_digest=digest_of([case.options.mask]) if case.options.mask else None,
    )


def is_whole(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (CASE_NAME, *_ALWAYS))


def update_case(folder: Path, case: Case, earlier: Case | None, *, may_skip: bool = False) -> Case | Skipped:
    """Do only the work that the difference between `case` and `earlier` calls for.

    With `may_skip`, a picture of text is left alone.
    """
    scan = read_scan(case.files, case.options, name=case.source)
    if may_skip and looks_like_text(typical_frame(scan)):
        return Skipped(case.source, "a screenshot of text")
    scan, modality = identify(scan, case.files, case.options)
    model = model_for(modality, case.models)
    case = replace(
        case,
        digest=earlier.digest if earlier and earlier.stamp == case.stamp else digest_of(case.files),
        frames=len(scan.frames),
        analysis=analysis_of(case, modality, model),
    )
    earlier = earlier if is_whole(folder) else None
    if earlier and _shown(earlier) == _shown(case):
        case = replace(case, dicom_fault=earlier.dicom_fault)
    else:
        if earlier and _measured(earlier) == _measured(case):
            marks = read_record(folder / MARKS_NAME, Marks)
            result = replace(read_record(folder / RESULT_NAME, Result), source=case.source)
        else:
            _clear(folder)
            marks = find_marks(scan, model, case.options)
            result = measure_marks(scan, marks, model)
        (folder / CASE_NAME).unlink(missing_ok=True)
        review = leading_review(folder, case.digest)
        shown = (review.marks, review.result) if review else (marks, result)
        case = write_views(folder, case, scan, *shown)
        write_record(folder / MARKS_NAME, marks)
        write_record(folder / RESULT_NAME, result)
    write_record(folder / CASE_NAME, case)
    return case


def refresh_views(folder: Path, case: Case, scan: Scan, marks: Marks, result: Result) -> None:
    """Show a reader's changes in the report, the masks and any DICOM objects."""
    write_record(folder / CASE_NAME, write_views(folder, case, scan, marks, result))


def write_views(folder: Path, case: Case, scan: Scan, marks: Marks, result: Result) -> Case:
    """Write all that follows from the marks and the result; return the case with any DICOM fault."""
    write_report(folder, case, scan, marks, result)
    extras: dict[str, bytes | str] = {}
    fault = None
    if case.dicom:
        from coronaria.reports.dicom import dicom_files

        try:
            extras |= dicom_files(scan, marks, result)
        except InputError as error:
            fault = str(error)
    if case.options.features and result.angio and result.frame and result.status == "measured":
        from coronaria.reports.stages import stages_page

        frame = scan.frames[result.frame - 1]
        extras[STAGES] = stages_page(-frame.astype(np.float32) if result.angio.inverted else frame)
    extras |= {f"masks/{name}.png": encode_picture(mask) for name, mask in mask_pictures(scan, marks)}
    _replace_extras(folder, extras)
    return replace(case, dicom_fault=fault)


def _measured(case: Case) -> tuple[object, ...]:
    """All that decides a result."""
    return case.digest, replace(case.options, modality=None), case.analysis


def _shown(case: Case) -> tuple[object, ...]:
    """All that decides a case's files."""
    return *_measured(case), case.source, case.subject, case.visit, case.phase, case.dicom


def _clear(folder: Path) -> None:
    """Remove an outdated result, and what a killed run left half written. Reviews stay."""
    for path in (folder / name for name in (CASE_NAME, THUMBNAIL, *_ALWAYS)):
        path.unlink(missing_ok=True)
    for path in (*folder.glob(".*.partial"), *folder.glob("masks/.*.partial")):
        path.unlink(missing_ok=True)
    _replace_extras(folder, {})


def _replace_extras(folder: Path, extras: dict[str, bytes | str]) -> None:
    listing = folder / _EXTRAS_NAME
    earlier = listing.read_text("utf-8").splitlines() if listing.is_file() else []
    for name in set(earlier) - extras.keys():
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    if extras or earlier:
        write_whole(listing, "\n".join(extras))
    for name, content in extras.items():
        write_whole(folder / name, content)
