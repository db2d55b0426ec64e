"""The scores of a set, with intervals from drawing its patients again."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.datasets.samples import Sample
from coronaria.evaluation.precision import Matches, Ranking
from coronaria.evaluation.scoring import ClassOverlap, Compared
from coronaria.evaluation.statistics import Estimate, bootstrap
from coronaria.models.card import Category, Target
from coronaria.results.base import Record
from coronaria.results.result import ModelUse

FORMAT_VERSION = 1
SCORE_NAMES = {
    "arcade_f1": "ARCADE's F1",
    "dice": "plain Dice",
    "precision": "precision, pixels",
    "recall": "recall, pixels",
    "centreline_dice": "centreline Dice",
    "map50": "mAP50",
    "object_precision": "precision, objects at IoU 0.5",
    "object_recall": "recall, objects at IoU 0.5",
}
_ABSENT = ClassOverlap(0, 0, 0, np.nan, Matches(0, (), ()))
_MAP_RESAMPLES = 300


class ClassScores(Record, frozen=True):
    name: str
    true_images: int
    found_images: int
    dice: Estimate
    precision: float | None
    recall: float | None
    ap50: float | None


class ImageScores(Record, frozen=True):
    name: str
    arcade_f1: float | None
    dice: float | None


class TargetScores(Record, frozen=True):
    scores: dict[str, Estimate]
    """Under the keys of `SCORE_NAMES`."""
    classes: tuple[ClassScores, ...]
    images: tuple[ImageScores, ...]


class Evaluation(Record, frozen=True, kw_only=True):
    """The content of `evaluation.json`."""

    format_version: int = FORMAT_VERSION
    version: str
    dataset: str
    labels: str
    split: str
    images: int
    patients: int | None
    models: tuple[ModelUse, ...]
    targets: dict[str, TargetScores]
    further: dict[str, dict[str, Estimate]]
    """What a paper or a modality adds, by title."""
    notes: tuple[str, ...]


def summarise(target: Target, samples: Sequence[Sample], compared: Sequence[Compared]) -> TargetScores:
    patients = [sample.patient for sample in samples]
    overlaps = {
        category: [each.classes.get(category.id, _ABSENT) for each in compared]
        for category in target.classes or (Category(target.category_id, target.name),)
    }
    rankings = [Ranking.of([overlap.matches for overlap in each]) for each in overlaps.values()]
    counts = np.array([[_counts(overlap) for overlap in each] for each in overlaps.values()])
    shared, true, found, hits, true_objects, found_objects = counts.sum(axis=0).T

    def ratio(part: FloatArray, whole: FloatArray) -> Estimate:
        return bootstrap(np.column_stack([part, whole]), patients, lambda rows: np.divide(*rows.sum(axis=0)))

    def mean_precision(indices: FloatArray) -> float:
        times = np.bincount(indices.astype(int), minlength=len(samples))
        defined = [value for each in rankings if not np.isnan(value := each.average_precision(times))]
        return sum(defined) / len(defined) if defined else np.nan

    scores = {
        "arcade_f1": bootstrap([each.arcade_f1 for each in compared], patients),
        "dice": bootstrap([each.dice for each in compared], patients),
        "precision": ratio(shared, found),
        "recall": ratio(shared, true),
        "centreline_dice": bootstrap([each.centreline_dice for each in compared], patients),
        "map50": bootstrap(np.arange(len(samples)), patients, mean_precision, resamples=_MAP_RESAMPLES),
        "object_precision": ratio(hits, found_objects),
        "object_recall": ratio(hits, true_objects),
    }
    classes = (
        _class_scores(category.name, each, ranking, patients)
        for (category, each), ranking in zip(overlaps.items(), rankings, strict=True)
    )
    return TargetScores(
        {name: estimate for name, estimate in scores.items() if estimate.n or name == "dice"},
        tuple(each for each in classes if each.dice.n),
        tuple(
            ImageScores(sample.name, _defined(each.arcade_f1), _defined(each.dice))
            for sample, each in zip(samples, compared, strict=True)
        ),
    )


def _counts(overlap: ClassOverlap) -> tuple[int, ...]:
    objects = overlap.matches
    return (
        overlap.shared_px,
        overlap.true_px,
        overlap.found_px,
        sum(objects.hits),
        objects.true_objects,
        len(objects.hits),
    )


def _class_scores(
    name: str, overlaps: Sequence[ClassOverlap], ranking: Ranking, patients: Sequence[str | None]
) -> ClassScores:
    shared, true, found = np.array([_counts(each)[:3] for each in overlaps]).T
    return ClassScores(
        name,
        int(np.count_nonzero(true)),
        int(np.count_nonzero(found)),
        bootstrap([each.dice for each in overlaps], patients),
        float(shared.sum() / found.sum()) if found.any() else None,
        float(shared.sum() / true.sum()) if true.any() else None,
        _defined(ranking.average_precision(np.ones(len(overlaps)))),
    )


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
