"""The preprocessing steps that a card can name. One module for each, with a function `apply`."""

from collections.abc import Sequence
from importlib import import_module

from coronaria.arrays import Array, FloatArray


def preprocess(image: Array, steps: Sequence[str]) -> FloatArray:
    """Apply the steps in turn. The first takes any pixels; each gives float32 from 0 to 1."""
    for step in steps:
        image = import_module(f"{__name__}.{step}").apply(image)
    return image
