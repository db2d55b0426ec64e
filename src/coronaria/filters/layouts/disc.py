"""The square around an OCT disc, scaled to the grid, with all that lies outside the disc blacked out."""

from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.filters.disc import brightness, find_disc
from coronaria.results.oct import Disc


@dataclass(frozen=True, slots=True)
class DiscCrop:
    shape: tuple[int, int]
    size: tuple[int, int]
    disc: Disc

    def _to_picture(self, rows: int, columns: int) -> FloatArray:
        (x, y), radius = self.disc.centre_px, self.disc.radius_px
        across, down = 2 * radius / columns, 2 * radius / rows
        return np.array([[across, 0, x - radius + across / 2], [0, down, y - radius + down / 2]])

    def forward(self, image: Array, *, labels: bool = False) -> Array:
        finer = 1 if labels else max(1, round(2 * self.disc.radius_px / self.size[0]))
        rows, columns = self.size[0] * finer, self.size[1] * finer
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if labels else cv2.INTER_LINEAR)
        pixels = image if labels else brightness(image)
        crop = cv2.warpAffine(pixels, self._to_picture(rows, columns), (columns, rows), flags=flags)
        return _within_disc(cv2.resize(crop, self.size[::-1], interpolation=cv2.INTER_AREA))

    def backward(self, grid_map: FloatArray) -> FloatArray:
        placed = cv2.warpAffine(_within_disc(grid_map), self._to_picture(*grid_map.shape), self.shape[::-1])
        return np.asarray(placed, np.float32)


def _within_disc(grid: Array) -> Array:
    down, across = (np.linspace(-1, 1, side) for side in grid.shape[:2])
    inside = grid.copy()
    inside[np.hypot(down[:, None], across) > 1] = 0
    return inside


def fit(image: Array, size: tuple[int, int], disc: Disc | None = None) -> DiscCrop:
    return DiscCrop((image.shape[0], image.shape[1]), size, disc or find_disc(image))
