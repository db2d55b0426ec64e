"""Fit the weights of a lesion's score, for `angio/appraisal.py`, on the tuning frames.

python -m benchmarks.accuracy.qca_score DATA
"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.accuracy.qca_cases import Case, arcade_val, boxes
from coronaria.angio.appraisal import Signs, appraise


def narrowings(cases: Iterable[Case]) -> list[tuple[Signs, bool]]:
    """Return the signs of every narrowing, reported or not, and whether a reader marked it."""
    rows = []
    for case in cases:
        with patch("coronaria.angio.measure.appraise", wraps=appraise) as seen:
            case.analyse()
        for call in seen.call_args_list:
            rows.append((appraise(*call.args).signs, case.mark_at(call.args[0].position_px) is not None))
    return rows


def fit(rows: list[tuple[Signs, bool]]) -> tuple[Signs, float]:
    signs, marked = map(np.array, zip(*rows, strict=True))
    spread = signs.std(axis=0)
    model = LogisticRegression(C=0.5, max_iter=1000).fit(signs / spread, marked)
    return Signs(*(model.coef_[0] / spread).round(3).tolist()), round(float(model.intercept_[0]), 3)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    weights, intercept = fit(narrowings(chain(arcade_val(data), boxes(data, tuning=True))))
    print(f"WEIGHTS = {weights}\nINTERCEPT = {intercept}")
