"""Another tool's vessel mask, in the place of the model's."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.frames import Run
from coronaria.angio.ridges import rough_widths
from coronaria.arrays import BoolArray
from coronaria.errors import InputError
from coronaria.lumen.path import sample
from coronaria.lumen.tree import trace_tree

SHAPE_TOLERANCE = 0.02
MAX_COVER = 0.45
MIN_CATHETER_POINTS = 30


@dataclass(frozen=True, slots=True)
class GivenMask:
    path: str
    planes: BoolArray
    """One for each frame."""

    @classmethod
    def read(cls, path: str, frames: int) -> Self:
        from coronaria.scans.labels import read_mask

        planes = read_mask(path).voxels > 0
        if len(planes) not in (1, frames):
            raise InputError(
                f"{path}: {len(planes)} masks for {frames} frames; give one mask, or one for each frame"
            )
        return cls(path, planes)

    def best_frame(self, run: Run) -> int:
        """A single mask does not say which frame it outlines, and on another it would measure nothing."""
        if len(self.planes) == 1:
            raise InputError(
                f"{self.path}: one mask for a run of {len(run.merit)} frames; name its frame with --frame"
            )
        return int((run.merit - 1e3 * ~self.planes.any(axis=(1, 2))).argmax()) + 1

    def on(self, canvas: Canvas, frame: int) -> BoolArray:
        """A mask may have been made at another size, but not of another shape."""
        plane = self.planes[frame - 1 if len(self.planes) > 1 else 0]
        (rows, columns), (own_rows, own_columns) = canvas.input_shape, plane.shape
        if abs(own_rows * columns / (own_columns * rows) - 1) > SHAPE_TOLERANCE:
            raise InputError(
                f"{self.path}: the mask is {own_columns} x {own_rows} and the picture {columns} x {rows}; "
                "give the mask of this picture"
            )
        if plane.mean() > MAX_COVER:
            raise InputError(
                f"{self.path}: the mask covers {plane.mean():.0%} of the picture; make its background 0"
            )
        return canvas.mask_from_input(plane)


def without_catheter(given: BoolArray, seen: BoolArray, canvas: Canvas) -> BoolArray:
    """Remove what comes in from the field's edge at an even width and is no vessel to the model.

    Where the model sees little of the mask it is no judge, and the mask is left whole.
    """
    if (given & seen).sum() < 0.4 * given.sum():
        return given
    unseen = given & (cv2.dilate(seen.astype(np.uint8), np.ones((7, 7), np.uint8)) == 0)
    _, parts = cv2.connectedComponents(unseen.astype(np.uint8))
    kept = given.copy()
    for branch in trace_tree(unseen):
        low, high = np.quantile(branch.radius_px, (0.15, 0.85))
        enters = sample(canvas.margin_px, branch.points[[0, -1]]).min() < 0.06 * min(given.shape)
        if enters and len(branch.points) >= MIN_CATHETER_POINTS and low > 1.5 and high < 1.3 * low + 0.7:
            x, y = np.rint(branch.points[len(branch.points) // 2]).astype(int)
            kept &= (parts != parts[y, x]) | ~unseen
    return kept


def grown_to_fit(given: BoolArray, canvas: Canvas) -> BoolArray:
    """Widen a mask drawn inside the lumen, or as a centreline, since edges are sought near its own."""
    shortfalls = [rough_widths(canvas, each.points) / 2 - each.radius_px for each in trace_tree(given)[:3]]
    reach = round(float(np.median(np.concatenate([[0], *shortfalls]))))
    if reach < 1:
        return given
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    return np.asarray(cv2.dilate(given.astype(np.uint8), disc) > 0)
