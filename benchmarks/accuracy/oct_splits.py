"""How the four public OCT patients are split. Patient 001 holds 186 of the 191 frames."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from coronaria.arrays import BoolArray, ByteArray, IntArray
from coronaria.datasets.oct import load
from coronaria.datasets.samples import UNKNOWN, LabelledSet, Sample
from coronaria.results.oct import CAP, LIPID

SAME_PATIENT = range(71, 91)
VALIDATION = range(101, 117)
TRAINING = (*range(1, 61), *range(127, 187))
"""Ten frames lie between each block and the next, as neighbours are near copies."""
GUIDE_TIP = 186
"""The frame in which the guide catheter begins; model-labelled."""
FLICKER_FRAMES = 6
"""Plaque is often labelled in one frame and not in a like one, so within 1.5 mm its absence says little."""


def frame_number(sample: Sample) -> int | None:
    """Of patient 001; None for the three patients that are left out."""
    return int(sample.path.stem) if sample.path and sample.patient == "patient 001" else None


def split_set(data: Path) -> LabelledSet:
    if (found := load(data / "oct")) is None:
        raise SystemExit(f"{data}: no public OCT set in its folder oct/")
    samples, by_number = [], {frame_number(sample): sample for sample in found.samples}
    for sample in found.samples:
        number = frame_number(sample)
        if number is None or number in SAME_PATIENT:
            samples.append(replace(sample, split="test", centre="same patient" if number else "left out"))
        elif number in VALIDATION:
            samples.append(replace(sample, split="val"))
        elif number in TRAINING:
            flags = {"guide_catheter": 1.0} if number == GUIDE_TIP else {}
            near = [by_number[n] for n in TRAINING if 0 < abs(n - number) <= FLICKER_FRAMES]
            read = partial(_without_flicker, sample, near)
            samples.append(replace(sample, split="train", picture_labels=flags, read_labels=read))
    return replace(found, samples=tuple(samples))


def _without_flicker(sample: Sample, near: list[Sample]) -> dict[str, ByteArray]:
    """Make plaque unknown in the directions in which only nearby training frames have it."""
    labels = dict(sample.read_labels())
    doubted = np.any([_plaque_degrees(each.read_labels) for each in near], axis=0)
    doubted &= ~_plaque_degrees(sample.read_labels)
    unknown = doubted[_degrees(len(labels[LIPID]))]
    return labels | {name: np.where(unknown, UNKNOWN, labels[name]) for name in (CAP, LIPID)}


@cache
def _plaque_degrees(read_labels: Callable[[], Mapping[str, ByteArray]]) -> BoolArray:
    lipid = read_labels()[LIPID]
    return np.bincount(_degrees(len(lipid))[lipid > 0], minlength=360) > 0


@cache
def _degrees(size: int) -> IntArray:
    y, x = np.indices((size, size)) - (size - 1) / 2
    return np.floor(np.degrees(np.arctan2(y, x))).astype(int) % 360
