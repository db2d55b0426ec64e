"""DICOM Segmentation objects: binary, fractional and label maps."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset, dcmread
from pydicom.pixels.utils import iter_pixels

from coronaria.arrays import BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.scans.dicom_file import read_header, stated_frames
from coronaria.scans.header import items, lookup, number, numbers, text
from coronaria.scans.limits import MAX_VOLUME_BYTES, check_size
from coronaria.scans.opening import open_file, reading
from coronaria.scans.volumes import Volume


@dataclass(frozen=True, slots=True)
class Plane:
    """One segment on one image."""

    segment: int
    mask: BoolArray
    source_uid: str | None
    source_frame: int
    """Counted from 1."""
    position_mm: tuple[float, ...]
    """Empty for a projection."""


@dataclass(frozen=True, slots=True)
class Segmentation:
    names: dict[int, str]
    planes: tuple[Plane, ...]
    header: Dataset


def read_segmentation(path: Path | str) -> Segmentation:
    path = Path(path)
    header = read_header(path)
    if text(header, "Modality") != "SEG":
        raise InputError(f"{path}: not a DICOM Segmentation; give a mask or a SEG object")
    with reading(path), open_file(path, random_access=True) as file:
        check_size(path, stated_frames(header), header.Rows, header.Columns, 1, MAX_VOLUME_BYTES)
        segments = items(header, "SegmentSequence")
        names = {each.SegmentNumber: text(each, "SegmentLabel") for each in segments if each.SegmentNumber}
        half = (number(header, "MaximumFractionalValue") or 1) / 2
        planes = []
        for index, frame in enumerate(iter_pixels(dcmread(file, force=True))):
            if text(header, "SegmentationType") == "LABELMAP":
                masks = {int(label): frame == label for label in np.unique(frame) if label}
            else:
                masks = {int(lookup(header, "ReferencedSegmentNumber", index)): frame > half}
            source = (lookup(header, "SourceImageSequence", index) or [Dataset()])[0]
            place = (
                text(source, "ReferencedSOPInstanceUID") or None,
                int(number(source, "ReferencedFrameNumber") or 1),
                numbers(header, "ImagePositionPatient", index, count=3),
            )
            planes += [Plane(segment, mask, *place) for segment, mask in masks.items()]
    return Segmentation(names, tuple(planes), header)


def segmentation_volume(path: Path) -> Volume:
    """Lay the planes out by position, or by their source's frame number where they have none."""
    found = read_segmentation(path)
    header, planes = found.header, found.planes
    with reading(path):
        indices, affine = [plane.source_frame - 1 for plane in planes], None
        if planes and all(plane.position_mm for plane in planes):
            indices, affine = _grid(header, np.array([plane.position_mm for plane in planes]))
        shape = (max(indices, default=0) + 1, header.Rows, header.Columns)
        check_size(path, *shape, 1, MAX_VOLUME_BYTES)
        voxels = np.zeros(shape, np.min_scalar_type(max(found.names, default=1)))
        for index, plane in zip(indices, planes, strict=True):
            voxels[index][plane.mask] = plane.segment
    return Volume(voxels, affine, found.names)


def _grid(header: Dataset, positions: FloatArray) -> tuple[list[int], FloatArray]:
    """Writers leave empty slices out, so the step is the smallest between any two."""
    across, down = np.reshape(numbers(header, "ImageOrientationPatient"), (2, 3))
    normal = np.cross(across, down)
    heights = positions @ normal - (positions @ normal).min()
    steps = np.diff(np.unique(heights.round(3)))
    step = abs(number(header, "SpacingBetweenSlices") or 0) or (steps.min() if len(steps) else 1.0)
    between_rows, between_columns = numbers(header, "PixelSpacing")
    affine = np.eye(4)
    affine[:3] = np.column_stack(
        [normal * step, down * between_rows, across * between_columns, positions[heights.argmin()]]
    )
    return np.rint(heights / step).astype(int).tolist(), affine
