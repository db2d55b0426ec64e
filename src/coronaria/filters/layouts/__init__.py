"""How a picture is laid onto a network's grid, and its maps brought back. One module for each layout."""

from importlib import import_module
from typing import Protocol

from coronaria.arrays import Array, FloatArray


class Layout(Protocol):
    def forward(self, image: Array, *, labels: bool = False) -> Array:
        """Resample a picture of the input's size onto the grid; `labels` are never blended."""

    def backward(self, grid_map: FloatArray) -> FloatArray:
        """Resample a map that covers the grid, at any resolution, to the input's size."""


def fit_layout(name: str, image: Array, size: tuple[int, int]) -> Layout:
    """Return the layout of that name from this picture to a grid of `size` rows and columns."""
    layout: Layout = import_module(f"{__name__}.{name}").fit(image, size)
    return layout
