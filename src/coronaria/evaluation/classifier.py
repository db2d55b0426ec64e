"""Scoring a classifier of normal and abnormal."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.evaluation.page import estimates_table
from coronaria.evaluation.roc import roc_curve, roc_plot
from coronaria.evaluation.statistics import Estimate, auc, bootstrap
from coronaria.models.model import Model
from coronaria.pipeline.classifier import THRESHOLD, find_classifier
from coronaria.pipeline.regions import classifiable, labelled_regions
from coronaria.reports import blocks
from coronaria.reports.page import Section


@dataclass(frozen=True, slots=True, kw_only=True)
class Classified:
    """A row for each picture or crop."""

    names: tuple[str, ...]
    groups: tuple[Hashable, ...]
    """The patient or, where that is unknown, the frame. Intervals draw whole groups."""
    truth: BoolArray
    probability: FloatArray
    crop_level: bool
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"Normal or abnormal, {'crop' if self.crop_level else 'picture'}-level"

    def scores(self) -> dict[str, Estimate]:
        right = (self.probability >= THRESHOLD) == self.truth
        return {
            "AUC": auc(self.truth, self.probability, self.groups),
            "accuracy": bootstrap(right, self.groups),
            "sensitivity": bootstrap(np.where(self.truth, right, np.nan), self.groups),
            "specificity": bootstrap(np.where(self.truth, np.nan, right), self.groups),
            "MSE of the probability": bootstrap(np.square(self.probability - self.truth), self.groups),
        }

    def section(self) -> Section:
        """Return the scores with the ROC's plot."""
        plot = roc_plot({"abnormal": roc_curve(self.truth, self.probability)})
        return Section(self.title, estimates_table(self.scores()) + blocks.bullets(self.notes) + plot)


def require_both_classes(abnormal: Iterable[bool], what: str) -> None:
    present = set(abnormal)
    if len(present) < 2:
        held = (
            f"only {'abnormal' if any(present) else 'normal'} pictures" if present else "nothing to classify"
        )
        raise InputError(
            f"{what} has {held}; give pictures in both normal/ and abnormal/, or frames with marked lesions"
        )


def classify_samples(
    samples: Sequence[Sample], model: Model, *, within: Callable[[list[Sample]], Iterable[Sample]] = iter
) -> Classified | None:
    """Classify a two-class set, or crops of one with marked lesions; None without a classifier in `model`.

    `within` may end the samples early.
    """
    if (classifier := find_classifier(model)) is None:
        return None
    usable, crop_level = classifiable(list(samples))
    rows, empty, uncut = [], 0, 0
    for sample in within(usable):
        regions = labelled_regions(sample, model)
        uncut += not regions
        for each in regions:
            empty += not each.region.vessel.any()
            classify = classifier.probability_as_cut if crop_level else classifier.probability
            rows.append((sample.name, sample.patient or sample.name, each.abnormal, classify(each.region)))
    require_both_classes((row[2] for row in rows), "the set to score")
    notes = {
        f"Grey values alone decided {blocks.counted(empty, 'picture')} in which no artery was found.": empty,
        f"Left out {blocks.counted(uncut, 'frame')} with no lesion-free crop like a lesion's.": uncut,
    }
    names, groups, truth, probability = zip(*rows, strict=True)
    return Classified(
        names=names,
        groups=groups,
        truth=np.array(truth),
        probability=np.array(probability),
        crop_level=crop_level,
        notes=tuple(note for note, count in notes.items() if count),
    )
