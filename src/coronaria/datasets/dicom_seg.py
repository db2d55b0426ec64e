"""DICOM Segmentation objects beside the images to which they refer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.classes import Meaning, Vocabulary
from coronaria.datasets.folder import Folder, refuse_unlabelled
from coronaria.datasets.mask_values import is_default_name
from coronaria.datasets.samples import LabelledSet
from coronaria.errors import InputError
from coronaria.results.mask import Mask
from coronaria.scans.dicom_file import read_header, stated_frames
from coronaria.scans.header import text
from coronaria.scans.kinds import kind_of
from coronaria.scans.segmentations import read_segmentation

SAME_OBJECT = 0.5
"""Outlines that share this much of the smaller one are two readings of one thing."""

Drawn = tuple[Meaning, Mask, Path]


def read_dicom_seg(folder: Folder, vocabulary: Vocabulary) -> LabelledSet | None:
    """A frame on which nothing is drawn is left out: writers omit it whether it is empty or unread."""
    headers = {path: read_header(path) for path in folder.images if kind_of(path) == "dicom"}
    objects = {path: None for path, header in headers.items() if text(header, "Modality") == "SEG"}
    if not objects:
        return None
    images = {
        text(header, "SOPInstanceUID"): path
        for path, header in headers.items()
        if path not in objects and "Rows" in header
    }
    drawn: dict[tuple[Path, int], list[Drawn]] = defaultdict(list)
    labelled: dict[Path, set[str]] = defaultdict(set)
    for path in objects:
        found = read_segmentation(path)
        names = found.names
        if len(names) == 1 and all(
            is_default_name(name) and not vocabulary.maps(name) for name in names.values()
        ):
            names = dict.fromkeys(names, vocabulary.first.name)
        meanings = {number: vocabulary.meaning(name, path) for number, name in names.items()}
        for plane in found.planes:
            image = images.get(plane.source_uid or "")
            if image is None or plane.source_frame > stated_frames(headers[image]):
                raise InputError(f"{path}: the image that it labels is missing; put it in the set's folder")
            if plane.mask.shape != (headers[image].Rows, headers[image].Columns):
                raise InputError(f"{path}: its size is not that of {image}; export it on the image's grid")
            labelled[image] |= {meaning.target.name for meaning in meanings.values() if meaning}
            if meaning := meanings.get(plane.segment):
                planes = drawn[image, plane.source_frame]
                _refuse_second_reading(planes, meaning, plane.mask, path)
                planes.append((meaning, Mask.of(plane.mask), path))
    series = {
        text(headers[image], "SeriesInstanceUID")
        for image in labelled
        if "ImagePositionPatient" in headers[image]
    }
    refuse_unlabelled(
        (
            image
            for image in images.values()
            if image not in labelled and text(headers[image], "SeriesInstanceUID") not in series
        ),
        "add its SEG object",
    )
    samples = (
        folder.sample(
            image,
            frame if stated_frames(headers[image]) > 1 else None,
            targets=frozenset(labelled[image]),
            read_labels=partial(_read_labels, planes, labelled[image]),
        )
        for (image, frame), planes in drawn.items()
    )
    names_used = sorted({name for each in labelled.values() for name in each})
    return folder.labelled_set(samples, (vocabulary.targets[name] for name in names_used))


def _refuse_second_reading(planes: Sequence[Drawn], meaning: Meaning, mask: Array, path: Path) -> None:
    """Two readers' outlines, joined, would be wider than either."""
    for known, earlier, file in planes:
        if known == meaning and file != path:
            one, other = mask > 0, earlier.array() > 0
            if (one != other).any() and (one & other).sum() > SAME_OBJECT * min(one.sum(), other.sum()):
                raise InputError(
                    f"{path}: {file.name} outlines the same {known.target.name}; keep one of the two"
                )


def _read_labels(planes: Sequence[Drawn], labelled: set[str]) -> Mapping[str, ByteArray]:
    labels = {name: np.zeros(planes[0][1].shape, np.uint8) for name in sorted(labelled)}
    for meaning, mask, _ in planes:
        labels[meaning.target.name][mask.array() > 0] = meaning.label
    return labels
