"""A folder of frames and cines without labels, for a teacher to label."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from coronaria.datasets.folder import Folder, open_frames
from coronaria.datasets.mask_pairs import without_masks
from coronaria.datasets.patients import name_patients
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.scans.dicom_file import read_header
from coronaria.scans.header import text
from coronaria.scans.kinds import kind_of

FRAMES_OF_A_CINE = 6
"""Neighbouring frames are near copies, so a few spread over the run teach as much as all."""


def load_unlabelled(path: Path) -> tuple[Sample, ...]:
    if not path.is_dir():
        raise InputError(f"{path}: not a folder; give a folder of pictures, DICOM files or videos")
    folder = Folder(path, enters_zips=True)
    samples = [
        replace(sample, split="train") for image in without_masks(folder) for sample in _frames(folder, image)
    ]
    if not samples:
        raise InputError(f"{path}: no images found; give a folder of pictures, DICOM files or videos")
    return name_patients(samples)


def _frames(folder: Folder, image: Path) -> Iterator[Sample]:
    if kind_of(image) == "dicom" and (
        "Rows" not in (header := read_header(image)) or text(header, "Modality") == "SEG"
    ):
        return
    if (count := len(open_frames(image).frames)) == 1:
        yield folder.sample(image)
        return
    # A run starts before the contrast arrives and ends as it washes out.
    for frame in np.unique(np.ceil(np.linspace(0.25, 0.85, FRAMES_OF_A_CINE) * count).astype(int)).tolist():
        yield folder.sample(image, frame)
