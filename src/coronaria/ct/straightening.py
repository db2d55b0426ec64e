"""Cross-sections along a centreline through a volume, and the lengthwise views cut from them."""

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.ct.strips import grey_values
from coronaria.lumen.path import resample
from coronaria.results.ct import Course, CtMarks
from coronaria.scans.scan import Scan

VIEWS = 6
"""Of each artery in a volume or a stack, 30 degrees apart."""
ANGLES_RAD = np.pi * np.arange(VIEWS) / VIEWS
HALF_WIDTH_MM = 10.0


def twistless_frames(points: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the tangent at each point, and two axes across it that do not turn about it."""
    tangent = np.gradient(points, axis=0)
    tangent /= np.maximum(np.linalg.norm(tangent, axis=1), 1e-9)[:, None]
    x, y, z = np.eye(3)[np.abs(tangent[0]).argmin()].tolist()
    carried = []
    for tx, ty, tz in tangent.tolist():
        lean = x * tx + y * ty + z * tz
        x, y, z = x - lean * tx, y - lean * ty, z - lean * tz
        length = (x * x + y * y + z * z) ** 0.5 or 1.0
        x, y, z = x / length, y / length, z / length
        carried.append((x, y, z))
    first = np.array(carried)
    return tangent, first, np.cross(tangent, first)


class Block:
    """The part of a volume or a stack that holds the arteries, to be sampled at any point."""

    def __init__(self, scan: Scan, marks: CtMarks) -> None:
        placement = placement_of(scan, marks)
        self.pixel = float(np.linalg.norm(placement[:3, 2]))
        """The spacing between the input's columns, which is also that of our reformats."""
        self.reach = (
            round(HALF_WIDTH_MM / self.pixel)
            if marks.kind == "volume"
            else min(scan.frames[0].shape[:2]) // 2
        )
        inverse = np.linalg.inv(placement)[:3]
        cells = np.concatenate([course.points for course in marks.courses]) @ inverse[:, :3].T + inverse[:, 3]
        margin = 1.5 * self.reach * self.pixel * np.linalg.norm(inverse[:, :3], axis=1) + 2
        low = np.maximum(0, cells.min(axis=0) - margin).astype(int)
        high = np.minimum([len(scan.frames), *scan.frames[0].shape[:2]], cells.max(axis=0) + margin).astype(
            int
        )
        crop = (slice(low[1], high[1]), slice(low[2], high[2]))
        self._voxels = np.stack([_plain(scan.frames[index][crop]) for index in range(low[0], high[0])])
        self._inverse = inverse - np.column_stack([np.zeros((3, 3)), low])

    def at(self, points: FloatArray) -> FloatArray:
        from scipy import ndimage

        cells = np.moveaxis(points @ self._inverse[:, :3].T + self._inverse[:, 3], -1, 0)
        return np.asarray(ndimage.map_coordinates(self._voxels, cells, np.float32, 1, "nearest"))

    def axis(self, course: Course) -> FloatArray:
        """Return the course with a point for each row of its reformats."""
        return resample(np.array(course.points), self.pixel)

    def view(self, course: Course, index: int, lift_px: FloatArray | float = 0.0) -> FloatArray:
        """Return one of `VIEWS` straightened reformats; the centreline is its middle column.

        `lift_px` moves each row out of the plane, towards the view that is a right angle further on.
        """
        axis = self.axis(course)
        _, first, second = twistless_frames(axis)
        cosine, sine = np.cos(ANGLES_RAD[index]), np.sin(ANGLES_RAD[index])
        sideways = cosine * first + sine * second
        axis = axis + (cosine * second - sine * first) * np.reshape(lift_px, (-1, 1)) * self.pixel
        return self.at(axis[:, None] + sideways[:, None] * self._offsets[:, None])

    def cross_section(self, course: Course, row: int) -> FloatArray:
        axis = self.axis(course)
        _, first, second = (each[row] for each in twistless_frames(axis))
        return self.at(axis[row] + first * self._offsets[:, None] + second * self._offsets[:, None, None])

    @property
    def _offsets(self) -> FloatArray:
        return np.arange(-self.reach, self.reach + 1) * self.pixel


def placement_of(scan: Scan, marks: CtMarks) -> FloatArray:
    """Return the matrix from (frame, row, column, 1) to the space in which the courses lie."""
    if marks.kind == "volume" and scan.affine_mm is not None:
        return scan.affine_mm
    aspect = scan.calibration.pixel_aspect
    return np.array([[0, 0, 1, 0], [0, aspect, 0, 0], [marks.frame_step_px, 0, 0, 0], [0, 0, 0, 1.0]])


def _plain(frame: Array) -> Array:
    return frame if frame.ndim == 2 else grey_values(frame)
