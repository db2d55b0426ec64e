"""The statistics of agreement, each with its 95 % interval."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple, get_args

import numpy as np

from coronaria.cohort.agreement.matching import Item, Outcome
from coronaria.cohort.agreement.reads import QUANTITIES, STENOSIS, Figures
from coronaria.evaluation import statistics
from coronaria.evaluation.statistics import BlandAltman, Estimate
from coronaria.lumen.lesions import GRADES
from coronaria.results.base import Record

FORMAT_VERSION = 1
CUT_OFFS_PERCENT = (50, 70)


class Pair(NamedTuple):
    tested: Figures
    reference: Figures
    item: Item


class QuantityAgreement(Record, frozen=True, kw_only=True):
    """Errors are the tested value less the reference."""

    mean_error: Estimate
    mean_absolute_error: Estimate
    bland_altman: BlandAltman
    icc: Estimate
    correlation: Estimate
    values: tuple[tuple[float, float], ...]
    """Tested and reference."""


class Comparison(Record, frozen=True, kw_only=True):
    tested: str
    reference: str
    counts: dict[str, int]
    quantities: dict[str, QuantityAgreement]
    weighted_kappa: Estimate
    at_cut_off: dict[int, dict[str, Estimate]]


class Study(Record, frozen=True, kw_only=True):
    """One source of figures: the readers' table against automatic or reviewed results, or the reviews."""

    title: str
    comparisons: tuple[Comparison, ...]
    icc_of_readers: dict[str, Estimate]
    """Over the items that every reader has."""
    icc_with_coronaria: dict[str, Estimate]
    items: tuple[Item, ...]


class Agreement(Record, frozen=True, kw_only=True):
    """The content of `agreement.json`."""

    format_version: int = FORMAT_VERSION
    version: str
    studies: tuple[Study, ...]


def study(title: str, items: Sequence[Item], *, tested: str | None, among_readers: bool = True) -> Study:
    """Compare what was found, under the name `tested`, with the readers' mean, and each two readers."""
    readers = list(dict.fromkeys(reader for item in items for reader in item.readers))
    comparisons = []
    if tested:
        pairs = [Pair(item.found, _mean(item), item) for item in items]
        reference = readers[0] if len(readers) == 1 else f"the mean of {len(readers)} readers"
        comparisons.append(_compare(tested, reference, pairs, _outcomes(items), strict=True))
    for one, other in combinations(readers, 2) if among_readers else ():
        either = [item for item in items if item.readers.keys() & {one, other} or not item.readers]
        pairs = [Pair(item.readers.get(one, {}), item.readers.get(other, {}), item) for item in either]
        if any(pair.tested and pair.reference for pair in pairs):
            both = sum(bool(pair.tested and pair.reference) for pair in pairs)
            alone = sum(bool(pair.tested) != bool(pair.reference) for pair in pairs)
            counts = {"read by both": both, "read by one": alone} if tested else _outcomes(either)
            comparisons.append(_compare(one, other, pairs, counts, strict=False))
    by_all = [item for item in items if len(item.readers) == len(readers) > 1]
    return Study(
        title=title,
        comparisons=tuple(comparisons),
        icc_of_readers=dict(_icc([[item.readers[name] for name in readers] for item in by_all])),
        icc_with_coronaria=dict(
            _icc([[*(item.readers[name] for name in readers), item.found] for item in by_all])
        ),
        items=tuple(items),
    )


def _outcomes(items: Sequence[Item]) -> dict[str, int]:
    counts = Counter(item.outcome for item in items)
    return {outcome: counts[outcome] for outcome in get_args(Outcome)}


def _mean(item: Item) -> Figures:
    values = {name: [own[name] for own in item.readers.values() if name in own] for name in QUANTITIES}
    return {name: fmean(each) for name, each in values.items() if each}


def _icc(rows: Sequence[Sequence[Figures]]) -> Iterator[tuple[str, Estimate]]:
    for name in QUANTITIES:
        if table := [[own[name] for own in row] for row in rows if all(name in own for own in row)]:
            yield name, statistics.icc(*np.transpose(table))


def _compare(
    tested: str, reference: str, pairs: Sequence[Pair], counts: dict[str, int], *, strict: bool
) -> Comparison:
    having = {
        name: [pair for pair in pairs if name in pair.tested and name in pair.reference]
        for name in QUANTITIES
    }
    quantities = {name: _quantity(name, own) for name, own in having.items() if own}
    graded = having[STENOSIS]
    matched = [pair for pair in graded if pair.item.outcome == "matched"]
    if 0 < len(matched) < len(graded):
        quantities[f"{STENOSIS}_matched"] = _quantity(STENOSIS, matched)
    percents = (
        np.array([[pair.tested[STENOSIS], pair.reference[STENOSIS]] for pair in graded]).reshape(-1, 2).T
    )
    grades = np.searchsorted(sorted(bound for bound, _ in GRADES)[1:], percents, "right")
    at_cut_off = {
        cut: statistics.diagnostic(percents[1] >= cut, percents[0] >= cut)
        | (_at_worst(pairs, cut) if strict else {})
        for cut in (CUT_OFFS_PERCENT if graded else ())
    }
    return Comparison(
        tested=tested,
        reference=reference,
        counts=counts,
        quantities=quantities,
        weighted_kappa=statistics.kappa(
            *grades, weighted=True, groups=[pair.item.subject for pair in graded]
        ),
        at_cut_off=at_cut_off,
    )


def _at_worst(pairs: Sequence[Pair], cut: float) -> dict[str, Estimate]:
    """Count against the program what has no figure on one side, so that leaving it out flatters nothing."""
    calls = [
        [side.get(STENOSIS, 0) >= cut for side in pair[:2]]
        for pair in pairs
        if pair.item.outcome != "unmatched"
    ]
    called, truth = np.reshape(calls, (-1, 2)).T
    figures = statistics.diagnostic(truth, called)
    return {"sensitivity_at_worst": figures["sensitivity"], "ppv_at_worst": figures["ppv"]}


def _quantity(name: str, pairs: Sequence[Pair]) -> QuantityAgreement:
    values = tuple((pair.tested[name], pair.reference[name]) for pair in pairs)
    tested, reference = np.transpose(values)
    limits = statistics.bland_altman(tested, reference)
    return QuantityAgreement(
        mean_error=limits.bias,
        mean_absolute_error=statistics.bootstrap(
            np.abs(tested - reference), [pair.item.subject for pair in pairs]
        ),
        bland_altman=limits,
        icc=statistics.icc(tested, reference),
        correlation=statistics.correlation(tested, reference),
        values=values,
    )
