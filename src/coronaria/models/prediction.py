"""What a model says about one picture."""

from dataclasses import dataclass

import numpy as np

from coronaria.arrays import ByteArray, FloatArray
from coronaria.filters.layouts import Layout
from coronaria.models.card import Target


@dataclass(frozen=True, slots=True)
class TargetMap:
    target: Target
    layout: Layout
    grid: FloatArray
    """The probability on the network's own grid."""
    class_grid: FloatArray | None = None
    """For each class, its probability given that the pixel belongs to the target."""
    presence: FloatArray | None = None
    """For each class, the probability that a reader would label it in this picture."""

    def probability(self) -> FloatArray:
        """At the picture's own size."""
        return self.layout.backward(self.grid)

    def class_probability(self, index: int) -> FloatArray:
        """At the picture's own size, for `target.classes[index]`."""
        if self.class_grid is None:
            return np.ones_like(self.probability())
        return self.layout.backward(self.class_grid[index])

    def labels(self) -> ByteArray:
        """At the picture's own size: 0 for background, else the class's id, or 1 without classes."""
        inside = self.probability() >= self.target.threshold
        if self.class_grid is None:
            return inside.astype(np.uint8)
        candidates = np.unique(self.class_grid.argmax(axis=0))
        votes = np.stack([self.class_probability(index)[inside] for index in candidates])
        ids = np.array([category.id for category in self.target.classes])
        labels = np.zeros(inside.shape, np.uint8)
        labels[inside] = ids[candidates[votes.argmax(axis=0)]]
        return labels


@dataclass(frozen=True, slots=True)
class Prediction:
    maps: dict[str, TargetMap]
    picture: dict[str, FloatArray]
    """The outputs about the whole picture, such as `coronary`."""
    inverted: bool = False
    """The picture is a negative, and the maps are those of its positive."""
