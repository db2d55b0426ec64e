"""Open a labelled set in whichever form it has."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coronaria.datasets import ct, oct
from coronaria.datasets.cadica import read_cadica
from coronaria.datasets.classes import Vocabulary
from coronaria.datasets.coco import read_coco
from coronaria.datasets.ct_years import split_by_year
from coronaria.datasets.dicom_seg import read_dicom_seg
from coronaria.datasets.folder import Folder
from coronaria.datasets.masks import read_masks
from coronaria.datasets.patients import listed_patients, name_patients
from coronaria.datasets.published import as_published
from coronaria.datasets.reviewed import is_reviewed_folder, read_reviewed
from coronaria.datasets.samples import LabelledSet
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
    first_target: str,
    classes: Path | None = None,
    known: Iterable[Target] = (),
    modality: Modality | None = None,
) -> LabelledSet:
    """Read the set in a folder. One-class masks label `first_target`; `known` are a model's own targets.

    `modality` chooses among reviewed scans, whose folder may hold several.
    """
    if not path.is_dir():
        raise InputError(f"{path}: not a folder; give the folder that holds the images and their labels")
    is_wall = first_target == FIRST_TARGETS["oct"]
    if is_reviewed_folder(path):
        return read_reviewed(path, modality or (None if is_wall else "angio"))
    if is_wall and (own := oct.load(path) or ct.load(path)):
        return own
    folder, vocabulary = Folder(path), Vocabulary(first_target, classes, known)
    for read in (read_cadica, read_coco, read_yolo, read_dicom_seg, read_masks, read_verdicts):
        if (found := read(folder, vocabulary)) and found.samples:
            if not found.targets and not found.samples[0].picture_labels:
                raise InputError(f"{path}: its label files hold no label; check the export and --classes")
            table = path / "patients.csv"
            samples = name_patients(listed_patients(table, found.samples))
            samples = tuple(split_by_year(table, samples)) if is_wall else samples
            return as_published(replace(found, samples=samples))
    raise InputError(
        f"{path}: no labelled images found; give images/ beside masks/, labels/ (YOLO) or a COCO file"
    )
