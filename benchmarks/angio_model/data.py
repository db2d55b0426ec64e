"""The pictures that the shipped angiography model is trained and tuned on."""

import csv
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from coronaria.datasets.angio_simulated import impostor_set, phantom_set
from coronaria.datasets.load import load_set
from coronaria.datasets.samples import Sample
from coronaria.scans.read import read_picture

PHANTOMS, IMPOSTORS = 900, 300
COPIES = {"syntax": 2, "stenosis": 1, "ica_nj": 2}
"""How often each training frame is repeated with lesions drawn in."""


def is_tuning_case(box_frame: str) -> bool:
    """Of `stenosis_boxes`, whose other cases are only reported on."""
    return int(box_frame.split("_")[1]) % 4 == 0


def real_samples(data: Path) -> list[Sample]:
    """Return the training and validation frames, each with its folder's name as its source."""
    with (data / "arcade/near_duplicates.csv").open(encoding="utf-8") as file:
        like_val = {name for pair in csv.reader(file) if "/val/" in "".join(pair) for name in pair}
    samples = [
        replace(each, source=each.name.split("/")[0])
        for each in load_set(data / "arcade").samples
        if each.split == "val" or (each.split == "train" and each.name not in like_val)
    ]
    samples += [
        replace(each, source="ica_nj", split="val" if each.path.name.split("_")[1][-1] == "3" else "train")
        for each in load_set(data / "ica_nj").samples
    ]
    samples += [
        replace(each, source="dca1", split="train" if int(each.path.stem) % 8 else "val")
        for each in load_set(data / "dca1").samples
        if each.split == "train"
    ]
    # Without their boxes, which stay unseen so that the lesion score can be fitted on them.
    samples += [
        replace(each, source="boxes", split="train", targets=frozenset(), annotations={})
        for each in load_set(data / "stenosis_boxes", first_target="stenosis").samples
        if is_tuning_case(each.name)
    ]
    return [replace(each, picture_labels={"coronary": 1, "inverted": 0}) for each in samples]


def simulated_samples(real: list[Sample], others: Path) -> list[Sample]:
    """Return phantoms, half of them over emptied training frames, and pictures that are no angiograms."""
    frames = [each for each in real if each.split == "train" and each.source in ("syntax", "ica_nj")]
    phantoms = phantom_set(PHANTOMS, [partial(_emptied, each) for each in frames[::3]])
    impostors = impostor_set(IMPOSTORS, [partial(read_picture, file) for file in sorted(others.iterdir())])
    return [
        *(replace(each, source="phantom") for each in phantoms.samples),
        *(replace(each, source="other") for each in impostors.samples),
    ]


def copies(training: list[Sample]) -> list[Sample]:
    return [replace(each, source="drawn") for each in training for _ in range(COPIES.get(each.source, 0))]


def _emptied(sample: Sample) -> np.ndarray:
    """Close over the vessels, and put back grain from another place, where it shows none of them."""
    frame = np.atleast_3d(sample.read_image())[..., 0].copy()
    smooth = cv2.medianBlur(frame, 5)
    closed = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (25, 25)))
    grain = (frame.astype(np.float32) - smooth).clip(-8, 8)
    return (cv2.GaussianBlur(closed, (0, 0), 2) + np.roll(grain, 200, 0)).clip(0, 255)
