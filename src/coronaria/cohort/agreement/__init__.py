"""`agree`: results against readers' own figures, and readers against each other."""

from functools import partial
from pathlib import Path

from coronaria import __version__
from coronaria.cohort.agreement.figures import Agreement, study
from coronaria.cohort.agreement.matching import match_reads
from coronaria.cohort.agreement.page import agreement_page
from coronaria.cohort.agreement.reads import read_reads
from coronaria.cohort.agreement.reviews import match_reviews
from coronaria.cohort.agreement.scans import Scans
from coronaria.cohort.store import current_result, read_cases
from coronaria.errors import InputError, UsageError
from coronaria.outputs import OutFolder
from coronaria.pipeline.case import RESULT_NAME
from coronaria.results.case import Case
from coronaria.results.result import Result
from coronaria.results.review import leading_review
from coronaria.results.stored import read_record

JSON_NAME, PAGE_NAME = "agreement.json", "agreement.html"


def agree(folder: str | Path, reads: str | Path | None = None, *, out: str | Path | None = None) -> Agreement:
    """Compare a folder that `analyze` wrote with a CSV of reads, and its readers' reviews with each other.

    Writes `agreement.json` and `agreement.html` into `out`, by default that folder.
    """
    folder = Path(folder)
    if not (cases := read_cases(folder)):
        raise UsageError(f"{folder}: no results here; give a folder that analyze wrote")
    written = OutFolder(Path(out or folder))
    written.check([JSON_NAME, PAGE_NAME])
    studies = []
    if reads is not None:
        rows, scans = read_reads(Path(reads)), Scans(cases)
        # Reviewed figures are partly a reader's, so they must never stand in for the program's own.
        items = match_reads(rows, scans, partial(_automatic_result, folder))
        studies.append(study("From the readers' table", items, tested="coronaria"))
        read_scans = {scan for item in items for scan in item.scans}
        if any(leading_review(folder / case.name, case.digest) for case in cases if case.id in read_scans):
            items = match_reads(rows, scans, partial(current_result, folder))
            title = "From the readers' table, with reviewed results"
            studies.append(study(title, items, tested="coronaria as reviewed", among_readers=False))
    if reviewed := list(match_reviews(folder, cases)):
        studies.append(study("From the readers' reviews", reviewed, tested=None))
    if not studies:
        raise InputError(
            f"{folder}: no scan has been accepted by two readers; give a CSV of reads to compare with"
        )
    agreement = Agreement(version=__version__, studies=tuple(studies))
    written.write_record(JSON_NAME, agreement)
    written.write(PAGE_NAME, agreement_page(agreement))
    return agreement


def _automatic_result(folder: Path, case: Case) -> Result | None:
    return None if case.error else read_record(folder / case.name / RESULT_NAME, Result)
