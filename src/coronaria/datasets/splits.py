"""Splitting by patient. Near-duplicate frames stay together too, as patients are often unknown."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from coronaria.datasets.duplicates import near_duplicates
from coronaria.datasets.patients import FROM_DICOM
from coronaria.datasets.samples import SPLITS, LabelledSet, Sample, Split
from coronaria.errors import UsageError

VALIDATION_SHARE = 0.2
MAX_VALIDATION_IMAGES = 200
"""Enough to choose thresholds; more would take images from training and time from the budget."""


def patient_key(sample: Sample) -> Hashable | None:
    """Two sets may both have a patient 1; only a key from DICOM means the same person everywhere."""
    if sample.patient is None:
        return None
    return sample.patient if sample.patient.startswith(FROM_DICOM) else (sample.source, sample.patient)


def patient_groups(samples: Sequence[Sample], duplicates: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Return the indices of the samples that belong on one side of any split."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(range(len(samples)))
    first: dict[Hashable, int] = {}
    for index, sample in enumerate(samples):
        if key := patient_key(sample):
            groups.merge(index, first.setdefault(key, index))
    for one, other in duplicates:
        groups.merge(one, other)
    return [sorted(group) for group in groups.subsets()]


def assign_splits(samples: Sequence[Sample], groups: Sequence[list[int]], seed: int) -> list[Sample]:
    """Fill in the missing splits; a set without validation images gives up some of its training patients."""
    splits: dict[int, Split] = {}
    free: dict[str, list[list[int]]] = defaultdict(list)
    validated = {sample.source for sample in samples if sample.split == "val"}
    for group in _shuffled(samples, groups, seed):
        given = max((samples[index].split or "train" for index in group), key=SPLITS.index)
        splits |= {index: samples[index].split or given for index in group}
        if given == "train" and not validated & {samples[index].source for index in group}:
            free[samples[group[0]].source].append(group)
    for candidates in free.values():
        wanted = min(VALIDATION_SHARE * sum(map(len, candidates)), MAX_VALIDATION_IMAGES)
        chosen: list[int] = []
        for group in candidates if len(candidates) > 1 else ():
            if len(chosen) + len(group) / 2 <= wanted:
                chosen += group
        if not chosen and len(candidates) > 1:
            chosen = min(candidates, key=len)
        splits |= dict.fromkeys(chosen, "val")
    return [replace(sample, split=splits[index]) for index, sample in enumerate(samples)]


def folds(sets: Sequence[LabelledSet], n: int, seed: int = 0) -> Iterator[tuple[LabelledSet, ...]]:
    """Yield the sets `n` times, each time with another share of the patients as `test`.

    Each fold has its own `val`, so that no threshold is chosen on the patients that score it. The images of a
    set's own test split take no part.
    """
    samples = [
        replace(sample, split=None) for each in sets for sample in each.samples if sample.split != "test"
    ]
    groups = patient_groups(samples, near_duplicates(samples))
    if not 2 <= n <= len(groups):
        raise UsageError(f"--folds {n}: the data has {len(groups)} patients; give from 2 folds to that many")
    shares: list[list[int]] = [[] for _ in range(n)]
    for group in sorted(_shuffled(samples, groups, seed), key=len, reverse=True):
        min(shares, key=len).extend(group)
    for held_out in map(set, shares):
        marked = [
            replace(each, split="test") if index in held_out else each for index, each in enumerate(samples)
        ]
        yield regroup(sets, assign_splits(marked, groups, seed))


def regroup(sets: Sequence[LabelledSet], samples: Sequence[Sample]) -> tuple[LabelledSet, ...]:
    """Return the sets with these samples in place of their own."""
    return tuple(replace(each, samples=tuple(s for s in samples if s.source == each.name)) for each in sets)


def _shuffled(samples: Sequence[Sample], groups: Sequence[list[int]], seed: int) -> list[list[int]]:
    """By a hash of the name, so that adding images to a set moves few of the others."""

    def draw(group: list[int]) -> bytes:
        return hashlib.sha256(
            ascii((seed, samples[group[0]].patient or samples[group[0]].name)).encode()
        ).digest()

    return sorted(groups, key=draw)
