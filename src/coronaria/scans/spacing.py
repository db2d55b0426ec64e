"""The scale that a DICOM header supports. A scale is never guessed."""

import math

import numpy as np
from pydicom import Dataset

from coronaria.results.base import Modality
from coronaria.results.calibration import Calibration
from coronaria.scans.header import items, lookup, number, numbers, text

_CENTIMETRES = 3
"""PS3.3 C.8.5.5.1.15, Physical Units."""
_SLOWEST_OCT_FRAME_MS = 20
"""Consoles acquire 100 frames a second or more, so a longer frame time is that of playback."""
_ABBOTT = ("ABBOTT", "JUDE", "SJM", "LIGHTLAB")


def header_calibration(header: Dataset, modality: Modality | None) -> Calibration:
    if modality == "angio":
        return _projection(header)
    if modality is None:
        return Calibration()
    along = _pullback_step_mm(header) if modality == "oct" else None
    along = along or abs(number(header, "SpacingBetweenSlices") or 0) or None
    if pair := _pair(header, "PixelSpacing"):
        return _calibration(pair, "PixelSpacing", along)
    if pair := _ultrasound_pair(header):
        return _calibration(pair, "SequenceOfUltrasoundRegions", along)
    return Calibration(mm_per_frame=along, pixel_aspect=_aspect(header))


def _projection(header: Dataset) -> Calibration:
    """The spacing at the heart; that at the detector overstates a vessel by 20 to 40 %."""
    spacing, imager = _pair(header, "PixelSpacing"), _pair(header, "ImagerPixelSpacing")
    # PS3.3 10.7.1.1: PixelSpacing is known to be corrected only in these two cases.
    differs = spacing and imager and not np.allclose(spacing, imager, rtol=1e-3)
    if spacing and (differs or lookup(header, "PixelSpacingCalibrationType")):
        return _calibration(spacing, "PixelSpacing")
    if pair := _pair(header, "ObjectPixelSpacingInCenterOfBeam"):
        return _calibration(pair, "ObjectPixelSpacingInCenterOfBeam")
    to_detector = number(header, "DistanceSourceToDetector") or 0
    to_patient = number(header, "DistanceSourceToPatient") or number(header, "DistanceSourceToIsocenter") or 0
    magnifications = {
        "the source distances": to_detector / to_patient if to_patient > 0 else 0,
        "the magnification factor": number(header, "EstimatedRadiographicMagnificationFactor") or 0,
    }
    for name, factor in magnifications.items():
        if imager and 1 < factor < 5:
            return _calibration((imager[0] / factor, imager[1] / factor), f"ImagerPixelSpacing and {name}")
    if pair := imager or spacing:
        note = "the header's spacing is not known to hold at the heart; give --pixel-size or use a catheter"
        return Calibration(pixel_aspect=pair[0] / pair[1], note=note)
    return Calibration(pixel_aspect=_aspect(header))


def _calibration(pair: tuple[float, ...], source: str, mm_per_frame: float | None = None) -> Calibration:
    between_rows, between_columns = pair
    return Calibration(
        mm_per_pixel=between_columns,
        source=source,
        pixel_aspect=between_rows / between_columns,
        mm_per_frame=mm_per_frame,
    )


def _pair(header: Dataset, keyword: str) -> tuple[float, ...]:
    """Row spacing first."""
    found = numbers(header, keyword)
    found = found * 2 if len(found) == 1 else found
    return found if len(found) == 2 and min(found) > 0 else ()


def _aspect(header: Dataset) -> float:
    vertical, horizontal = _pair(header, "PixelAspectRatio") or (1, 1)
    return vertical / horizontal


def _ultrasound_pair(header: Dataset) -> tuple[float, ...]:
    """The cross-section's region has square pixels, which the long view's has not."""
    for region in items(header, "SequenceOfUltrasoundRegions"):
        units = {number(region, f"PhysicalUnits{axis}Direction") for axis in "YX"}
        down, across = (10 * abs(number(region, f"PhysicalDelta{axis}") or 0) for axis in "YX")
        if units == {_CENTIMETRES} and across and math.isclose(down, across, rel_tol=0.05):
            return down, across
    return ()


def _pullback_step_mm(header: Dataset) -> float | None:
    if step := number(header, "IntravascularLongitudinalDistance", frame=1):
        return abs(step)
    speed_mm_s, frame_ms = number(header, "IVUSPullbackRate") or 0, number(header, "FrameTime") or 0
    is_abbott = any(name in text(header, "Manufacturer").upper() for name in _ABBOTT)
    if speed_mm_s > 0 and 0 < frame_ms <= _SLOWEST_OCT_FRAME_MS and not is_abbott:
        return speed_mm_s * frame_ms / 1000
    return None
