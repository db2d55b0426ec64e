"""Open a labelled set in whichever form it has."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from coronaria.datasets.classes import Vocabulary
from coronaria.datasets.coco import read_coco
from coronaria.datasets.folder import Folder
from coronaria.datasets.masks import read_masks
from coronaria.datasets.patients import name_patients
from coronaria.datasets.published import as_published
from coronaria.datasets.samples import LabelledSet
from coronaria.errors import InputError
from coronaria.models.card import Target


def load_set(
    path: Path, *, first_target: str, classes: Path | None = None, known: Iterable[Target] = ()
) -> LabelledSet:
    """Read the set in a folder. One-class masks label `first_target`; `known` are a model's own targets."""
    if not path.is_dir():
        raise InputError(f"{path}: not a folder; give the folder that holds the images and their labels")
    folder, vocabulary = Folder(path), Vocabulary(first_target, classes, known)
    for read in (read_coco, read_masks):
        if (found := read(folder, vocabulary)) and found.samples:
            return as_published(replace(found, samples=name_patients(found.samples)))
    raise InputError(
        f"{path}: no labelled images found; give images/ beside masks/, labels/ (YOLO) or a COCO file"
    )
