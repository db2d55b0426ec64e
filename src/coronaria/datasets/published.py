"""Public sets, known by their layout: their credit, their splits and their own faults."""

import re
from collections.abc import Sequence
from dataclasses import replace

from coronaria.datasets.classes import NAMED_SEGMENTS, STENOSIS
from coronaria.datasets.coco import category_names
from coronaria.datasets.samples import LabelledSet, Sample

DCA1_FRAMES, DCA1_LAST_TRAINING_FRAME = 134, 100


def as_published(found: LabelledSet) -> LabelledSet:
    """Return a public set with what its publishers say about it, and any other set as it is."""
    files = [sample.path for sample in found.samples if sample.path]
    if _is_arcade(found.samples):
        return _arcade(found)
    if all(map(_is_dca1, found.samples)) and found.samples[0].read_image().shape[:2] == (300, 300):
        samples = (
            replace(sample, split="train" if int(file.stem) <= DCA1_LAST_TRAINING_FRAME else "test")
            for sample, file in zip(found.samples, files, strict=True)
        )
        credit = "Cervantes-Sanchez et al., Appl Sci 9:5507 (2019)"
        return _credited(
            replace(found, samples=tuple(samples), public=True), "DCA1", credit, "for research and comparison"
        )
    # These two come without splits, so a fault in any is the user's to mend.
    if all(re.fullmatch(r"nj_\d+_.*(LCA|RCA).*", file.stem) for file in files):
        return _credited(
            found, "ICA_NJ", "Zhao et al., Comput Biol Med 136:104667 (2021)", "no licence stated"
        )
    if all(re.fullmatch(r"14_\d{3}_\d+_\d{4}", file.stem) for file in files):
        credit = "Danilov et al., doi 10.17632/ydrm75xywg"
        return _credited(found, "Angiographic stenosis boxes", credit, "reportedly CC BY 4.0")
    return found


def _credited(found: LabelledSet, name: str, publishers: str, terms: str) -> LabelledSet:
    samples = tuple(replace(sample, source=name) for sample in found.samples)
    return replace(found, name=name, samples=samples, labels=publishers, terms=terms)


def _is_dca1(sample: Sample) -> bool:
    file = sample.path
    return bool(
        file
        and file.stem.isdecimal()
        and int(file.stem) <= DCA1_FRAMES
        and sample.split is None
        and file.with_stem(f"{file.stem}_gt").is_file()
    )


def _is_arcade(samples: Sequence[Sample]) -> bool:
    """Labs use its layout too, so its files must also list the categories of both its tasks."""
    places = set()
    for sample in samples:
        file = sample.path
        if not (
            file and file.stem.isdecimal() and sample.targets in ({"segments"}, {"stenosis"}) and sample.split
        ):
            return False
        places.add((file.absolute().parent.parent, sample.split))
    categories = {STENOSIS.name, *(each.name for each in NAMED_SEGMENTS.classes)}
    return all(
        any(categories <= category_names(path) for path in place.glob(f"annotations/*{split}.json"))
        for place, split in places
    )


def _arcade(found: LabelledSet) -> LabelledSet:
    # Every frame of the stenosis task has a lesion, so one without a label is no negative.
    kept = [sample for sample in found.samples if any(sample.annotations.values())]
    tasks = {"segments": "syntax", "stenosis": "stenosis"}
    samples = tuple(
        replace(each, name=f"{tasks[min(each.targets)]}/{each.split}/{each.name.rpartition('/')[2]}")
        for each in kept
    )
    lost = len(found.samples) - len(kept)
    notes = (f"Dropped {lost} frames that the publishers left without a label.",) if lost else ()
    return _credited(
        replace(found, samples=samples, notes=found.notes + notes, public=True),
        "ARCADE",
        "Popov et al., Sci Data 11:20 (2024)",
        "CC0",
    )
