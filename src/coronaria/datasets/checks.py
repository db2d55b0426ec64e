"""What is checked before any training: no patient and no frame may be on both sides of a split."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace

from coronaria.datasets.duplicates import copies_of, near_duplicates
from coronaria.datasets.samples import SPLITS, LabelledSet, Sample
from coronaria.datasets.splits import assign_splits, patient_groups, patient_key, regroup
from coronaria.errors import InputError


def prepare_sets(
    sets: Sequence[LabelledSet], *, seed: int = 0, say: Callable[[str], object] = print
) -> tuple[LabelledSet, ...]:
    """Check the sets together, give every sample a split, and say what was found."""
    sets = _joined(sets)
    if all(sample.split in ("val", "test") for each in sets for sample in each.samples):
        sets = [_without_splits(each) for each in sets]
    samples = [sample for each in sets for sample in each.samples]
    _refuse_shared_patients(samples)
    pairs = near_duplicates(samples)
    dropped = _shared_frames(samples, pairs, public={each.name for each in sets if each.public})
    groups = patient_groups(samples, (pair for pair in pairs if dropped.isdisjoint(pair)))
    assigned = assign_splits(samples, groups, seed)
    lost = Counter(samples[index].source for index in dropped)
    prepared = tuple(
        replace(
            each, notes=(*each.notes, f"Dropped {count} near-duplicate frames that another split has too.")
        )
        if (count := lost[each.name])
        else each
        for each in regroup(sets, [sample for index, sample in enumerate(assigned) if index not in dropped])
    )
    for line in (line for each in prepared for line in describe(each)):
        say(line)
    return prepared


def without_held_out(unlabelled: Sequence[Sample], sets: Sequence[LabelledSet]) -> list[Sample]:
    """Leave out the unlabelled frames that show a validation or test image, or a patient of one."""
    held_out = [sample for each in sets for sample in each.samples if sample.split != "train"]
    shared = copies_of(held_out, unlabelled)
    # The folder is no part of any set, so here a patient's name is all there is to go by.
    patients = {sample.patient for sample in held_out} | {
        sample.patient for index, sample in enumerate(unlabelled) if index in shared
    }
    return [
        sample
        for index, sample in enumerate(unlabelled)
        if index not in shared and (sample.patient is None or sample.patient not in patients)
    ]


def describe(labelled: LabelledSet) -> Iterator[str]:
    samples = labelled.samples
    splits = Counter(sample.split for sample in samples)
    patients = {sample.patient for sample in samples} - {None}
    who = f"of {len(patients)} patients" if patients else "(patients unknown)"
    counts = ", ".join(f"{splits[split]} {split}" for split in SPLITS if splits[split])
    yield f"{labelled.name}: {len(samples)} images {who}: {counts}"
    labels = Counter(name for sample in samples for name in (*sorted(sample.targets), *sample.picture_labels))
    yield "  Labelled: " + ", ".join(f"{name} on {count}" for name, count in labels.items())
    yield from (f"  {note}" for note in labelled.notes)


def _joined(sets: Sequence[LabelledSet]) -> list[LabelledSet]:
    """Join the parts of one set that were given apart, such as ARCADE's tasks or a lab's splits."""
    joined: dict[str, LabelledSet] = {}
    for each in sets:
        name, number = each.name, 1
        while (other := joined.get(name)) and not _are_parts(other, each):
            name = f"{each.name} {(number := number + 1)}"
        other = other or replace(each, name=name, samples=(), targets=(), notes=())
        joined[name] = replace(
            other,
            samples=(*other.samples, *(replace(sample, source=name) for sample in each.samples)),
            targets=tuple(dict.fromkeys((*other.targets, *each.targets))),
            notes=other.notes + each.notes,
        )
    return list(joined.values())


def _are_parts(one: LabelledSet, other: LabelledSet) -> bool:
    names = {sample.name for sample in one.samples}
    return one.labels == other.labels and names.isdisjoint(sample.name for sample in other.samples)


def _without_splits(labelled: LabelledSet) -> LabelledSet:
    note = "No split is named train, so these images are split anew: they can no longer test this model."
    samples = tuple(replace(sample, split=None) for sample in labelled.samples)
    return replace(labelled, samples=samples, notes=(*labelled.notes, note))


def _refuse_shared_patients(samples: Sequence[Sample]) -> None:
    first: dict[Hashable, Sample] = {}
    for sample in samples:
        if sample.split and (key := patient_key(sample)):
            other = first.setdefault(key, sample)
            if other.split != sample.split:
                raise InputError(
                    f"{sample.where} ({sample.split}) and {other.where} ({other.split}) are of the same "
                    "patient; keep each patient in one split or, if the names mislead, give a patients.csv"
                )


def _shared_frames(samples: Sequence[Sample], pairs: Sequence[tuple[int, int]], public: set[str]) -> set[int]:
    """Return the public frames to drop, from the side that matters less; a user's own must be mended."""
    dropped = set()
    for pair in pairs:
        one, other = (samples[index] for index in pair)
        if one.split and other.split and one.split != other.split:
            droppable = [index for index in pair if samples[index].source in public]
            if not droppable:
                raise InputError(
                    f"{other.where} ({other.split}) is a near-duplicate of {one.where} ({one.split}); "
                    "a frame in two splits flatters the scores, so remove one"
                )
            dropped.add(min(droppable, key=lambda index: SPLITS.index(samples[index].split)))
    return dropped
