"""What a set's `patients.csv` says: whose each image is, and each patient's year, scale and centre."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from coronaria.datasets.folder import Folder, folded, stem
from coronaria.datasets.patients import PATIENT_WORD
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.scans.spreadsheet import SOURCE_COLUMNS, SUBJECT_COLUMNS, column_key, parse_number, read_table

TABLE_NAME = "patients.csv"
TEST_YEARS = 2
"""The CT paper's; of three years or fewer, only the last is taken."""

_HEADINGS = {
    "file": (*SOURCE_COLUMNS, "image", "image_name", "image_id", "image_path"),
    "patient": SUBJECT_COLUMNS,
    "year": ("year",),
    "mm_per_pixel": ("mm_per_pixel",),
    "centre": ("centre", "center", "device"),
}


@dataclass(frozen=True, slots=True)
class PatientTable:
    path: Path
    columns: frozenset[str]
    rows: dict[int, dict[str, str]]
    """By line, the cells under the keys of `_HEADINGS`."""

    @classmethod
    def of(cls, folder: Folder) -> "PatientTable":
        """Return the set's table, which has no columns where there is none."""
        beside = (path for root in folder.roots for path in sorted(root.iterdir()))
        if (path := next((each for each in beside if folded(each.name) == TABLE_NAME), None)) is None:
            return cls(folder.root / TABLE_NAME, frozenset(), {})
        rows = read_table(path, (*_HEADINGS["file"], *SUBJECT_COLUMNS))
        spelled = {column_key(heading): heading for row in rows[:1] for heading in row}
        headings = {
            column: found[0]
            for column, keys in _HEADINGS.items()
            if (found := [spelled[key] for key in keys if key in spelled])
        }
        if rows and ("patient" not in headings or len(headings) == 1):
            lacking = "file" if "patient" in headings else "patient"
            raise InputError(f"{path}: no column is named {lacking}; give the columns file and patient")
        cells = {row.line: {column: row[heading] for column, heading in headings.items()} for row in rows}
        return cls(path, frozenset(headings), {line: row for line, row in cells.items() if row["patient"]})

    def with_patients(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """Give each sample the patient of the row that names its file, or a folder above it."""
        if "file" not in self.columns:
            return samples
        listed: dict[tuple[str, ...], str] = {}
        spellings: dict[str, str] = {}
        for line, row in self.rows.items():
            if not row["file"]:
                continue
            patient = spellings.setdefault(folded(row["patient"]), row["patient"])
            if listed.setdefault(PureWindowsPath(folded(row["file"])).parts, patient) != patient:
                raise InputError(
                    f"{self.path}, line {line}: {row['file']} has a second patient; add its folder"
                )

        def look_up(sample: Sample) -> Sample:
            path = (sample.path or Path(sample.name)).absolute()
            for place in (path, path.with_name(stem(path)), *path.parents):
                parts = tuple(map(folded, place.parts))
                for start in range(len(parts)):
                    if patient := listed.get(parts[start:]):
                        return replace(sample, patient=patient)
            raise InputError(
                f"{sample.where}: {self.path} gives it no patient; add a row for it or for its folder"
            )

        return [look_up(sample) for sample in samples]

    def with_scales_and_centres(self, samples: Sequence[Sample]) -> list[Sample]:
        facts: dict[str, tuple[float | None, str | None]] = {}
        for line, row in self.rows.items():
            try:
                scale = parse_number(row["mm_per_pixel"]) if row.get("mm_per_pixel") else None
            except ValueError as error:
                raise InputError(f"{self.path}, line {line}: {error}") from error
            stated = scale, row.get("centre") or None
            if facts.setdefault(_key(row["patient"]), stated) != stated:
                raise InputError(
                    f"{self.path}, line {line}: this patient has a second scale or centre; give one"
                )
        described = []
        for sample in samples:
            scale, centre = facts.get(_key(sample.patient or ""), (None, None))
            described.append(replace(sample, mm_per_pixel=scale, centre=centre))
        return described

    def split_by_year(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        """Hold out the last years, as the CT paper does, unless the set has splits of its own."""
        if "year" not in self.columns or any(sample.split for sample in samples):
            return samples
        years: dict[str, int] = {}
        for line, row in self.rows.items():
            if not (year := re.search(r"(?<!\d)(19|20)\d\d", row["year"])):
                raise InputError(
                    f"{self.path}, line {line}: the year is missing; give four digits, as in 2021"
                )
            # A patient who came back counts with the later visit, so that no test patient was trained on.
            years[_key(row["patient"])] = max(int(year[0]), years.get(_key(row["patient"]), 0))
        known = sorted(set(years.values()))
        if len(known) < 2:
            return samples
        first_tested = known[-(TEST_YEARS if len(known) > 3 else 1)]

        def placed(sample: Sample) -> Sample:
            names = (_key(each) for each in (sample.patient or "", *sample.name.split("/")))
            if (name := next((name for name in names if name in years), None)) is None:
                raise InputError(
                    f"{sample.where}: {self.path} gives its patient no year; add a row for the patient"
                )
            return replace(
                sample, patient=sample.patient or name, split="test" if years[name] >= first_tested else None
            )

        return [placed(sample) for sample in samples]


def _key(patient: str) -> str:
    """`Patient_007`, `P7` and `007` in a table are `patient 7` in a sample."""
    bare = re.sub(r"[\W_]+|(?<!\d)0+(?=\d)", "", folded(patient))
    return re.sub(rf"^(?:{PATIENT_WORD})(?=\d+$)", "", bare)
