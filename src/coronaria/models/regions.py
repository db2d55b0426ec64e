"""A probability map cut into the scored regions that `segment` writes and `evaluate` scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.models.card import Category, Target
from coronaria.models.prediction import TargetMap

MIN_CORE_FRACTION = 1e-4
"""Of the picture: a smaller peak is a speck, and no lesion of its own."""


@dataclass(frozen=True, slots=True)
class Region:
    category: Category
    mask: BoolArray
    """At the picture's own size."""
    score: float


def find_regions(found: TargetMap) -> list[Region]:
    """Return a region for each class, or for each blob of a target without classes, largest first."""
    target, probability = found.target, found.probability()
    least_px = target.min_area_fraction * probability.size
    if target.classes:
        regions = _classes(found, probability, least_px)
    else:
        regions = _blobs(target, probability, least_px)
    kept = (region for region in regions if region.score >= target.min_score)
    return sorted(kept, key=lambda region: -np.count_nonzero(region.mask))


def _classes(found: TargetMap, probability: FloatArray, least_px: float) -> Iterator[Region]:
    """A class scores the geometric mean of its pixels' confidence and the picture's vote for it."""
    labels = found.labels()
    areas = np.bincount(labels[labels > 0], minlength=256)
    for index, category in enumerate(found.target.classes):
        if areas[category.id] > least_px:
            mask = labels == category.id
            score = np.mean(probability[mask] * found.class_probability(index)[mask])
            if found.presence is not None:
                score = np.sqrt(score * found.presence[index])
            yield Region(category, mask, float(score))


def _blobs(target: Target, probability: FloatArray, least_px: float) -> Iterator[Region]:
    """A blob scores its highest probability."""
    count, blobs, boxes, _ = cv2.connectedComponentsWithStats(
        (probability >= target.threshold).astype(np.uint8)
    )
    category = Category(target.category_id, target.name)
    for blob in range(1, count):
        if boxes[blob, cv2.CC_STAT_AREA] > least_px:
            for mask in _divided(blobs == blob, probability, target.core_threshold):
                yield Region(category, mask, float(probability[mask].max()))


def _divided(blob: BoolArray, probability: FloatArray, core_threshold: float | None) -> list[BoolArray]:
    """Share a blob among its cores, as neighbouring lesions run into each other at the outline's level."""
    if core_threshold is None:
        return [blob]
    _, cores, boxes, _ = cv2.connectedComponentsWithStats(
        (blob & (probability >= core_threshold)).astype(np.uint8)
    )
    large = np.flatnonzero(boxes[1:, cv2.CC_STAT_AREA] > MIN_CORE_FRACTION * blob.size) + 1
    if len(large) < 2:
        return [blob]
    distances: list[Array] = [
        cv2.distanceTransform((cores != core).astype(np.uint8), cv2.DIST_L2, 3) for core in large
    ]
    nearest = np.argmin(distances, axis=0)
    return [blob & (nearest == index) for index in range(len(large))]
