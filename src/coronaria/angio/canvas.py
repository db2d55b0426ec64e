"""The picture on which an angiogram is measured: square pixels, one size, dark vessels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray
from coronaria.lumen.recent import keeping_recent
from coronaria.scans.scan import Scan

SIDE_PX = 512
"""Pictures are brought to about this size, so that a result does not depend on how one was exported."""
UNEVEN_EXPOSURE = (1.8, 3.0)
"""Ratios of bright to dim background at which evening it out starts, and is at its fullest."""
DARKEST = 0.015
"""Of the brightest: added before the logarithm, which would otherwise blow up the noise in shadows."""


@dataclass(frozen=True)
class Canvas:
    """One frame of a scan. Lengths on it become the input's own through `unit_px`."""

    grey: FloatArray
    """0 is black."""
    input_shape: tuple[int, int]
    shutter: BoolArray | None

    @staticmethod
    def of(scan: Scan, frame: int, *, inverted: bool = False) -> "Canvas":
        """The last few are kept, so that `measure` finds what `detect` has worked out."""
        return _canvas(scan, frame, inverted)

    @cached_property
    def attenuation(self) -> FloatArray:
        """Rises in proportion to the contrast in a ray's way, whatever lies behind it."""
        return np.asarray(-np.log(self.grey + np.float32(DARKEST * self._white + 1e-30)), np.float32)

    @cached_property
    def levelled(self) -> FloatArray:
        """For the network, which misses arteries in deep shade: a very uneven exposure is evened out."""
        small = cv2.morphologyEx(resized(self.grey, (64, 64)), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        light = cv2.GaussianBlur(small, (0, 0), 1.5) + 0.05 * small.max() + 1e-20
        dim, bright = np.quantile(light[10:-10, 10:-10], (0.1, 0.9))
        power = float(np.interp(bright / dim, UNEVEN_EXPOSURE, (0, 0.8)))
        return np.asarray(self.grey / cv2.resize(light**power, self.grey.shape[::-1]), np.float32)

    @cached_property
    def field(self) -> BoolArray:
        """Where there is a picture: inside the shutter, and not black."""
        lit = self.grey > DARKEST * self._white
        inside = lit if self.shutter is None else lit & self.shutter
        # Only black that reaches the border is outside; the middle of a dense vessel can be black too.
        outside = cv2.morphologyEx((~inside).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        if not outside.any():
            return np.ones_like(inside)
        count, parts = cv2.connectedComponents(outside)
        at_border = np.zeros(count, bool)
        at_border[np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])] = True
        at_border[0] = False
        return np.asarray(~at_border.take(np.asarray(parts, int)))

    @cached_property
    def margin_px(self) -> FloatArray:
        """The distance to the edge of the field."""
        field = np.pad(self.field, 1).astype(np.uint8)
        return np.asarray(cv2.distanceTransform(field, cv2.DIST_L2, 3)[1:-1, 1:-1], np.float32)

    @property
    def unit_px(self) -> float:
        """The input's columns to one of the canvas."""
        return float(self._steps[0])

    def to_input(self, points: FloatArray) -> FloatArray:
        return np.asarray((points + 0.5) * self._steps - 0.5)

    def from_input(self, points: ArrayLike) -> FloatArray:
        return np.asarray((np.asarray(points, float) + 0.5) / self._steps - 0.5)

    def mask_to_input(self, mask: Array) -> BoolArray:
        return resized(mask.astype(np.float32), self.input_shape[::-1], cv2.INTER_LINEAR) >= 0.5

    def mask_from_input(self, mask: ByteArray | BoolArray) -> BoolArray:
        size = self.grey.shape[1], self.grey.shape[0]
        return resized((mask > 0).astype(np.float32), size, cv2.INTER_LINEAR) >= 0.45

    @cached_property
    def _white(self) -> float:
        return float(np.quantile(self.grey[::4, ::4], 0.98))

    @cached_property
    def _steps(self) -> FloatArray:
        return np.asarray(np.divide(self.input_shape[::-1], self.grey.shape[::-1]))


@keeping_recent
def _canvas(scan: Scan, frame: int, inverted: bool) -> Canvas:
    pixels = scan.frames[frame - 1]
    rows, columns = pixels.shape[:2]
    height = rows * scan.calibration.pixel_aspect
    scale = min(SIDE_PX / min(height, columns), max(1, SIDE_PX / max(height, columns)))
    size = max(1, round(columns * scale)), max(1, round(height * scale))
    grey = resized(brightness(pixels, inverted=inverted), size)
    shutter = None if scan.field_mask is None else resized(scan.field_mask.astype(np.float32), size) > 0.99
    return Canvas(np.maximum(grey, 0), (rows, columns), shutter)


def brightness(pixels: Array, *, inverted: bool) -> FloatArray:
    """Return grey values with 0 as black. A negative's black is the top of its bit depth."""
    grey = pixels.mean(axis=2, dtype=np.float32) if pixels.ndim == 3 else pixels.astype(np.float32)
    if pixels.dtype.kind != "u":
        grey -= min(grey.min(), 0)
    if not inverted:
        return grey
    top = float(grey.max())
    white = 255 if pixels.dtype == np.uint8 else 1 if top <= 1 else 2 ** np.ceil(np.log2(top + 1)) - 1
    return np.asarray(np.float32(white) - grey)


def resized(picture: FloatArray, size: tuple[int, int], enlarging: int = cv2.INTER_CUBIC) -> FloatArray:
    """`size` is columns, then rows."""
    shrinking = size[0] <= picture.shape[1] and size[1] <= picture.shape[0]
    return np.asarray(
        cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else enlarging), np.float32
    )
