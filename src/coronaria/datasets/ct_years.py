"""The CT paper's split: the patients of the last years test a model made from the earlier ones."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coronaria.datasets.folder import folded
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.scans.spreadsheet import SUBJECT_COLUMNS, column_key, read_table

TEST_YEARS = 2
"""The paper's; of three years or fewer, only the last is taken."""


def _key(patient: str) -> str:
    """`Patient_007` in a table is `patient 7` in a sample."""
    return re.sub(r"[\W_]+|(?<!\d)0+(?=\d)", "", folded(patient))


def split_by_year(table: Path, samples: Sequence[Sample]) -> Sequence[Sample]:
    """Hold out the last years, where the table has a column `year` and the set no splits of its own."""
    rows = read_table(table, SUBJECT_COLUMNS) if table.is_file() else []
    headings = {column_key(heading): heading for row in rows[:1] for heading in row}
    patient = next((headings[key] for key in SUBJECT_COLUMNS if key in headings), None)
    if patient is None or "year" not in headings or any(sample.split for sample in samples):
        return samples
    years: dict[str, int] = {}
    for row in rows:
        if not (year := re.search(r"(?<!\d)(19|20)\d\d", row[headings["year"]])):
            raise InputError(f"{table}, line {row.line}: the year is missing; give four digits, as in 2021")
        # A patient who came back counts with the later visit, so that no test patient was trained on.
        years[_key(row[patient])] = max(int(year[0]), years.get(_key(row[patient]), 0))
    known = sorted(set(years.values()))
    if len(known) < 2:
        return samples
    first_tested = known[-(TEST_YEARS if len(known) > 3 else 1)]

    def placed(sample: Sample) -> Sample:
        names = (_key(each) for each in (sample.patient or "", *sample.name.split("/")))
        if (name := next((name for name in names if name in years), None)) is None:
            raise InputError(f"{sample.where}: {table} gives its patient no year; add a row for the patient")
        return replace(
            sample, patient=sample.patient or name, split="test" if years[name] >= first_tested else None
        )

    return [placed(sample) for sample in samples]
