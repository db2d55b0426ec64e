"""A probability map cut into the scored regions that `segment` writes and `evaluate` scores."""

from dataclasses import dataclass

import cv2

from coronaria.arrays import BoolArray
from coronaria.models.card import Category
from coronaria.models.prediction import TargetMap


@dataclass(frozen=True, slots=True)
class Region:
    category: Category
    mask: BoolArray
    """At the picture's own size."""
    score: float


def find_regions(found: TargetMap) -> list[Region]:
    """Return a region for each class, or for each blob of a target without classes, largest first."""
    target, labels, probability = found.target, found.labels(), found.probability()
    if target.classes:
        categories = {category.id: category for category in target.classes}
    else:
        count, labels = cv2.connectedComponents(labels)  # type: ignore[assignment]
        categories = dict.fromkeys(range(1, count), Category(target.category_id, target.name))
    masks = ((category, labels == label) for label, category in categories.items())
    regions = [
        Region(category, mask, float(probability[mask].mean()))
        for category, mask in masks
        if mask.sum() > target.min_area_fraction * mask.size
    ]
    kept = [region for region in regions if region.score >= target.min_score]
    return sorted(kept, key=lambda region: -region.mask.sum())
