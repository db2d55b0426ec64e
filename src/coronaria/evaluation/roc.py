"""The receiver operating characteristic and its plot."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.reports.charts import Series, chart


@dataclass(frozen=True, slots=True)
class Roc:
    false_positive_rate: FloatArray
    sensitivity: FloatArray

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.sensitivity, self.false_positive_rate))


def roc_of_counts(negatives: Array, positives: Array) -> Roc:
    """Return the curve from how many of each class have each score, lowest score first."""
    if not (negatives.any() and positives.any()):
        raise InputError("there is only one class, so there is no ROC curve; add examples of the other")
    return Roc(*(np.append(0, counts[::-1].cumsum()) / counts.sum() for counts in (negatives, positives)))


def roc_curve(truth: BoolArray, scores: FloatArray) -> Roc:
    levels, ranks = np.unique(scores, return_inverse=True)
    return roc_of_counts(*(np.bincount(ranks[side], minlength=len(levels)) for side in (~truth, truth)))


def roc_plot(curves: Mapping[str, Roc]) -> Markup:
    lines = [
        Series(
            curve.false_positive_rate.tolist(), curve.sensitivity.tolist(), f"{name}, AUC {curve.area:.3f}"
        )
        for name, curve in curves.items()
    ]
    chance = Series([0, 1], [0, 1], "chance", "dashed")
    return chart([*lines, chance], x_label="1 - specificity", y_label="Sensitivity", width=420, height=380)
