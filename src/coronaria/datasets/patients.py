"""Whose picture is it? Splits are honest only when they keep each patient on one side."""

import re
from collections.abc import Sequence
from dataclasses import replace

from coronaria.datasets.folder import IMAGE_FOLDER, folded, split_named
from coronaria.datasets.samples import Sample

_SPELLED_OUT = re.compile(r"(?:^|[/_ -])(?:patient|pat|pt|p|case|subject|sub)[-_ ]?0*(\d+)(?![a-z0-9])")
_IMPLIED = (
    re.compile(r"(\d+_\d+)_\d+_\d+"),  # <site>_<case>_<run>_<frame>
    re.compile(r"(?!frame|image|img|slice)([a-z]+_\d+)_.+"),  # <site>_<case>_...
    re.compile(r"(\d+)_\d+"),  # <case>_<frame>
)


def name_patients(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Give a patient to the samples that lack one, where names or folders tell."""
    names = [folded(sample.name) for sample in samples]
    patients = [match and f"patient {match[1]}" for match in map(_SPELLED_OUT.search, names)]
    if not all(patients):
        patients = _implied(names) or patients
    return tuple(
        replace(
            sample, patient=sample.patient or patient or (sample.name.split("#")[0] if sample.frame else None)
        )
        for sample, patient in zip(samples, patients, strict=True)
    )


def _implied(names: Sequence[str]) -> list[str | None]:
    """A pattern counts only when it fits every name and tells some apart."""
    stems = [name.rpartition("/")[2] for name in names]
    readings = [[match and match[1] for match in map(pattern.fullmatch, stems)] for pattern in _IMPLIED]
    folders = [[part for part in name.split("/")[:-1] if not split_named(part)] for name in names]
    readings.append(
        [parts[0] if parts and not IMAGE_FOLDER.fullmatch(parts[0]) else None for parts in folders]
    )
    return next((reading for reading in readings if all(reading) and len(set(reading)) > 1), [])
