"""Raw intravascular OCT, with an A-line in each row, turned into discs (PS3.3 C.8.27)."""

import cv2
import numpy as np
from pydicom import Dataset, uid

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.header import lookup, number, text

DISC_PX = 1024


def is_polar(header: Dataset) -> bool:
    raw_class = (
        text(header, "SOPClassUID") == uid.IntravascularOpticalCoherenceTomographyImageStorageForProcessing
    )
    return raw_class or (
        text(header, "Modality") == "IVOCT" and "PROCESSING" in text(header, "PresentationIntentType")
    )


def disc_spacing_mm(header: Dataset, source: str) -> float:
    """The size of a disc's pixel in tissue."""
    along_line = number(header, "ALinePixelSpacing") or 0
    index = (
        1.0 if text(header, "RefractiveIndexApplied") == "YES" else number(header, "EffectiveRefractiveIndex")
    )
    if along_line <= 0 or not index or index < 1:
        lacking = "ALinePixelSpacing" if along_line <= 0 else "EffectiveRefractiveIndex"
        raise InputError(
            f"{source}: raw polar OCT data without {lacking} cannot be converted; "
            "export the pullback as cross-sections (for presentation)"
        )
    return float(along_line / index * 2 * header.Columns / DISC_PX)


def to_disc(lines: Array, header: Dataset, frame: int) -> Array:
    """Convert the A-lines of `frame`, counted from 0."""
    lines = lines[: len(lines) - int(number(header, "NumberOfPaddedALines", frame) or 0)].astype(np.float32)
    if lookup(header, "PixelIntensityRelationship") == "LIN":
        lines = np.log1p(lines.clip(0))
    shift = 0.0
    if text(header, "OCTZOffsetApplied") != "YES":
        shift = number(header, "OCTZOffsetCorrection", frame) or 0
    axis = np.arange(DISC_PX, dtype=np.float32) - np.float32((DISC_PX - 1) / 2)
    right, down = np.meshgrid(axis, axis)
    # Swapping the axes gives the angle clockwise from twelve o'clock, as FirstALineLocation counts it.
    radius, angle_deg = cv2.cartToPolar(-down, right, angleInDegrees=True)
    turns = (angle_deg - (number(header, "FirstALineLocation") or 0)) / 360
    if text(header, "CatheterDirectionOfRotation") == "CC":
        turns = -turns
    depth = radius * (2 * lines.shape[1] / DISC_PX) - shift
    closed = np.concatenate([lines, lines[:1]])
    return cv2.remap(closed, depth, turns % 1 * len(lines), cv2.INTER_LINEAR)
