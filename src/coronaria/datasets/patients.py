"""Whose picture is it? Splits are honest only when they keep each patient on one side."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from coronaria.datasets.folder import folded, split_named, stem
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.scans.dicom_file import read_header
from coronaria.scans.header import text
from coronaria.scans.kinds import kind_of
from coronaria.scans.spreadsheet import SOURCE_COLUMNS, SUBJECT_COLUMNS, column_key, read_table

FROM_DICOM = "dicom "
"""Starts a key that is a hash of the header's patient ID."""

_SPELLED_OUT = re.compile(r"(?:^|[/_ -])(?:patient|pat|pt|p|case|subject|sub)[-_ ]?0*(\d+)(?![a-z0-9])")
_IMPLIED = (
    re.compile(r"(\d+_\d+)_\d+_\d+"),  # <site>_<case>_<run>_<frame>
    re.compile(r"(?!frame|image|img|slice)([a-z]+_\d+)_.+"),  # <site>_<case>_...
    re.compile(r"(\d+)_\d+"),  # <case>_<frame>
)
_PLACEHOLDER = re.compile(r"(anon[a-z]*|unknown|none|removed|id)?[\W_0]*", re.IGNORECASE)


def name_patients(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Give a patient to the samples that lack one, where a header, a name or a folder tells."""
    names = [folded(sample.name.partition("#")[0] if sample.frame else sample.name) for sample in samples]
    patients = [f"patient {match[1]}" if match else None for match in map(_SPELLED_OUT.search, names)]
    if not all(patients):
        patients = _implied(names) or patients
    from_header = cache(_from_header)
    return tuple(
        replace(
            sample,
            patient=sample.patient or from_header(sample.path) or patient or (name if sample.frame else None),
        )
        for sample, name, patient in zip(samples, names, patients, strict=True)
    )


def listed_patients(table: Path, samples: Sequence[Sample]) -> Sequence[Sample]:
    """Take the patients from a table of files and patients, where there is one."""
    rows = read_table(table, (*SOURCE_COLUMNS, *SUBJECT_COLUMNS, "image")) if table.is_file() else []
    headings = {column_key(heading): heading for row in rows[:1] for heading in row}
    file, patient = (
        next((headings[key] for key in keys if key in headings), None)
        for keys in ((*SOURCE_COLUMNS, "image"), SUBJECT_COLUMNS)
    )
    if file is None:  # A table about the patients themselves, such as the OCT set's scales.
        return samples
    if patient is None:
        raise InputError(f"{table}: no column is named patient; add one beside {file}")
    listed: dict[tuple[str, ...], str] = {}
    for row in (row for row in rows if row[patient]):
        if listed.setdefault(PureWindowsPath(folded(row[file])).parts, row[patient]) != row[patient]:
            raise InputError(f"{table}, line {row.line}: {row[file]} has a second patient; add its folder")

    def look_up(sample: Sample) -> Sample:
        path = sample.path or Path(sample.name)
        spellings = (path, path.with_name(stem(path)), *path.parents)
        for parts in (tuple(map(folded, each.parts)) for each in spellings):
            if found := next(filter(None, (listed.get(parts[start:]) for start in range(len(parts)))), None):
                return replace(sample, patient=found)
        raise InputError(f"{sample.where}: {table} gives it no patient; add a row for it or for its folder")

    return [look_up(sample) for sample in samples]


def _from_header(path: Path | None) -> str | None:
    if path is None or kind_of(path) != "dicom":
        return None
    identifier = text(read_header(path), "PatientID")
    if _PLACEHOLDER.fullmatch(identifier):
        return None
    return FROM_DICOM + hashlib.sha256(identifier.encode()).hexdigest()


def _implied(names: Sequence[str]) -> list[str | None]:
    """A pattern counts only when it fits every name and tells some apart."""
    stems = [name.rpartition("/")[2] for name in names]
    readings = [
        [match[1] if match else None for match in map(pattern.fullmatch, stems)] for pattern in _IMPLIED
    ]
    # A folder is a patient's when it has a number, which one named for a view, a class or a site seldom has.
    folders = [
        [*takewhile(lambda part: not split_named(part), name.split("/")[-2::-1])][::-1] for name in names
    ]
    readings.append([next((part for part in parts if re.search(r"\d", part)), None) for parts in folders])
    return next((reading for reading in readings if all(reading) and len(set(reading)) > 1), [])
