"""Objects matched at an overlap of one half, and COCO's average precision of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coronaria.arrays import BoolArray, FloatArray, IntArray

MIN_IOU = 0.5
MAX_DETECTIONS = 100
"""Of one class in one image, as COCO counts."""
_RECALLS = np.linspace(0, 1, 101)


class Matches(NamedTuple):
    """One class in one image."""

    true_objects: int
    scores: tuple[float, ...]
    hits: tuple[bool, ...]


def match(true: Sequence[BoolArray], found: Sequence[BoolArray], scores: Sequence[float]) -> Matches:
    """Let each found object, the surest first, take the free true object that it overlaps most."""
    order = sorted(range(len(found)), key=lambda index: -scores[index])[:MAX_DETECTIONS]
    true_pixels = [np.flatnonzero(mask) for mask in true]
    hits = []
    for mask in (found[index].ravel() for index in order):
        area = np.count_nonzero(mask)
        shared = [np.count_nonzero(mask[pixels]) for pixels in true_pixels]
        ious = [
            both / (area + len(pixels) - both or 1) for both, pixels in zip(shared, true_pixels, strict=True)
        ]
        hits.append(bool(max(ious, default=0) >= MIN_IOU))
        if hits[-1]:
            del true_pixels[int(np.argmax(ious))]
    return Matches(len(true), tuple(scores[index] for index in order), tuple(hits))


class Ranking(NamedTuple):
    """The found objects of one class in all images, the surest first."""

    images: IntArray
    hits: BoolArray
    true_objects: IntArray
    """In each image."""

    @classmethod
    def of(cls, matches: Sequence[Matches]) -> "Ranking":
        order = np.argsort([-score for each in matches for score in each.scores], kind="stable")
        images = np.repeat(np.arange(len(matches)), [len(each.hits) for each in matches])
        hits = np.array([hit for each in matches for hit in each.hits], bool)
        return cls(images[order], hits[order], np.array([each.true_objects for each in matches]))

    def average_precision(self, times: FloatArray | IntArray) -> float:
        """With each image counted so many times; NaN where the class does not occur."""
        total = self.true_objects @ times
        if not total:
            return np.nan
        weights = times[self.images]
        found = np.cumsum(weights * self.hits)
        precision = np.append(found / np.cumsum(weights).clip(1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[np.searchsorted(found / total, _RECALLS)].mean())
