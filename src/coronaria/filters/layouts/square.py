"""The whole picture, scaled to fit the grid without distortion and padded below or to the right."""

from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray


@dataclass(frozen=True, slots=True)
class Square:
    shape: tuple[int, int]
    size: tuple[int, int]

    @property
    def _filled(self) -> tuple[int, int]:
        scale = min(self.size[0] / self.shape[0], self.size[1] / self.shape[1])
        return max(1, round(self.shape[0] * scale)), max(1, round(self.shape[1] * scale))

    def forward(self, image: Array, *, labels: bool = False) -> Array:
        rows, columns = self._filled
        margins = (0, self.size[0] - rows, 0, self.size[1] - columns)
        if labels:
            scaled = cv2.resize(image, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
            return cv2.copyMakeBorder(scaled, *margins, cv2.BORDER_CONSTANT, value=0)
        method = cv2.INTER_AREA if rows < self.shape[0] else cv2.INTER_CUBIC
        scaled = cv2.resize(image.astype(np.float32), (columns, rows), interpolation=method)
        return cv2.copyMakeBorder(scaled, *margins, cv2.BORDER_CONSTANT, value=[float(scaled.min())] * 3)

    def backward(self, grid_map: FloatArray) -> FloatArray:
        rows, columns = self._filled
        filled = cv2.resize(grid_map, self.size[::-1])[:rows, :columns]
        return np.asarray(cv2.resize(filled, self.shape[::-1]), np.float32)


def fit(image: Array, size: tuple[int, int]) -> Square:
    return Square((image.shape[0], image.shape[1]), size)
