"""The mask files of an angiogram."""

from collections.abc import Iterator

import cv2
import numpy as np

from coronaria.arrays import ByteArray
from coronaria.results.angio import Course
from coronaria.results.marks import Marks
from coronaria.results.segments import SEGMENTS_BY_NAME
from coronaria.scans.scan import Scan


def masks(scan: Scan, marks: Marks) -> Iterator[tuple[str, ByteArray]]:
    """Yield `vessel` and `stenosis` as 0 or 255, and `segments` as ARCADE's ids, for the measured frame."""
    if marks.angio is None:
        return
    found = {name: mask.array() for name, mask in marks.angio.masks.items()}
    for name, mask in found.items():
        yield name, mask * np.uint8(255)
    yield "segments", _segments(marks.angio.courses, found["vessel"])


def _segments(courses: tuple[Course, ...], vessel: ByteArray) -> ByteArray:
    """Each pixel takes the name of the centreline beside it; a parent keeps the pixels of a fork."""
    labels = np.zeros_like(vessel)
    for course in reversed(courses):
        points = np.rint(course.centreline_px).astype(int).tolist()
        for stretch in course.segments:
            if segment := SEGMENTS_BY_NAME.get(stretch.label):
                for index in range(stretch.first, stretch.last + 1, 2):
                    cv2.circle(
                        labels, points[index], round(1.3 * course.radius_px[index] + 1), segment.id, -1
                    )
    return labels * vessel
