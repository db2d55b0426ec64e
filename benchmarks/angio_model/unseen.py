"""Vessel Dice on a set that a network never trained on, and that did not choose its threshold."""

from collections.abc import Sequence

import numpy as np

from coronaria.datasets.samples import Sample
from coronaria.evaluation.overlap import dice
from coronaria.evaluation.statistics import bootstrap
from coronaria.training.self_training import LiveModel
from coronaria.training.thresholds import LEVELS

VESSEL_SETS = ("dca1", "ica_nj")
STEPS = 1000
"""Of each of the two stages."""


def dice_at(source: str, model: LiveModel, real: Sequence[Sample]) -> str:
    known = [each for each in real if each.source in VESSEL_SETS and each.source != source]
    level = _by_level(model, [each for each in known if each.split == "val"]).mean(axis=0).argmax()
    unseen = [each for each in real if each.source == source]
    scores = _by_level(model, unseen)
    found = bootstrap(scores[:, level], [each.patient for each in unseen])
    return (
        f"{source}, {len(unseen)} frames: Dice {found.text()} at the other's threshold of {LEVELS[level]}; "
        f"{scores.mean(axis=0).max():.3f} at its own"
    )


def _by_level(model: LiveModel, samples: Sequence[Sample]) -> np.ndarray:
    rows = []
    for sample in samples:
        probability = model.predict(sample.read_image()).maps["vessel"].probability()
        true = sample.read_labels()["vessel"] > 0
        rows.append([dice(probability >= level, true) for level in LEVELS])
    return np.array(rows)
