"""The tables, the patients' reports and the index, rebuilt from the case folders."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from coronaria.cohort.ownership import patient_pages, rewriting
from coronaria.cohort.patients import join_views
from coronaria.cohort.store import current_result, read_cases, read_roster
from coronaria.cohort.targets import pair_targets
from coronaria.reports.overview import write_tables
from coronaria.reports.patient import write_patients
from coronaria.results.case import Case
from coronaria.results.patient import patient_id
from coronaria.results.result import Result
from coronaria.scans.walk import natural_key


def publish(out: Path) -> list[Path]:
    """Return where edited tables were set aside. One subject's results are in memory at a time."""
    cases = read_cases(out)
    patients: dict[str, list[Case]] = defaultdict(list)
    subjects: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(
        cases, key=lambda case: (natural_key(case.subject or ""), natural_key(case.visit or ""))
    ):
        if case.subject:
            patients[patient_id(case)].append(case)
            subjects[case.subject].append(case)
    # Filled while the first tables are written, so that only these subjects are read a further time.
    targeted: set[str | None] = set()

    def entries(chosen: Iterable[Case]) -> Iterable[tuple[Case, Result | None]]:
        for case in chosen:
            result = current_result(out, case)
            if case.options.target_segment or (result and result.targets):
                targeted.add(case.subject)
            yield case, result

    with rewriting(out) as kept:
        write_tables(out, entries(cases), read_roster(out).skipped)
        write_patients(
            out,
            (join_views(list(entries(scans))) for scans in patients.values()),
            (
                pair
                for subject, scans in subjects.items()
                if subject in targeted
                for pair in pair_targets(out, list(entries(scans)))
            ),
        )
        for page in patient_pages(out):
            if page.stem not in patients:
                page.unlink()
    return kept
