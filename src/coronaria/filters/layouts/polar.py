"""An OCT disc unrolled about its catheter: a row for each A-line, a column for each depth.

Rows run clockwise on screen from three o'clock. The grid repeats a few of them at either end, so that
an ordinary convolution sees no seam.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.filters.disc import brightness, find_disc
from coronaria.results.oct import Disc

OVERLAP = 1 / 14
"""The share of the rows, at each end, that lie outside the one full turn."""


def overlap_rows(rows: int) -> int:
    return round(rows * OVERLAP)


@dataclass(frozen=True, slots=True)
class Polar:
    shape: tuple[int, int]
    size: tuple[int, int]
    disc: Disc

    @property
    def lines(self) -> int:
        """The A-lines in one turn."""
        return self.size[0] - 2 * overlap_rows(self.size[0])

    def forward(self, image: Array, *, labels: bool = False) -> Array:
        if labels:
            turn = cv2.remap(image, *_rays(self.disc, self.lines, self.size[1]), cv2.INTER_NEAREST)
        else:
            # Far from the catheter, neighbouring A-lines lie many pixels apart: average between them.
            depths = self.size[1] * max(1, round(self.disc.radius_px / self.size[1]))
            fine = cv2.remap(brightness(image), *_rays(self.disc, 3 * self.lines, depths), cv2.INTER_LINEAR)
            turn = cv2.resize(fine, (self.size[1], self.lines), interpolation=cv2.INTER_AREA)
        extra = overlap_rows(self.size[0])
        return cv2.copyMakeBorder(turn, extra, extra, 0, 0, cv2.BORDER_WRAP)

    def one_turn(self, grid_map: FloatArray) -> FloatArray:
        """Return a map's `lines` rows of one turn, with the repeated rows faded into them."""
        full = cv2.resize(grid_map, self.size[::-1])
        extra = overlap_rows(self.size[0])
        fade = ((np.arange(2 * extra, dtype=np.float32) + 0.5) / (2 * extra))[:, None]
        seam = fade * full[: 2 * extra] + (1 - fade) * full[self.lines :]
        return np.concatenate([seam[extra:], full[2 * extra : self.lines], seam[:extra]], dtype=np.float32)

    def backward(self, grid_map: FloatArray) -> FloatArray:
        turn = cv2.copyMakeBorder(self.one_turn(grid_map), 1, 1, 0, 0, cv2.BORDER_WRAP)
        depth, line = _places(self.shape, self.disc, self.lines, self.size[1])
        return np.asarray(cv2.remap(turn, depth, line, cv2.INTER_LINEAR), np.float32)

    def points(self, line: Array, depth: Array) -> FloatArray:
        """Return [x, y] in the picture for A-lines, and for depths in columns from the catheter's centre."""
        angle = (line + 0.5) * (2 * np.pi / self.lines)
        reach = depth * (self.disc.radius_px / self.size[1])
        offsets: FloatArray = np.stack([reach * np.cos(angle), reach * np.sin(angle)], axis=-1)
        return offsets + self.disc.centre_px


@lru_cache(maxsize=4)
def _rays(disc: Disc, lines: int, depths: int) -> tuple[FloatArray, FloatArray]:
    angle = (np.arange(lines, dtype=np.float32)[:, None] + 0.5) * (2 * np.pi / lines)
    reach = (np.arange(depths, dtype=np.float32) + 0.5) * (disc.radius_px / depths)
    return disc.centre_px[0] + reach * np.cos(angle), disc.centre_px[1] + reach * np.sin(angle)


@lru_cache(maxsize=2)
def _places(shape: tuple[int, int], disc: Disc, lines: int, depths: int) -> tuple[Array, Array]:
    y, x = np.indices(shape, np.float32)
    reach, angle = cv2.cartToPolar(x - disc.centre_px[0], y - disc.centre_px[1])
    return np.maximum(reach * (depths / disc.radius_px) - 0.5, 0), angle * (lines / (2 * np.pi)) + 0.5


def fit(image: Array, size: tuple[int, int], disc: Disc | None = None) -> Polar:
    return Polar((image.shape[0], image.shape[1]), size, disc or find_disc(image))
