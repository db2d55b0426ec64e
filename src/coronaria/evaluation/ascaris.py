"""The ASCARIS paper's metrics of a vessel mask, as a hook of `evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coronaria.arrays import Array, BoolArray, ByteArray, FloatArray, IntArray
from coronaria.datasets.samples import UNKNOWN, LabelledSet, Sample
from coronaria.evaluation.fidelity import hausdorff_px, jaccard, mse, psnr_db, rcnr
from coronaria.evaluation.roc import roc_of_counts, roc_plot
from coronaria.evaluation.statistics import Estimate, bootstrap
from coronaria.filters.stages import Stages
from coronaria.filters.steps import window
from coronaria.models.model import Model
from coronaria.models.prediction import Prediction
from coronaria.reports import blocks
from coronaria.reports.page import Section

TARGET = "vessel"

ROC_LEVELS = 256
_LOGIT_RANGE = 12
"""The ROC's thresholds are even in the logit, as most pixels have a probability near 0."""


@dataclass(frozen=True, slots=True)
class Observation:
    scores: dict[str, float | None]
    counts: IntArray
    """Of background and of artery pixels, at each of `ROC_LEVELS` probabilities."""


def mask_scores(found: BoolArray, truth: BoolArray) -> dict[str, float | None]:
    """Return what the paper measures of one mask, beside Dice."""
    right = found == truth
    return {
        "Jaccard": jaccard(found, truth),
        "Hausdorff distance, px": hausdorff_px(found, truth),
        "segmentation accuracy": float(right.mean()),
        "pixel sensitivity": float(right[truth].mean()) if truth.any() else None,
        "pixel specificity": None if truth.all() else float(right[~truth].mean()),
    }


def preprocessing_scores(grey: FloatArray, truth: BoolArray) -> dict[str, float | None]:
    """Return what the preprocessing does to a picture from 0 to 1. No model changes these."""
    stages = Stages.of(grey)
    return {
        "rCNR of the picture": rcnr(grey, truth),
        "rCNR after preprocessing": rcnr(stages.curvature, truth),
        "MSE of the Wiener filter, 0-255": mse(255 * stages.denoised, 255 * grey),
        "PSNR of the Wiener filter, dB": psnr_db(stages.denoised, grey, peak=1),
    }


def applies(model: Model, labelled: LabelledSet) -> bool:
    return TARGET in model.targets and any(TARGET in sample.targets for sample in labelled.samples)


def observe(
    sample: Sample, image: Array, labels: Mapping[str, ByteArray], prediction: Prediction
) -> Observation | None:
    if TARGET not in labels:
        return None
    known, found = labels[TARGET] != UNKNOWN, prediction.maps[TARGET]
    if not known.any():
        return None
    truth, probability = (labels[TARGET] > 0) & known, found.probability()
    # Unknown pixels count in no share: distances need the grid, so there they are background on both sides.
    scores = mask_scores((probability >= found.target.threshold) & known, truth)
    if not known.all():
        flat = mask_scores((probability >= found.target.threshold)[known][None], truth[known][None])
        scores |= {name: flat[name] for name in ("segmentation accuracy", "pixel specificity")}
    scores["MSE of the probability"] = mse(probability[known], truth[known])
    scores["PSNR of the probability, dB"] = psnr_db(probability[known], truth[known], peak=1)
    grey = window.apply(image)
    scores |= preprocessing_scores(1 - grey if prediction.inverted else grey, truth)
    cuts = 1 / (1 + np.exp(np.linspace(_LOGIT_RANGE, -_LOGIT_RANGE, ROC_LEVELS - 1)))
    levels = np.searchsorted(cuts, probability[known]) + ROC_LEVELS * truth[known]
    return Observation(scores, np.bincount(levels, minlength=2 * ROC_LEVELS).reshape(2, -1))


def summarise(samples: Sequence[Sample], observations: Sequence[Observation | None]) -> dict[str, Estimate]:
    """Return means over the pictures on which each is defined, and the AUC of all pixels together."""
    patients = [sample.patient for sample, each in zip(samples, observations, strict=True) if each]
    seen = [each for each in observations if each]
    if not seen:
        return {}
    figures = {
        name: bootstrap(np.array([each.scores[name] for each in seen], float), patients)
        for name in seen[0].scores
    }
    return figures | {"pixel AUC": bootstrap([each.counts.ravel() for each in seen], patients, _area)}


def sections(samples: Sequence[Sample], observations: Sequence[Observation | None]) -> list[Section]:
    counts = sum((each.counts for each in observations if each), np.zeros((2, ROC_LEVELS), int))
    if counts.any(axis=1).all():
        return [Section("ROC of vessel pixels", roc_plot({TARGET: roc_of_counts(*counts)}))]
    return [
        Section("ROC of vessel pixels", blocks.paragraph("The masks hold one class only, so there is none."))
    ]


def _area(rows: FloatArray) -> float:
    counts = rows.sum(axis=0).reshape(2, -1)
    return roc_of_counts(*counts).area if counts.any(axis=1).all() else np.nan
