"""The ARCADE challenge's two scores for one image, and the plain Dice that belongs beside them.

All three are Dice of polygon areas. A set's score is their mean over its images.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import shapely

from coronaria.datasets.polygons import geometry
from coronaria.datasets.samples import Annotation


def segments_f1(true: Sequence[Annotation], found: Sequence[Annotation]) -> float:
    """Average over the true classes, each by its first polygon; one class too many makes it 0."""
    truths, guesses = _first_of_each_class(true), _first_of_each_class(found)
    if guesses.keys() - truths.keys():
        return 0.0
    scores = [_dice(shape, guesses[key]) if key in guesses else 0.0 for key, shape in truths.items()]
    return fmean(scores) if scores else 1.0


def stenosis_f1(true: Sequence[Annotation], found: Sequence[Annotation]) -> float:
    """Average each prediction's best Dice, padded with zeros up to the number of true lesions."""
    truths = [geometry(lesion.polygons[0]) for lesion in true]
    guesses = [geometry(lesion.polygons[0]) for lesion in found]
    best = [max((_dice(truth, guess) for truth in truths), default=0.0) for guess in guesses]
    return sum(best) / max(len(truths), len(guesses)) if truths or guesses else 1.0


def plain_dice(true: Sequence[Annotation], found: Sequence[Annotation]) -> float:
    """Average over the classes that either side has, with all their polygons."""
    classes = {annotation.class_id for annotation in (*true, *found)}
    return fmean(_dice(_union(true, key), _union(found, key)) for key in classes) if classes else 1.0


def _first_of_each_class(annotations: Sequence[Annotation]) -> dict[int, Any]:
    return {each.class_id: geometry(each.polygons[0]) for each in reversed(annotations)}


def _union(annotations: Sequence[Annotation], class_id: int) -> Any:
    chosen = (annotation for annotation in annotations if annotation.class_id == class_id)
    return shapely.union_all([geometry(polygon) for each in chosen for polygon in each.polygons])


def _dice(one: Any, other: Any) -> float:
    total = one.area + other.area
    return float(2 * one.intersection(other).area / total) if total else 0.0
