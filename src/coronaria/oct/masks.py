"""A pullback's outlines as mask pictures."""

from collections.abc import Iterator

import numpy as np

from coronaria.arrays import ByteArray
from coronaria.filters.polygons import fill
from coronaria.oct.corrections import corrected_frames
from coronaria.results.marks import Marks
from coronaria.results.oct import TARGETS, FrameMarks
from coronaria.scans.scan import Scan


def masks(scan: Scan, marks: Marks) -> Iterator[tuple[str, ByteArray]]:
    """Yield a label picture for each frame."""
    if marks.oct:
        for number, frame in enumerate(corrected_frames(marks), 1):
            yield f"frame_{number:04}", label_picture(frame, marks.oct.shape)


def label_picture(frame: FrameMarks, shape: tuple[int, int]) -> ByteArray:
    """Return 0, or 1 to 4 in the order of the targets. Where two meet, the earlier one has the pixel."""
    labels, outlines = np.zeros(shape, np.uint8), frame.outlines()
    for value in (3, 2, 4, 1):
        if own := outlines.get(TARGETS[value - 1]):
            # `fill` counts from the first pixel's outer corner, and an outline from its centre.
            labels[fill((np.array(outline) + 0.5 for outline in own), shape)] = value
    return labels


def target_masks(frame: FrameMarks, shape: tuple[int, int]) -> dict[str, ByteArray]:
    """Return 0 or 1 for each target."""
    labels = label_picture(frame, shape)
    return {target: (labels == value).astype(np.uint8) for value, target in enumerate(TARGETS, 1)}
