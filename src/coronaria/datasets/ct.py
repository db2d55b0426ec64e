"""Simulated reformats as a labelled set, from a folder of coronary trees and one chest volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.samples import LabelledSet, Sample, Split
from coronaria.models.card import Target
from coronaria.results.ct import MAIN_ARTERIES
from coronaria.scans.walk import natural_key

if TYPE_CHECKING:
    from coronaria.phantoms.ct_anatomy import Chest, Tree

SMALLEST_CLUSTER = 100 / 512**2
"""The paper drops clusters of 100 pixels or fewer from views of 512 by 512."""
TARGETS = tuple(
    Target(name=name, min_area_fraction=SMALLEST_CLUSTER) for name in ("lumen", "stenosis", "plaque")
)
VIEWS = 4
PATIENTS: dict[Split, int] = {"train": 60, "val": 4, "test": 16}
TERMS = (
    "Trees: Wang et al., Med Image Anal 102999 (2023), model-labelled by AVDNet, for follow-up research."
    " Chest: TotalSegmentator's test files, Apache-2.0."
)

Picture = tuple[Array, dict[str, ByteArray]]


@dataclass(frozen=True)
class Anatomy:
    """Read on first use, since tracing takes a second or two a tree."""

    tree_files: tuple[Path, ...]
    chest_file: Path | None

    def files(self, split: Split) -> tuple[Path, ...]:
        """Of every five trees one is kept for testing, and of every ten one for validation."""
        splits = ("train", "train", "train", "test", "train", "train", "val", "train", "test", "train")
        return tuple(file for at, file in enumerate(self.tree_files) if splits[at % 10] == split)

    def tree(self, split: Split, index: int) -> "Tree | None":
        files = self.files(split)
        return _tree(files[index % len(files)]) if files else None

    @cached_property
    def chest(self) -> "Chest | None":
        from coronaria.phantoms.ct_anatomy import read_chest

        return read_chest(self.chest_file) if self.chest_file else None


def find_anatomy(path: Path) -> Anatomy | None:
    trees = sorted((path / "trees").glob("*.nii*"), key=natural_key)
    return Anatomy(tuple(trees), min(path.glob("*.nii*"), default=None)) if trees else None


def load(path: Path) -> LabelledSet | None:
    """Return the simulated set of a folder that holds `trees/`."""
    anatomy = find_anatomy(path)
    return simulated_set(anatomy, PATIENTS) if anatomy else None


def simulated_set(anatomy: Anatomy, patients: dict[Split, int]) -> LabelledSet:
    """Each patient has a few views of three arteries, and one picture that shows none."""
    samples = []
    for split, count in patients.items():
        for index in range(count):
            patient = f"{split}{index}"
            names = [*(f"{artery}_{view + 1}" for artery in MAIN_ARTERIES for view in range(VIEWS)), "none"]
            for at, name in enumerate(names):
                picture = partial(_picture, anatomy, split, index, at)
                samples.append(
                    Sample(
                        name=f"{patient}/{name}",
                        source="simulated reformats",
                        targets=frozenset(target.name for target in TARGETS),
                        read_image=lambda picture=picture: picture()[0],  # type: ignore[misc]
                        read_labels=lambda picture=picture: picture()[1],  # type: ignore[misc]
                        patient=patient,
                        split=split,
                    )
                )
    return LabelledSet(
        name="simulated reformats",
        samples=tuple(samples),
        targets=TARGETS,
        labels="a simulation",
        terms=TERMS,
        public=True,
    )


def _picture(anatomy: Anatomy, split: Split, index: int, at: int) -> Picture:
    image, packed = _patient(anatomy, split, index)[at]
    return image, {target.name: packed >> bit & 1 for bit, target in enumerate(TARGETS)}


@lru_cache(maxsize=64)
def _tree(file: Path) -> "Tree":
    from coronaria.phantoms.ct_anatomy import read_tree

    return read_tree(file)


@lru_cache(maxsize=sum(PATIENTS.values()))
def _patient(anatomy: Anatomy, split: Split, index: int) -> Sequence[tuple[Array, ByteArray]]:
    from coronaria.phantoms.ct_pictures import draw_pictures

    rng = np.random.default_rng([list(PATIENTS).index(split), index])
    pictures = draw_pictures(rng, anatomy.tree(split, index), anatomy.chest, VIEWS, varied=split == "train")
    return [
        (image, np.asarray(sum(labels[target.name] << bit for bit, target in enumerate(TARGETS)), np.uint8))
        for image, labels in pictures
    ]
