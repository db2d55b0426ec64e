"""A stack of cross-sections: telling it from a set of views, and following the lumen through it."""

import cv2
import numpy as np

from coronaria.arrays import Array
from coronaria.ct.strips import grey_values
from coronaria.lumen.path import smooth
from coronaria.results.ct import Course
from coronaria.scans.scan import Scan

FEWEST_SECTIONS = 16
WIDEST_FIELD_MM = 70.0
USUAL_STEP_RADII = 0.3
"""Half a millimetre in an artery of 3.3: it orders the sections where their spacing is unknown."""


def is_stack_of_sections(scan: Scan) -> bool:
    """Whether most frames show a small, round, bright spot in their middle."""
    count = len(scan.frames)
    if count < FEWEST_SECTIONS:
        return False
    frames = [scan.frames[index] for index in np.linspace(0.1 * count, 0.9 * count, 9).astype(int).tolist()]
    field_mm = scan.calibration.to_mm(max(frames[0].shape[:2])) or 0
    if len({frame.shape for frame in frames}) > 1 or (
        scan.affine_mm is not None and field_mm > WIDEST_FIELD_MM
    ):
        return False
    return sum(_spot(frame) is not None for frame in frames) > len(frames) / 2


def follow_sections(scan: Scan, artery: str | None) -> tuple[Course, float]:
    """Return the lumen's course from its wider end, and the distance between frames in pixels."""
    spots = {index: spot for index, frame in enumerate(scan.frames) if (spot := _spot(frame))}
    frames = np.arange(len(scan.frames))
    x, y, radius = (np.interp(frames, list(spots), values) for values in zip(*spots.values(), strict=True))
    typical, scale = float(np.quantile(radius, 0.75)), scan.calibration
    known = scale.mm_per_frame and scale.mm_per_pixel and scale.mm_per_frame / scale.mm_per_pixel
    step = known or USUAL_STEP_RADII * typical
    reach = max(1, round(1.5 * typical / step))

    def steady(values: Array) -> Array:
        """The running median keeps calcium and side branches from pulling the centre away."""
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
        return smooth(np.median(windows, axis=1), reach / 2)

    points, radius = (
        np.column_stack([steady(x), steady(y) * scale.pixel_aspect, frames * step]),
        steady(radius),
    )
    third = len(frames) // 3
    way = -1 if np.quantile(radius[-third:], 0.8) > 1.08 * np.quantile(radius[:third], 0.8) else 1
    course = Course(
        points=tuple(map(tuple, points[::way].round(3).tolist())),
        radius=tuple(radius[::way].round(3).tolist()),
        artery=artery,
    )
    return course, step


def _spot(frame: Array) -> tuple[float, float, float] | None:
    """Return the centre and the radius of the bright spot in a frame's middle."""
    rows, columns = frame.shape[:2]
    side = min(rows, columns)
    grey = cv2.GaussianBlur(grey_values(frame), (0, 0), max(0.7, side / 150))
    y, x = np.ogrid[:rows, :columns]
    from_middle = np.hypot(y - (rows - 1) / 2, x - (columns - 1) / 2)
    core = np.where(from_middle <= max(1.5, side / 30), grey, -np.inf)
    peak, floor = core.max(), np.quantile(grey[from_middle < side / 3], 0.3)
    if peak <= floor:
        return None
    _, labels, stats, centres = cv2.connectedComponentsWithStats((grey > (peak + floor) / 2).astype(np.uint8))
    label = labels.flat[core.argmax()]
    _, _, width, height, area = stats[label]
    extent = max(width, height)
    if extent > 0.7 * side or area < 0.4 * extent**2 or area < 4:
        return None
    return float(centres[label, 0]), float(centres[label, 1]), float(np.sqrt(area / np.pi))
