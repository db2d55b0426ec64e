"""A pullback's outlines as mask pictures."""

from collections.abc import Iterator

import cv2
import numpy as np

from coronaria.arrays import ByteArray
from coronaria.oct.corrections import corrected_frames
from coronaria.results.marks import Marks
from coronaria.results.oct import TARGETS, FrameMarks
from coronaria.scans.scan import Scan

_FRACTION_BITS = 4


def masks(scan: Scan, marks: Marks) -> Iterator[tuple[str, ByteArray]]:
    """Yield a label picture for each frame."""
    if marks.oct:
        for number, frame in enumerate(corrected_frames(marks), 1):
            yield f"frame_{number:04}", label_picture(frame, marks.oct.shape)


def label_picture(frame: FrameMarks, shape: tuple[int, int]) -> ByteArray:
    """Return 0, or 1 to 4 in the order of the targets. Where two meet, the earlier one has the pixel."""
    labels, outlines = np.zeros(shape, np.uint8), frame.outlines()
    for value in (3, 2, 4, 1):
        for outline in outlines.get(TARGETS[value - 1], ()):
            corners = np.rint(np.array(outline) * 2**_FRACTION_BITS).astype(np.int32)
            cv2.fillPoly(labels, [corners], value, shift=_FRACTION_BITS)
    return labels


def target_masks(frame: FrameMarks, shape: tuple[int, int]) -> dict[str, ByteArray]:
    """Return 0 or 1 for each target."""
    labels = label_picture(frame, shape)
    return {target: (labels == value).astype(np.uint8) for value, target in enumerate(TARGETS, 1)}
