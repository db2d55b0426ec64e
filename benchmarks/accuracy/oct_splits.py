"""How the four public OCT patients are split. Patient 001 holds 186 of the 191 frames."""

from dataclasses import replace
from pathlib import Path

from coronaria.datasets.oct import load
from coronaria.datasets.samples import LabelledSet, Sample

SAME_PATIENT = range(71, 91)
VALIDATION = range(101, 117)
TRAINING = (*range(1, 61), *range(127, 187))
"""Ten frames lie between each block and the next, as neighbours are near copies."""
GUIDE_TIP = 186
"""The frame in which the guide catheter begins; model-labelled."""


def frame_number(sample: Sample) -> int | None:
    """Of patient 001; None for the three patients that are left out."""
    return int(sample.path.stem) if sample.path and sample.patient == "patient 001" else None


def split_set(data: Path) -> LabelledSet:
    if (found := load(data / "oct")) is None:
        raise SystemExit(f"{data}: no public OCT set in its folder oct/")
    samples = []
    for sample in found.samples:
        number = frame_number(sample)
        if number is None or number in SAME_PATIENT:
            samples.append(replace(sample, split="test", centre="same patient" if number else "left out"))
        elif number in VALIDATION:
            samples.append(replace(sample, split="val"))
        elif number in TRAINING:
            flags = {"guide_catheter": 1.0} if number == GUIDE_TIP else {}
            samples.append(replace(sample, split="train", picture_labels=flags))
    return replace(found, samples=tuple(samples))
