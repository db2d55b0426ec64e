"""YOLO's `data.yaml`: the names of the classes, and the folders or lists that make up each split."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from coronaria.datasets.classes import read_yaml
from coronaria.datasets.finder import ImageFinder
from coronaria.datasets.folder import IMAGE_FOLDER, Folder, folded, split_named
from coronaria.datasets.samples import LabelledSet, Sample, Split
from coronaria.datasets.split_lists import listed_images
from coronaria.errors import InputError
from coronaria.scans.opening import absolute, exists

Settings = Mapping[Path, Mapping[str, Any]]
"""By the file that holds them."""

_USUAL_NAME = "data*.y*ml"


class _Claim(NamedTuple):
    file: Path
    splits: list[Split]
    images: frozenset[Path]

    def split_of(self, sample: Sample) -> Split | None:
        """Ultralytics demands a `val`, so a set without one repeats another split's images there."""
        if len(self.splits) == 1:
            return self.splits[0]
        return sample.split or (None if "train" in self.splits else "val")

    @property
    def scope(self) -> Path:
        """The folder of which the file speaks."""
        return Path(os.path.commonpath([self.file, *self.images]))


def read_settings(folder: Folder) -> Settings:
    """Look above the folder too, for a user who gives one split of a set."""
    inside = folder.with_suffix(".yaml", ".yml")
    above = [path for root in folder.roots[1:] for path in root.resolve().glob(_USUAL_NAME)]
    for paths in ([path for path in (*inside, *above) if path.match(_USUAL_NAME)], inside):
        read = {path: each for path in paths if isinstance(each := read_yaml(path), dict)}
        if found := {path: each for path, each in read.items() if each.keys() & {"names", "nc"}}:
            return found
    return {}


def class_names(settings: Settings) -> dict[str, str]:
    """Return the names by their numbers, which mean the same throughout a set."""
    names: dict[str, str] = {}
    for path, each in settings.items():
        given = each.get("names")
        for index, name in given.items() if isinstance(given, dict) else enumerate(_several(given)):
            if (first := names.setdefault(str(index), str(name))) != str(name):
                raise InputError(
                    f"{path}: class {index} is {name!r} here and {first!r} in another YAML file; "
                    "give each set's folder by itself"
                )
    return names


def with_stated_splits(folder: Folder, settings: Settings, found: LabelledSet) -> LabelledSet:
    """Put each image in the split that `train`, `val` or `test` gives it, and count those left out."""
    if not settings:
        return found
    claims, notes = _claims(folder, settings, [sample.path for sample in found.samples if sample.path])
    stated = {(claim.scope, split) for claim in claims for split in claim.splits}
    samples = []
    for sample in found.samples:
        splits = [split for place, split in stated if sample.path and place in sample.path.parents]
        if own := [claim for claim in claims if sample.path in claim.images]:
            samples.append(replace(sample, split=_agreed(sample, own)))
        elif not splits or (sample.split and sample.split not in splits):
            samples.append(sample)
    if lost := len(found.samples) - len(samples):
        notes.append(f"Left out {lost} images that {claims[0].file.name} puts in no split.")
    return replace(found, samples=tuple(samples), notes=(*found.notes, *notes))


def _several(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]


def _entries(settings: Mapping[str, Any]) -> Iterator[tuple[Split, str]]:
    """CVAT spells the keys `Train`, `Validation` and `Test`."""
    for key, value in settings.items():
        if split := split_named(key):
            yield from ((split, each) for each in _several(value) if each not in ("null", "~"))


def _claims(folder: Folder, settings: Settings, images: Sequence[Path]) -> tuple[list[_Claim], list[str]]:
    """Return the images of each split, and a note on each entry that leads to none."""
    finder, key_of = ImageFinder(images), cache(_key)
    lists = {_key(path): path for path in folder.with_suffix(".txt")}
    below: dict[str, list[Path]] = defaultdict(list)
    for image in images:
        for place in image.parents:
            below[key_of(place)].append(image)
    claimed: dict[tuple[Path, Split], set[Path]] = defaultdict(set)
    notes: list[str] = []
    for file in (path for path in folder.files if path in settings):
        for split, entry in _entries(settings[file]):
            places = _places(file.parent, str(settings[file].get("path", "")), entry)
            key = next((key for key in map(_key, places) if key in below or key in lists), "")
            paths = below.get(key, [])
            if key in lists:
                listed, missing = listed_images(lists[key], finder)
                paths, notes = [*listed], [*notes, *missing]
            if paths:
                claimed[file, split].update(paths)
            else:
                notes.append(
                    f"{file.name} has {entry} for {split}, which is no labelled part of this folder."
                )
    claims: dict[tuple[Path, frozenset[Path]], list[Split]] = defaultdict(list)
    for (file, split), own in claimed.items():
        claims[file, frozenset(own)].append(split)
    return [_Claim(file, splits, own) for (file, own), splits in claims.items()], notes


def _key(path: Path) -> str:
    return folded(str(absolute(path)))


def _places(beside: Path, root: str, entry: str) -> Iterator[Path]:
    """Yield what an entry may mean. Its start is often another machine's, or Roboflow's needless `..`."""
    given = PureWindowsPath(root, entry)
    parts = given.parts[bool(given.anchor) :]
    yield (whole := beside.joinpath(*parts))
    if given.anchor or not exists(whole):
        for ending in ("/".join(parts[start:]) for start in range(1, len(parts))):
            # Of `test/images`, a bare `images` would be the whole set.
            if not IMAGE_FOLDER.fullmatch(ending) or PureWindowsPath(entry).parts == (ending,):
                yield beside / ending


def _agreed(sample: Sample, claims: Sequence[_Claim]) -> Split | None:
    splits = [claim.split_of(sample) for claim in claims]
    if len(named := dict.fromkeys(each or "train" for each in splits)) > 1:
        raise InputError(
            f"{claims[-1].file}: {sample.where} is in {' and '.join(named)}; keep it in one split"
        )
    return splits[0]
