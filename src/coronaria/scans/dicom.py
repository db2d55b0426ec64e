"""DICOM images, in one file or a series of them, as a scan."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_color_lut

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.results.base import Modality
from coronaria.scans import polar
from coronaria.scans.dicom_file import DicomFile, read_header, stated_frames
from coronaria.scans.frames import Frames, grey_or_rgb
from coronaria.scans.geometry import Geometry, slice_geometry
from coronaria.scans.header import lookup, number, numbers, text
from coronaria.scans.limits import check_size
from coronaria.scans.opening import reading
from coronaria.scans.scan import Origin, Scan
from coronaria.scans.shutter import open_field
from coronaria.scans.spacing import header_calibration

MODALITIES: dict[str, Modality] = {
    "XA": "angio",
    "RF": "angio",
    "IVOCT": "oct",
    "OCT": "oct",
    "OPT": "oct",
    "IVUS": "oct",
    "CT": "ct",
}
"""IVUS goes to the OCT code, which says why it cannot be measured. US may be OCT: its picture decides."""

SAME_SCALE = 0.01
"""The share by which the pixel sizes of one scan's files may differ."""


def read_dicom(paths: Sequence[Path], source: str, modality: Modality | None) -> Scan:
    """Join files by their instance numbers, and CT slices by their positions."""
    opened = lru_cache(maxsize=1)(DicomFile)

    def look_into(path: Path) -> tuple[Path, Dataset, int]:
        # In a series of one-frame files, a cut file is one bad frame.
        if len(paths) > 1 and "Rows" in (header := read_header(path)) and stated_frames(header) == 1:
            return path, header, 1
        return path, opened(path).header, len(opened(path))

    files = list(map(look_into, paths))
    if all(number(header, "InstanceNumber") is not None for _, header, _ in files):
        files.sort(key=lambda file: number(file[1], "InstanceNumber") or 0)
    header = files[0][1]
    with reading(source, "the DICOM header is damaged"):
        check_size(source, sum(count for *_, count in files), header.Rows, header.Columns, 1)
        places = [(path, Origin(own, index + 1)) for path, own, count in files for index in range(count)]
        stated = stated_modality(header)
        modality = modality or MODALITIES.get(stated)
        geometry = Geometry(range(len(places)))
        if modality == "ct":
            geometry = slice_geometry([origin for _, origin in places], source)
        places = [places[index] for index in geometry.order]
        calibration = header_calibration(header, modality)
        scales = [header_calibration(own, modality).mm_per_pixel or 0 for _, own, _ in files]
        if max(scales) > (1 + SAME_SCALE) * min(scales):
            raise InputError(
                f"{source}: the images of this series differ in pixel size; export them at one zoom, "
                "or analyse them one at a time"
            )
        calibration = replace(calibration, mm_per_frame=geometry.step_mm or calibration.mm_per_frame)
        if polar.is_polar(header):
            spacing = polar.disc_spacing_mm(header, source)
            calibration = replace(
                calibration, mm_per_pixel=spacing, source="ALinePixelSpacing", pixel_aspect=1.0
            )

        def decode(index: int) -> Array:
            path, (own, frame_number) = places[index]
            return grey_or_rgb(_as_seen(opened(path).stored(frame_number - 1), own, frame_number - 1), path)

        return Scan(
            frames=Frames(source, len(places), decode),
            source=source,
            modality=modality,
            header_modality=stated or None,
            calibration=calibration,
            in_hounsfield=all(_in_hounsfield(own) for _, own, _ in files),
            affine_mm=geometry.affine_mm,
            frame_times_s=_frame_times_s(header, len(places)) if modality == "angio" else None,
            angles_deg=angles_deg(header),
            field_mask=open_field(header),
            description=description(header),
            origins=tuple(origin for _, origin in places),
        )


def stated_modality(header: Dataset) -> str:
    """Return the header's Modality, and IVUS for ultrasound that is said to be that."""
    stated = text(header, "Modality").upper()
    words = f"{text(header, 'ImageType')} {description(header)}".upper()
    return "IVUS" if stated == "US" and "IVUS" in words and "OCT" not in words else stated


def description(header: Dataset) -> str:
    return f"{text(header, 'SeriesDescription')} {text(header, 'ImageComments')}".strip()


def angles_deg(header: Dataset) -> tuple[float, float] | None:
    primary, secondary = (number(header, f"Positioner{which}Angle") for which in ("Primary", "Secondary"))
    return None if primary is None or secondary is None else (primary, secondary)


def _as_seen(stored: Array, header: Dataset, frame: int) -> Array:
    """Only CT is rescaled: an angiogram's Modality LUT is not meant for display."""
    if _in_hounsfield(header):
        slope = number(header, "RescaleSlope", frame) or 1
        return stored.astype(np.float32) * slope + (number(header, "RescaleIntercept", frame) or 0)
    photometric = text(header, "PhotometricInterpretation")
    if photometric == "PALETTE COLOR":
        colours = apply_color_lut(stored, header)
        return (colours >> 8).astype(np.uint8) if colours.max() > 255 else colours.astype(np.uint8)
    if photometric == "MONOCHROME1":
        bits = min(header.BitsStored, 8 * stored.itemsize)
        stored = ~stored if stored.dtype.kind == "i" else (2**bits - 1) - stored
    return polar.to_disc(stored, header, frame) if polar.is_polar(header) else stored


def _in_hounsfield(header: Dataset) -> bool:
    """A screen capture of a CT scan holds windowed grey levels, even when it has a rescale."""
    intercept = number(header, "RescaleIntercept")
    if text(header, "Modality") != "CT" or intercept is None or header.BitsStored <= 8:
        return False
    unit = lookup(header, "RescaleType")
    if unit is None and text(header, "SOPClassUID") == uid.CTImageStorage:
        return True
    return bool(unit == "HU" or (unit in (None, "US") and (intercept < 0 or header.PixelRepresentation)))


def _frame_times_s(header: Dataset, count: int) -> tuple[float, ...] | None:
    steps_ms = numbers(header, "FrameTimeVector", count=count)[1:]
    if not steps_ms:
        rate = number(header, "CineRate") or 0
        steps_ms = (number(header, "FrameTime") or (1000 / rate if rate else 0),) * (count - 1)
    if not steps_ms or min(steps_ms) <= 0:
        return None
    return tuple(time_ms / 1000 for time_ms in accumulate(steps_ms, initial=0))
