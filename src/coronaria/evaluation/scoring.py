"""One target in one picture: what the model drew against what was labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coronaria.arrays import BoolArray, ByteArray
from coronaria.datasets.polygons import annotate, bounds, outline, rectangle
from coronaria.datasets.samples import UNKNOWN, Annotation
from coronaria.evaluation.arcade import plain_dice, segments_f1, stenosis_f1
from coronaria.evaluation.overlap import centreline_dice, dice
from coronaria.evaluation.precision import Matches, match
from coronaria.filters.polygons import fill
from coronaria.models.card import Target
from coronaria.models.regions import Region

ARCADE_SCORES = {"segments": segments_f1, "stenosis": stenosis_f1}


@dataclass(frozen=True, slots=True)
class ClassOverlap:
    shared_px: int
    true_px: int
    found_px: int
    dice: float
    matches: Matches


@dataclass(frozen=True, slots=True)
class Compared:
    """NaN is a score that this picture does not define."""

    arcade_f1: float
    dice: float
    centreline_dice: float
    classes: dict[int, ClassOverlap]
    """Those that either side has."""
    true: Sequence[Annotation]
    found: Sequence[Annotation]


def compare(
    target: Target,
    labels: ByteArray,
    drawn: Sequence[Annotation] | None,
    regions: Sequence[Region],
    *,
    as_boxes: bool = False,
) -> Compared:
    """Score the regions as the polygons that `segment` writes, against `drawn` or else against the labels."""
    known = labels != UNKNOWN
    if not known.all():
        regions = [replace(each, mask=each.mask & known) for each in regions if (each.mask & known).any()]
    found = tuple(map(_box, annotate(regions))) if as_boxes else annotate(regions)
    true = _traced(target, labels * known) if drawn is None else _with_ids_of(target, drawn)
    classes = {}
    all_true, all_found = np.zeros((2, *labels.shape), bool)
    for class_id in sorted({each.class_id for each in (*true, *found)}):
        truths, guesses = ([each for each in side if each.class_id == class_id] for side in (true, found))
        true_masks, found_masks = (
            [fill(each.polygons, labels.shape) for each in side] for side in (truths, guesses)
        )
        truth, guess = _union(true_masks, labels.shape), _union(found_masks, labels.shape)
        all_true |= truth
        all_found |= guess
        shared_px, true_px, found_px = (int(np.count_nonzero(mask)) for mask in (truth & guess, truth, guess))
        classes[class_id] = ClassOverlap(
            shared_px,
            true_px,
            found_px,
            dice(truth, guess) if drawn is None else plain_dice(truths, guesses),
            match(true_masks, found_masks, [each.score for each in guesses]),
        )
    arcade = ARCADE_SCORES.get(target.name)
    return Compared(
        arcade(true, found) if arcade else np.nan,
        float(np.mean([each.dice for each in classes.values()])) if classes else np.nan,
        centreline_dice(all_true, all_found) if classes and not as_boxes else np.nan,
        classes,
        true,
        found,
    )


def _union(masks: Sequence[BoolArray], shape: tuple[int, ...]) -> BoolArray:
    return np.asarray(np.logical_or.reduce(masks)) if masks else np.zeros(shape, bool)


def _box(annotation: Annotation) -> Annotation:
    return replace(annotation, polygons=(rectangle(*bounds(annotation)),), is_box=True)


def _with_ids_of(target: Target, drawn: Sequence[Annotation]) -> Sequence[Annotation]:
    return drawn if target.classes else [replace(each, class_id=target.category_id) for each in drawn]


def _traced(target: Target, labels: ByteArray) -> list[Annotation]:
    """Cut a label picture into objects as `find_regions` cuts a model's."""
    if target.classes:
        return [
            Annotation(value, outline(labels == value)) for value in np.unique(labels[labels > 0]).tolist()
        ]
    return [Annotation(target.category_id, (polygon,)) for polygon in outline(labels > 0)]
