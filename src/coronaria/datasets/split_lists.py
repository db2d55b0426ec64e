"""Splits that are given as `train.txt`, `val.txt` and `test.txt`, with an image's name to a line."""

from dataclasses import replace
from pathlib import Path

from coronaria.datasets.finder import ImageFinder
from coronaria.datasets.folder import Folder, read_text, split_named
from coronaria.datasets.samples import LabelledSet, Split
from coronaria.errors import InputError


def with_listed_splits(folder: Folder, found: LabelledSet) -> LabelledSet:
    """A split that a folder or a COCO file names stands: CVAT lists every image in `train.txt`."""
    lists = {path: split for path in folder.with_suffix(".txt") if (split := split_named(path.stem))}
    if not lists or any(sample.split for sample in found.samples):
        return found
    finder = ImageFinder(dict.fromkeys(sample.path for sample in found.samples if sample.path))
    splits: dict[Path | None, Split] = {}
    notes = list(found.notes)
    for path, split in lists.items():
        images, missing = listed_images(path, finder)
        notes += missing
        for image, line in images.items():
            if splits.setdefault(image, split) != split:
                raise InputError(f"{path}: {line} is listed for {splits[image]} too; keep it in one split")
    samples = tuple(replace(sample, split=splits.get(sample.path)) for sample in found.samples)
    return replace(found, samples=samples, notes=tuple(notes))


def listed_images(path: Path, finder: ImageFinder) -> tuple[dict[Path, str], list[str]]:
    """Return each image with the line that names it, and a note if some lines name none."""
    found = {line: finder.find(line, path) for line in map(str.strip, read_text(path).splitlines()) if line}
    missing = sum(image is None for image in found.values())
    notes = [f"{missing} of the {len(found)} lines in {path.name} name no labelled image."] if missing else []
    return {image: line for line, image in found.items() if image}, notes
