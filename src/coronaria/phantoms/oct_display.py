"""A-lines as a console exports them: a disc in grey or orange, with marks burned in."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from coronaria.arrays import Array, ByteArray, FloatArray
from coronaria.phantoms.oct_section import CATHETER_RADIUS_MM

_RAMP = np.linspace(0, 1, 256)
_ORANGE = np.rint(255 * np.stack([_RAMP, 0.06 * _RAMP + 0.94 * _RAMP**2.5, _RAMP**9], -1)).astype(np.uint8)
_CYAN, _YELLOW, _WHITE = (40, 220, 220), (235, 220, 90), (255, 255, 255)


@dataclass(frozen=True, slots=True, kw_only=True)
class Display:
    size: int = 704
    """The disc's diameter in pixels."""
    field_mm: float = 7.0
    orange: bool = True
    cut_angle: float | None = None
    """Of the long view's cut plane, which is drawn with its ticks and the catheter's calibration marks."""
    console: bool = False
    """A whole screen: the disc lies above a long view, between text and a scale bar."""

    @property
    def mm_per_pixel(self) -> float:
        return self.field_mm / self.size

    def place(self, lines: Array, *, labels: bool = False) -> Array:
        """Convert A-lines to the exported picture's own pixels."""
        depth, line = _scan_places(self.size, *lines.shape)
        wrapped = cv2.copyMakeBorder(lines, 1, 1, 0, 0, cv2.BORDER_WRAP)
        disc = cv2.remap(wrapped, depth, line, cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR)
        side = self.size // 6 * self.console
        return cv2.copyMakeBorder(disc, 0, 2 * side, side, side, cv2.BORDER_CONSTANT)

    def show(self, signal: FloatArray, caption: str = "") -> ByteArray:
        """Return the RGB picture."""
        levels = np.rint(255 * signal).astype(np.uint8)
        grey = self.place(levels)
        if self.console:
            across = np.hstack([levels[: len(levels) // 2, ::-1], levels[len(levels) // 2 :]]).T
            grey[self.size :] = cv2.resize(across, (grey.shape[1], len(grey) - self.size))
        picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        if self.orange:
            picture = cv2.LUT(picture, _ORANGE[:, None])
        if self.cut_angle is not None:
            self._draw_cut_plane(picture, self.cut_angle)
        if self.console:
            self._draw_text(picture, caption)
        return np.asarray(picture, np.uint8)

    def _draw_cut_plane(self, picture: Array, angle: float) -> None:
        centre = np.array([picture.shape[1], self.size]) // 2
        step = np.array([np.cos(angle), np.sin(angle)]) / self.mm_per_pixel
        reach = self.field_mm / 2
        for sign, colour in ((-1, _CYAN), (1, _YELLOW)):
            end = np.rint(centre + sign * reach * step).astype(int)
            cv2.line(
                picture, centre.tolist(), end.tolist(), [0.7 * value for value in colour], 1, cv2.LINE_AA
            )
            for tick in range(int(reach) + 1):
                place = np.rint(centre + sign * tick * step).astype(int)
                cv2.circle(picture, place.tolist(), max(1, self.size // 160), colour, -1, cv2.LINE_AA)
        sheath = round(CATHETER_RADIUS_MM / self.mm_per_pixel)
        for start in range(-11, 349, 90):
            cv2.ellipse(
                picture, centre.tolist(), (sheath, sheath), 0, start, start + 22, _CYAN, 1, cv2.LINE_AA
            )

    def _draw_text(self, picture: Array, caption: str) -> None:
        size, right = self.size, int(0.92 * picture.shape[1])
        cv2.line(picture, (0, size + 1), (picture.shape[1], size + 1), (128, 128, 128), 3)
        bar = right - round(1 / self.mm_per_pixel)
        cv2.line(picture, (bar, int(0.95 * size)), (right, int(0.95 * size)), _WHITE)
        for text, height in ((caption, 0.08), ("1 mm", 0.92)):
            place = (right - size // 9, int(height * size))
            cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, size / 900, _WHITE, 1, cv2.LINE_AA)


@lru_cache(maxsize=16)
def _scan_places(size: int, lines: int, depths: int) -> tuple[Array, Array]:
    y, x = np.indices((size, size), np.float32) - (size - 1) / 2
    reach, angle = cv2.cartToPolar(x, y)
    return np.maximum(reach * (2 * depths / size) - 0.5, 0), angle * (lines / (2 * np.pi)) + 0.5
