"""NIfTI and NRRD files, with their values intact."""

import bz2
import gzip
import math
import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.errors import InputError
from coronaria.scans.limits import MAX_VOLUME_BYTES, check_size, check_unpacked
from coronaria.scans.opening import open_file, reading

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
REVERSED_AXES = [2, 1, 0, 3]
"""Both formats count columns first, and a scan counts frames first."""
_NRRD_PACKINGS: dict[str, Any] = {"gzip": gzip.open, "gz": gzip.open, "bzip2": bz2.open, "bz2": bz2.open}
_MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


@dataclass(frozen=True, slots=True)
class Volume:
    voxels: Array
    """Frames by rows by columns."""
    affine_mm: FloatArray | None = None
    """From (frame, row, column, 1) to DICOM's patient coordinates (LPS)."""
    names: dict[int, str] = field(default_factory=dict)
    """Of the labels, where the file has them."""


def read_volume(path: Path | str) -> Volume:
    path = Path(path)
    with reading(path), open_file(path, random_access=True) as file:
        start = file.read(4)
        file.seek(0)
        if start == b"NRRD":
            volume = _read_nrrd(path, file)
        else:
            volume = _read_nifti(path, gzip.GzipFile(fileobj=file) if start[:2] == b"\x1f\x8b" else file)
        affine = volume.affine_mm
        if affine is not None and not (np.isfinite(affine).all() and abs(np.linalg.det(affine)) > 1e-12):
            raise InputError(f"{path}: the header's voxel size or orientation is not valid; export it again")
        return volume


def _check_shape(path: Path, shape: tuple[int, ...], voxel_bytes: int) -> tuple[int, int, int]:
    columns, rows, frames, *others = (*shape, 1, 1)
    check_size(path, frames, rows, columns, voxel_bytes * math.prod(others), MAX_VOLUME_BYTES)
    if math.prod(others) != 1:
        raise InputError(f"{path}: it holds {math.prod(others)} volumes, such as heart phases; export one")
    return columns, rows, frames


def _read_nifti(path: Path, file: Any) -> Volume:
    import nibabel

    kind = nibabel.Nifti2Image if file.read(8)[4:7] == b"n+2" else nibabel.Nifti1Image
    file.seek(0)
    image: Any = kind.from_file_map({"image": nibabel.FileHolder(fileobj=file)}, mmap=False)
    shape = _check_shape(path, image.shape, image.get_data_dtype().itemsize)
    is_scaled = (image.dataobj.slope, image.dataobj.inter) != (1, 0)
    voxels = np.asarray(image.dataobj, np.float32 if is_scaled else None).reshape(shape, order="F").T
    affine = RAS_TO_LPS @ image.affine[:, REVERSED_AXES]
    affine[:3] *= _MM_PER_UNIT.get(image.header.get_xyzt_units()[0], 1.0)
    return Volume(voxels, affine)


def _read_nrrd(path: Path, file: BinaryIO) -> Volume:
    import nrrd

    header = nrrd.read_header(file)
    if "data file" in header or "datafile" in header:
        raise InputError(f"{path}: its voxels are in another file; save it as one .nrrd file")
    sizes = tuple(map(int, header["sizes"]))
    is_layered = len(sizes) == 4 and "Segment0_LabelValue" in header
    voxel_bytes = np.dtype(nrrd.reader._determine_datatype(header)).itemsize
    check_unpacked(path, math.prod(sizes) * voxel_bytes, MAX_VOLUME_BYTES)
    shape = _check_shape(path, sizes[is_layered:], voxel_bytes)
    if unpack := _NRRD_PACKINGS.get(header["encoding"]):
        # pynrrd would unpack all there is, whatever the header says.
        file, header["encoding"] = BytesIO(unpack(file).read(math.prod(sizes) * voxel_bytes)), "raw"
    layers = nrrd.read_data(header, file, index_order="C").reshape(*shape[::-1], -1)
    segments = [match[1] for key in header if (match := re.fullmatch(r"(Segment\d+)_LabelValue", key))]
    values = [int(header[f"{segment}_LabelValue"]) for segment in segments]
    voxels = layers[..., 0]
    if is_layered:
        # 3D Slicer keeps overlapping segments in layers, each of which counts its labels from 1.
        voxels = np.zeros_like(voxels)
        for label, (segment, value) in enumerate(zip(segments, values, strict=True), 1):
            voxels[layers[..., int(header[f"{segment}_Layer"])] == value] = label
        values = list(range(1, len(segments) + 1))
    names = {value: header.get(f"{each}_Name", each) for each, value in zip(segments, values, strict=True)}
    return Volume(voxels, _nrrd_affine(header), names)


def _nrrd_affine(header: dict[str, Any]) -> FloatArray | None:
    affine = np.eye(4)
    if "space directions" in header:
        axes = np.array([axis for axis in header["space directions"] if axis is not None], float)
    elif "spacings" in header:
        axes = np.diag(header["spacings"])
    else:
        return None
    axes = axes[np.isfinite(axes).all(axis=1)]
    origin = header.get("space origin", ())
    affine[: axes.shape[1], : len(axes)] = axes.T
    affine[: len(origin), 3] = origin
    space = header.get("space", "").lower()
    if space.startswith(("right", "ras")):
        affine[0] *= -1
    if "anterior" in space or space.startswith(("ras", "las")):
        affine[1] *= -1
    return affine[:, REVERSED_AXES]
