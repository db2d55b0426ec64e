"""The whole picture near its own size and in its own shape, for a network that takes any size.

A straightened artery may be ten times as long as it is wide; a square grid would spend itself on padding.
"""

from math import ceil

from coronaria.arrays import Array
from coronaria.filters.layouts.square import Square

MULTIPLE = 32
LARGEST_AREA = 1.69
"""In units of the area on which the network was trained: 416 by 416 for 320 by 320."""
LONGEST_SIDE = 4


def fit(image: Array, size: tuple[int, int]) -> Square:
    rows, columns = image.shape[:2]
    scale = min(
        max(1, max(size) / max(rows, columns)),
        (LARGEST_AREA * size[0] * size[1] / (rows * columns)) ** 0.5,
        LONGEST_SIDE * max(size) / max(rows, columns),
    )
    grid_rows, grid_columns = (MULTIPLE * ceil(side * scale / MULTIPLE - 1e-6) for side in (rows, columns))
    return Square((rows, columns), (max(grid_rows, 2 * MULTIPLE), max(grid_columns, 2 * MULTIPLE)))
