"""The frames on which the angiogram measurement is tuned and tested."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from coronaria.angio.detect import detect
from coronaria.angio.measure import measure
from coronaria.datasets.load import load_set
from coronaria.datasets.samples import Sample
from coronaria.models.model import load_model
from coronaria.phantoms.angio import LesionPlan, TrueLesion, simulate
from coronaria.results.base import Point
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.scans.read import read_picture, read_scan
from coronaria.scans.scan import Scan

SLACK = 0.016
"""A lesion counts as a marked one when its throat is within this share of the picture's side of the mark."""
DIMMEST = 18
"""A simulated lesion over a darker grey level than this lies outside the field, and is drawn again."""


@dataclass(frozen=True)
class Case:
    name: str
    scan: Scan
    marked: tuple[np.ndarray, ...]
    """The outline of each marked lesion."""
    truth: TrueLesion | None = None

    def analyse(self) -> Result:
        return measure(self.scan, detect(self.scan, shipped(), Options()))

    def mark_at(self, point: Point) -> int | None:
        slack = SLACK * len(self.scan.frames[0])
        depths = [cv2.pointPolygonTest(outline.astype(np.float32), point, True) for outline in self.marked]
        return int(np.argmax(depths)) if depths and max(depths) >= -slack else None


@cache
def shipped():
    return load_model("angio")


def arcade_val(data: Path) -> Iterator[Case]:
    return (_case(sample) for sample in _samples(data / "arcade/stenosis") if sample.split == "val")


def boxes(data: Path, *, tuning: bool) -> Iterator[Case]:
    """Case numbers that are multiples of 4 are for tuning, and the others for reporting."""
    samples = _samples(data / "stenosis_boxes")
    return (_case(each) for each in samples if (int(each.name.split("_")[1]) % 4 == 0) == tuning)


def lesion_free(data: Path) -> Iterator[Case]:
    return (_case(each) for each in _samples(data / "formats/cadica") if not each.picture_labels["abnormal"])


def simulated(data: Path, count: int, *, kind: str | None = "focal", first_seed: int = 0) -> Iterator[Case]:
    """Trees over real empty frames, each with one lesion of that kind, or none."""
    empty = _empty_frames(data)
    seed, made = first_seed, 0
    while made < count:
        seed += 1
        rng, background = np.random.default_rng(seed), empty[seed % len(empty)]
        plans = [LesionPlan(rng.uniform(30, 85), kind, eccentric=rng.random() < 0.4)] if kind else []
        phantom = simulate(seed, mm_per_pixel=rng.uniform(0.2, 0.35), lesions=plans, background=background)
        lesions = phantom.truth().lesions
        if all(
            background[round(each.position_px[1]), round(each.position_px[0])] >= DIMMEST for each in lesions
        ):
            made += 1
            marked = tuple(np.array([each.start_px, each.position_px, each.end_px]) for each in lesions)
            yield Case(f"phantom {seed}", phantom.scan(), marked, lesions[0] if lesions else None)


@cache
def _empty_frames(data: Path) -> list[np.ndarray]:
    cine = read_scan(data / "cines/0002.DCM").frames
    names = ("run_a/frame_00000.jpg", "run_b/frame_00000.jpg", "run_b/frame_00001.jpg")
    return [cine[0], cine[6], *(read_picture(data / "cines" / name) for name in names)]


def _samples(folder: Path) -> tuple[Sample, ...]:
    return load_set(folder, first_target="stenosis").samples


def _case(sample: Sample) -> Case:
    marked = tuple(each.polygons[0] - 0.5 for each in sample.annotations.get("stenosis", ()))
    return Case(sample.name, Scan(frames=[sample.read_image()], modality="angio"), marked)
