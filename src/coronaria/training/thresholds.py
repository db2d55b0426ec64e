"""Choosing, on validation data, how each probability map is cut into regions."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import FloatArray
from coronaria.datasets.polygons import annotate
from coronaria.datasets.samples import UNKNOWN
from coronaria.evaluation.arcade import plain_dice
from coronaria.evaluation.scoring import ARCADE_SCORES
from coronaria.models.card import Network, Target
from coronaria.models.regions import find_regions
from coronaria.training.scores import Seen, SeenByTarget

LEVELS = np.arange(1, 20) / 20
TIE = 0.002
"""Choices this close in score are as good, and the more cautious of them is taken."""


def choose_thresholds(networks: Sequence[Network], validation: SeenByTarget) -> tuple[Network, ...]:
    """Return the networks with tuned targets. A target without validation labels keeps its thresholds."""
    return tuple(
        replace(
            network, targets=tuple(_tuned(each, validation.get(each.name, ())) for each in network.targets)
        )
        for network in networks
    )


def _tuned(target: Target, seen: Sequence[Seen]) -> Target:
    if not any(((each.labels > 0) & (each.labels != UNKNOWN)).any() for each in seen):
        return target
    dice = np.nanmean([_dice_by_level(each) for each in seen], axis=0)
    good = LEVELS[dice >= dice.max() - TIE]
    target = replace(target, threshold=float(good[np.abs(good - 0.5).argmin()]))
    drawn = [each for each in seen if target.name in each.sample.annotations]
    return _with_min_score(target, drawn) if drawn and target.name in ARCADE_SCORES else target


def _dice_by_level(seen: Seen) -> FloatArray:
    """NaN where neither side has anything: as a success, that would silence every rare target."""
    known = seen.labels != UNKNOWN
    probability, true = seen.found.probability()[known], seen.labels[known] > 0
    found, shared = (
        np.histogram(values, [*LEVELS, np.inf])[0][::-1].cumsum()[::-1]
        for values in (probability[probability >= LEVELS[0]], probability[true])
    )
    total = found + true.sum()
    return np.where(total > 0, 2 * shared / np.maximum(total, 1), np.nan)


def _with_min_score(target: Target, seen: Sequence[Seen]) -> Target:
    """ARCADE's score alone rewards silence, so plain Dice counts as much."""
    levels = np.r_[0, LEVELS]
    totals = np.zeros(len(levels))
    for each in seen:
        true = each.sample.annotations[target.name]
        found = annotate(find_regions(each.cut_as(replace(target, min_score=0))))
        counts = np.array([sum(region.score >= level for region in found) for level in levels])
        for count in np.unique(counts):
            kept = sorted(found, key=lambda region: -region.score)[:count]
            totals[counts == count] += ARCADE_SCORES[target.name](true, kept) + plain_dice(true, kept)
    return replace(target, min_score=float(levels[np.argmax(totals >= totals.max() - TIE * len(seen))]))
