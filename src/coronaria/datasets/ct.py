"""Simulated reformats as a labelled set, from a folder of coronary trees and one chest volume."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.ct import tracing
from coronaria.datasets.samples import SIMULATED, LabelledSet, Sample, Split
from coronaria.models.card import Target
from coronaria.results.ct import MAIN_ARTERIES
from coronaria.scans.walk import natural_key

if TYPE_CHECKING:
    from coronaria.phantoms.ct_anatomy import Chest, Tree

SMALLEST_CLUSTER = tracing.SMALLEST_CLUSTER_PX / 512**2
"""The paper's views are 512 by 512."""
TARGETS = tuple(Target(name=name, min_area_fraction=SMALLEST_CLUSTER) for name in tracing.TARGETS)
VIEWS = 4
PATIENTS: dict[Split, int] = {"train": 60, "val": 4, "test": 16}
TERMS = (
    "Trees: Wang et al., Med Image Anal 102999 (2023), model-labelled by AVDNet, for follow-up research."
    " Chest: TotalSegmentator's test files, Apache-2.0."
)

NAME = "simulated reformats"
STENOSIS_PERCENT = "stenosis_percent"
"""The picture label that gives the true stenosis of the artery."""

Packed = tuple[Array, ByteArray, float]
"""A picture, its labels as bits, and its stenosis."""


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


def simulated_set(anatomy: Anatomy, patients: Mapping[Split, int]) -> LabelledSet:
    """Each patient has a few views of three arteries, and one picture that shows none."""
    names = [*(f"{artery}_{view + 1}" for artery in MAIN_ARTERIES for view in range(VIEWS)), "none"]
    samples = (
        Sample(
            name=f"{split}{index}/{name}",
            source=NAME,
            targets=frozenset(target.name for target in TARGETS),
            read_image=picture.image,
            read_labels=picture.labels,
            patient=f"{split}{index}",
            split=split,
            picture_labels=picture,
        )
        for split, count in patients.items()
        for index in range(count)
        for at, name in enumerate(names)
        for picture in [_Unrendered(partial(_patient, anatomy, split, index), at)]
    )
    return LabelledSet(
        name=NAME, samples=(*samples,), targets=TARGETS, labels=SIMULATED, terms=TERMS, public=True
    )


class _Unrendered(Mapping[str, float]):
    """A picture that is rendered, with its patient's others, when it or its stenosis is first asked for."""

    def __init__(self, patient: Callable[[], Sequence[Packed]], at: int) -> None:
        self._patient, self._at = patient, at

    def image(self) -> Array:
        return self._patient()[self._at][0]

    def labels(self) -> dict[str, ByteArray]:
        packed = self._patient()[self._at][1]
        return {target.name: (packed >> bit & 1).astype(np.uint8) for bit, target in enumerate(TARGETS)}

    def __getitem__(self, name: str) -> float:
        if name != STENOSIS_PERCENT:
            raise KeyError(name)
        return self._patient()[self._at][2]

    def __iter__(self) -> Iterator[str]:
        return iter([STENOSIS_PERCENT])

    def __len__(self) -> int:
        return 1


@lru_cache(maxsize=64)
def _tree(file: Path) -> "Tree":
    from coronaria.phantoms.ct_anatomy import read_tree

    return read_tree(file)


@lru_cache(maxsize=sum(PATIENTS.values()))
def _patient(anatomy: Anatomy, split: Split, index: int) -> Sequence[Packed]:
    from coronaria.phantoms.ct_pictures import draw_pictures

    rng = np.random.default_rng([list(PATIENTS).index(split), index])
    pictures = draw_pictures(rng, anatomy.tree(split, index), anatomy.chest, VIEWS, varied=split == "train")
    return [
        (image, np.bitwise_or.reduce([labels[each.name] << bit for bit, each in enumerate(TARGETS)]), worst)
        for image, labels, worst in pictures
    ]
