"""Any image file, stack of files or array as a scan."""

import dataclasses
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.results.calibration import Calibration
from coronaria.results.options import Options
from coronaria.scans.frames import Frames, grey_or_rgb
from coronaria.scans.kinds import Kind, kind_of
from coronaria.scans.limits import check_size
from coronaria.scans.opening import open_archive, stamp
from coronaria.scans.scan import Scan
from coronaria.scans.walk import walk

Source = str | Path | Sequence[str | Path] | Array | Scan

USER = "user"
"""The calibration's source when the scale was given."""


def read_scan(source: Source, options: Options | None = None, *, name: str | None = None) -> Scan:
    """Open a file, an array, or a folder or list of files as one stack. No frame is decoded yet.

    `name` is what messages and the result call it; the default is its path.
    """
    options = options or Options()
    if isinstance(source, Scan):
        scan = source
    elif isinstance(source, np.ndarray):
        scan = _from_array(source, name or "array")
    elif isinstance(source, str | Path):
        paths = [Path(source)]
        if paths[0].is_dir() or paths[0].suffix.lower() == ".zip":
            paths = [path for path in walk(paths) if path == paths[0] or kind_of(path)]
        scan = _from_files(paths, name or str(source), options)
        if len(paths) > 1 and _mixes_series(scan):
            raise InputError(
                f"{scan.source}: it holds several scans; give one of them, or use analyze_cohort"
            )
    else:
        paths = [Path(path) for path in source]
        scan = _from_files(paths, name or str(paths[0] if paths else "the list"), options)
    calibration = scan.calibration
    if options.pixel_size_mm is not None:
        calibration = replace(calibration, mm_per_pixel=options.pixel_size_mm, source=USER, note=None)
    if options.frame_spacing_mm is not None:
        calibration = replace(calibration, mm_per_frame=options.frame_spacing_mm)
    return dataclasses.replace(scan, modality=options.modality or scan.modality, calibration=calibration)


def read_picture(path: Path | str) -> Array:
    """Return the first frame of any image file, grey or RGB."""
    return read_scan(path).frames[0].copy()


def image_kind(path: Path) -> Kind:
    """Return what kind of image a file is, or say why it is none."""
    kind = kind_of(path)
    if kind == "zip":
        if path.is_file():
            open_archive(path)
        raise InputError(f"{path}: a zip file within a zip file, or one not named .zip; unpack it")
    if kind is None:
        fault = "not an image that can be read" if stamp(path)[0] else "the file is empty"
        raise InputError(f"{path}: {fault}; give DICOM, PNG, JPEG, TIFF, video, NIfTI or NRRD")
    return kind


def _from_files(paths: Sequence[Path], source: str, options: Options) -> Scan:
    # Each reader is imported when it is needed: most of a short run is spent on imports.
    kinds = {image_kind(path) for path in paths}
    if kinds == {"dicom"}:
        from coronaria.scans.dicom import read_dicom

        return read_dicom(paths, source, options.modality)
    if kinds == {"picture"}:
        return Scan(frames=_join_pictures(paths, source), source=source)
    if len(paths) != 1:
        fault = "only pictures, or only DICOM files, can be joined" if paths else "it holds no image"
        raise InputError(f"{source}: {fault}; give each scan a folder of its own")
    if kinds == {"video"}:
        from coronaria.scans.video import read_video

        return dataclasses.replace(read_video(paths[0]), source=source)
    return _from_volume(paths[0], source)


def _mixes_series(scan: Scan) -> bool:
    """Whether DICOM files that share a folder are of several series, or are cines of their own."""
    if not scan.origins:
        return False
    from coronaria.scans.header import text

    series = {text(origin.header, "SeriesInstanceUID") for origin in scan.origins}
    has_cine = scan.modality == "angio" and any(origin.frame_number > 1 for origin in scan.origins)
    return len(series) > 1 or has_cine


def _join_pictures(paths: Sequence[Path], source: str) -> Frames:
    from coronaria.scans.pictures import open_picture

    opened = lru_cache(maxsize=1)(open_picture)
    if len(paths) == 1:
        return opened(paths[0])[0]
    places: list[tuple[Path, int]] = []
    for path in paths:
        try:
            count = len(opened(path)[0])
        except InputError:
            count = 1  # a bad frame, which raises again when it is asked for
        places += [(path, index) for index in range(count)]
    check_size(source, len(places), 1, 1, 1)
    return Frames(source, len(places), lambda index: opened(places[index][0])[0][places[index][1]])


def _from_volume(path: Path, source: str) -> Scan:
    from coronaria.scans.volumes import read_volume

    volume = read_volume(path)
    voxels, affine = volume.voxels, volume.affine_mm
    if voxels.dtype.kind not in "uif":
        raise InputError(f"{path}: its voxels are not grey values; export it in Hounsfield units")
    calibration = Calibration()
    if affine is not None:
        step, down, across = np.linalg.norm(affine[:3, :3], axis=0).tolist()
        # 1 mm each way is what converters write when they know no spacing.
        if not np.allclose([step, down, across], 1):
            calibration = Calibration(
                mm_per_pixel=across, source="volume header", pixel_aspect=down / across, mm_per_frame=step
            )
    return Scan(
        frames=Frames(source, len(voxels), lambda index: grey_or_rgb(voxels[index], source)),
        source=source,
        modality="ct" if len(voxels) > 1 else None,
        calibration=calibration,
        in_hounsfield=_looks_hounsfield(voxels),
        affine_mm=affine if len(voxels) > 1 else None,
    )


def _looks_hounsfield(values: Array) -> bool:
    """No volume file or array names its unit, but only this one has fat below zero and contrast far above."""
    return bool(values.dtype.kind in "if" and values.min() < -30 and values.max() > 100)


def _from_array(array: Array, source: str) -> Scan:
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    frames = array[None] if is_picture else array
    if frames.ndim not in (3, 4) or frames.shape[3:] > (4,) or array.dtype.kind not in "buif":
        raise InputError(
            f"{source}: {array.dtype} of shape {array.shape} is no image; give rows by columns, "
            "with frames before them and RGB after them if there are any"
        )
    count, rows, columns = frames.shape[:3]
    check_size(source, count, rows, columns, 1)
    return Scan(
        frames=Frames(source, count, lambda index: grey_or_rgb(frames[index], source)),
        source=source,
        in_hounsfield=_looks_hounsfield(array),
    )
