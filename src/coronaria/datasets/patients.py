"""Whose picture is it? Splits are honest only when they keep each patient on one side."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path

from coronaria.datasets.folder import folded, split_named
from coronaria.datasets.samples import Sample
from coronaria.scans.dicom_file import read_header
from coronaria.scans.header import text
from coronaria.scans.kinds import kind_of

FROM_DICOM = "dicom "
"""Starts a key that is a hash of the header's patient ID."""

PATIENT_WORD = "patient|pat|pt|p|case|subject|sub"
_SPELLED_OUT = re.compile(rf"(?:^|[/_ -])(?:{PATIENT_WORD})[-_ ]?0*(\d+)(?![a-z0-9])")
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
