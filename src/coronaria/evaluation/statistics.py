"""Estimates with their 95 % intervals. What a sample cannot define is None, never a made-up number."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from coronaria.arrays import FloatArray
from coronaria.results.base import Record

RESAMPLES = 1000
LIMITS_SD = 1.96
"""Standard deviations from the bias to a limit of agreement (Bland and Altman, Lancet 1:307, 1986)."""


class Estimate(Record, frozen=True):
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0

    def text(self, digits: int = 3) -> str:
        if self.value is None:
            return "undefined"
        known = self.low is not None and self.high is not None
        return f"{self.value:z.{digits}f}" + (
            f" ({self.low:z.{digits}f} to {self.high:z.{digits}f})" if known else ""
        )


class BlandAltman(Record, frozen=True):
    bias: Estimate
    lower_limit: Estimate
    upper_limit: Estimate
    sd: float | None


def _estimate(value: Any, low: Any, high: Any, n: int) -> Estimate:
    value, low, high = (float(each) if np.isfinite(each) else None for each in (value, low, high))
    return Estimate(value, low, high, n)


def bootstrap(
    values: ArrayLike,
    groups: Sequence[Hashable] | None = None,
    statistic: Callable[[FloatArray], Any] = np.mean,
    *,
    resamples: int = RESAMPLES,
) -> Estimate:
    """Percentile interval of a statistic of rows. Whole groups are drawn; None is no group."""
    rows = np.asarray(values, float)
    members: dict[Hashable, list[int]] = {}
    for index in np.flatnonzero(~np.isnan(rows).any(axis=tuple(range(1, rows.ndim)))).tolist():
        group = None if groups is None else groups[index]
        members.setdefault((None, index) if group is None else group, []).append(index)
    if not members:
        return Estimate(None)
    order = np.concatenate(list(members.values()))
    sizes = np.array([len(each) for each in members.values()])
    rng = np.random.default_rng(0)

    def redrawn() -> Any:
        times = np.bincount(rng.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        return statistic(rows[np.repeat(order, np.repeat(times, sizes))])

    with np.errstate(invalid="ignore", divide="ignore"):
        value = statistic(rows[order])
        draws = np.array([redrawn() for _ in range(resamples if len(sizes) > 1 else 0)], float)
    draws = draws[np.isfinite(draws)]
    low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (np.nan, np.nan)
    return _estimate(value, low, high, len(order))


def proportion(hits: int, total: int) -> Estimate:
    """With Wilson's interval."""
    if not total:
        return Estimate(None)
    low, high = stats.binomtest(int(hits), int(total)).proportion_ci(method="wilson")
    return _estimate(hits / total, low, high, int(total))


def diagnostic(truth: ArrayLike, called: ArrayLike) -> dict[str, Estimate]:
    """Sensitivity, specificity, both predictive values and accuracy of yes-or-no calls."""
    ill, positive = np.asarray(truth, bool), np.asarray(called, bool)
    among = {
        "sensitivity": ill,
        "specificity": ~ill,
        "ppv": positive,
        "npv": ~positive,
        "accuracy": ill | ~ill,
    }
    return {
        name: proportion(int((ill == positive)[cases].sum()), int(cases.sum()))
        for name, cases in among.items()
    }


def auc(truth: ArrayLike, scores: ArrayLike, groups: Sequence[Hashable] | None = None) -> Estimate:
    """Area under the ROC curve: how often a positive outscores a negative, ties counting half."""

    def area(rows: FloatArray) -> Any:
        positive, negatives = rows[rows[:, 0] > 0, 1], np.sort(rows[rows[:, 0] <= 0, 1])
        beaten = np.searchsorted(negatives, positive, "left") + np.searchsorted(negatives, positive, "right")
        return beaten.sum() / np.float64(2 * len(positive) * len(negatives))

    return bootstrap(np.column_stack([truth, scores]), groups, area)


def correlation(a: ArrayLike, b: ArrayLike) -> Estimate:
    """Pearson's r, with Fisher's interval."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return Estimate(None, n=len(x))
    result = stats.pearsonr(x, y)
    low, high = result.confidence_interval()
    return _estimate(result.statistic, low, high, len(x))


def bland_altman(a: ArrayLike, b: ArrayLike) -> BlandAltman:
    """Bias of `a` minus `b` and its limits of agreement."""
    differences = np.asarray(a, float) - np.asarray(b, float)
    n = len(differences)
    if n < 2:
        return BlandAltman(
            Estimate(float(differences[0]) if n else None, n=n), Estimate(None), Estimate(None), None
        )
    bias, sd = differences.mean(), differences.std(ddof=1)

    def around(centre: float, variance_factor: float) -> Estimate:
        margin = stats.t.ppf(0.975, n - 1) * sd * np.sqrt(variance_factor / n)
        return _estimate(centre, centre - margin, centre + margin, n)

    return BlandAltman(
        around(bias, 1), around(bias - LIMITS_SD * sd, 3), around(bias + LIMITS_SD * sd, 3), float(sd)
    )


def icc(*readers: ArrayLike) -> Estimate:
    """ICC(2,1): absolute agreement of single reads, with the interval of McGraw and Wong (1996)."""
    reads = np.column_stack(readers).astype(float)
    n, k = reads.shape
    if n < 3 or not np.ptp(reads):
        return Estimate(None, n=n)
    if not np.ptp(reads, axis=1).any():
        return Estimate(1.0, n=n)
    cases, raters = k * reads.mean(axis=1).var(ddof=1), n * reads.mean(axis=0).var(ddof=1)
    residuals = reads - reads.mean(axis=1, keepdims=True) - reads.mean(axis=0) + reads.mean()
    error = np.square(residuals).sum() / ((n - 1) * (k - 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        value = (cases - error) / (cases + (k - 1) * error + k * (raters - error) / n)
        weight = k * value / (n * (1 - value))
        parts = weight * raters, (1 + weight * (n - 1)) * error
        freedom = (k - 1) * sum(parts) ** 2 / (parts[0] ** 2 + parts[1] ** 2 / (n - 1))
        below, above = stats.f.ppf(0.975, n - 1, freedom), stats.f.ppf(0.975, freedom, n - 1)
        noise = k * raters + (k * n - k - n) * error
        low = n * (cases - below * error) / (below * noise + n * cases)
        high = n * (above * cases - error) / (noise + n * above * cases)
    return _estimate(value, low, high, n)


def kappa(
    a: ArrayLike, b: ArrayLike, *, weighted: bool = False, groups: Sequence[Hashable] | None = None
) -> Estimate:
    """Cohen's kappa of grades numbered from 0; `weighted` counts a miss by its distance in grades."""

    def of(rows: FloatArray) -> Any:
        first, second = rows.astype(int).T
        grades = np.arange(rows.max() + 1)
        cost = np.abs(grades[:, None] - grades).clip(0, None if weighted else 1)
        shares = [np.bincount(reads, minlength=len(grades)) / len(rows) for reads in (first, second)]
        return 1 - cost[first, second].mean() / (shares[0] @ cost @ shares[1])

    return bootstrap(np.column_stack([a, b]), groups, of)


def wilcoxon_p(a: ArrayLike, b: ArrayLike) -> float | None:
    """Two-sided p of Wilcoxon's signed-rank test on pairs."""
    differences = np.asarray(a, float) - np.asarray(b, float)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else None
