"""Open a labelled set in whichever form it has."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coronaria.datasets import ct, oct
from coronaria.datasets.cadica import read_cadica
from coronaria.datasets.classes import Vocabulary
from coronaria.datasets.coco import read_coco
from coronaria.datasets.dicom_seg import read_dicom_seg
from coronaria.datasets.folder import Folder
from coronaria.datasets.masks import read_masks
from coronaria.datasets.patient_table import PatientTable
from coronaria.datasets.patients import name_patients
from coronaria.datasets.published import as_published
from coronaria.datasets.reviewed import is_reviewed_folder, read_reviewed
from coronaria.datasets.samples import LabelledSet
from coronaria.datasets.split_lists import with_listed_splits
from coronaria.datasets.verdicts import read_verdicts
from coronaria.datasets.yolo import read_yolo
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.results.base import Modality

FIRST_TARGETS: dict[Modality, str] = {"angio": "vessel", "oct": "lumen", "ct": "lumen"}
"""What masks of one unnamed class label."""


def load_set(
    path: Path,
    *,
    modality: Modality | None = None,
    first_target: str | None = None,
    classes: Path | None = None,
    known: Iterable[Target] = (),
) -> LabelledSet:
    """Read the set in a folder, by default as angiograms. `known` are a model's own targets.

    One-class masks label `first_target`, by default the modality's. Alone, `lumen` means OCT or CT.
    """
    if not path.is_dir():
        raise InputError(f"{path}: not a folder; give the folder that holds the images and their labels")
    first_target = first_target or FIRST_TARGETS[modality or "angio"]
    is_wall = first_target == FIRST_TARGETS["oct"]
    if is_reviewed_folder(path):
        return read_reviewed(path, [modality] if modality else ["oct", "ct"] if is_wall else ["angio"])
    if is_wall and (own := oct.load(path) or ct.load(path)):
        return own
    folder = Folder(path)
    found = _read(folder, Vocabulary(first_target, classes, known))
    table = PatientTable.of(folder)
    found = replace(found, samples=tuple(table.with_patients(found.samples)))
    found = as_published(with_listed_splits(folder, found))
    samples = name_patients(found.samples)
    return replace(found, samples=tuple(table.split_by_year(samples) if is_wall else samples))


def _read(folder: Folder, vocabulary: Vocabulary) -> LabelledSet:
    for read in (read_cadica, read_coco, read_yolo, read_dicom_seg, read_masks, read_verdicts):
        if (found := read(folder, vocabulary)) and found.samples:
            if not found.targets and not found.samples[0].picture_labels:
                raise InputError(
                    f"{folder.root}: its label files hold no label; check the export and --classes"
                )
            return found
    raise InputError(
        f"{folder.root}: no labelled images found; give images/ beside masks/, labels/ (YOLO) or a COCO file"
    )
