"""Label files, whose values are names and must not be turned into grey levels."""

from pathlib import Path

import numpy as np

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.kinds import kind_of
from coronaria.scans.limits import MAX_VOLUME_BYTES, check_size
from coronaria.scans.pictures import open_picture
from coronaria.scans.read import read_picture
from coronaria.scans.volumes import Volume, read_volume

HIGHEST_LABEL = 32
"""Values above this are grey levels, not labels: the mask is one region, with its edge at half the top."""


def read_label_picture(path: Path | str) -> Array:
    """Return a palette's indices, or else every channel at its own depth."""
    return open_picture(Path(path), intact=True)[0][0]


def picture_size(path: Path | str) -> tuple[int, int]:
    """Return the rows and columns of an image; those of a picture file come from its header."""
    if kind_of(Path(path)) == "picture":
        return open_picture(Path(path))[1]
    rows, columns = read_picture(path).shape[:2]
    return rows, columns


def read_mask(path: Path | str) -> Volume:
    """Read another tool's mask, in any form, as labels of frames by rows by columns."""
    path = Path(path)
    match kind_of(path):
        case "volume":
            return read_volume(path)
        case "dicom":
            from coronaria.scans.segmentations import segmentation_volume

            return segmentation_volume(path)
        case "picture":
            frames, size = open_picture(path, intact=True)
            check_size(path, len(frames), *size, 1, MAX_VOLUME_BYTES)
            return Volume(np.stack([_one_channel(frame) for frame in frames]))
    raise InputError(f"{path}: not a mask; give a picture, NIfTI, NRRD or DICOM SEG file")


def _one_channel(picture: Array) -> Array:
    if picture.ndim == 3:
        picture = picture[..., : 3 if picture.shape[2] > 2 else 1].max(axis=2)
    if picture.dtype == bool or picture.max() > HIGHEST_LABEL:
        return np.asarray(picture > picture.max() / 2, np.uint8)
    return picture
