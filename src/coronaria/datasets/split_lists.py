"""Splits that are given as `train.txt`, `val.txt` and `test.txt`, with an image's name to a line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coronaria.datasets.finder import ImageFinder
from coronaria.datasets.folder import Folder, read_text, split_named
from coronaria.datasets.samples import Sample, Split
from coronaria.errors import InputError


def with_listed_splits(folder: Folder, samples: Sequence[Sample]) -> Sequence[Sample]:
    """A split that a folder or a COCO file names stands: CVAT lists every image in `train.txt`."""
    lists = {path: split for path in folder.with_suffix(".txt") if (split := split_named(path.stem))}
    if not lists or any(sample.split for sample in samples):
        return samples
    finder = ImageFinder(dict.fromkeys(sample.path for sample in samples if sample.path))
    splits: dict[Path | None, Split] = {}
    for path, split in lists.items():
        for line in filter(None, map(str.strip, read_text(path).splitlines())):
            if (image := finder.find(line, path)) and splits.setdefault(image, split) != split:
                raise InputError(f"{path}: {line} is listed for {splits[image]} too; keep it in one split")
    return [replace(sample, split=splits.get(sample.path)) for sample in samples]
