"""`segment`: a model's masks and polygons for any images, with nothing measured."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.coco_writing import CocoFile
from coronaria.datasets.folder import folded, stem
from coronaria.datasets.polygons import annotate
from coronaria.errors import InputError, UsageError
from coronaria.files import Paths, printable, several
from coronaria.models.card import Target
from coronaria.models.model import Model, load_model
from coronaria.models.regions import Region, find_regions
from coronaria.outputs import OutFolder
from coronaria.scans.kinds import kind_of
from coronaria.scans.read import read_scan
from coronaria.scans.walk import walk
from coronaria.scans.write import encode_picture

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".dcm")
"""A file so named is meant as an image, so it is reported when it is none, not skipped."""


@dataclass(frozen=True, slots=True)
class Segmented:
    images: int
    coco_files: dict[str, Path]
    """By target."""
    failures: tuple[str, ...]
    """A line for each file that could not be read."""


def segment(
    images: Paths,
    *,
    model: Model | Paths,
    out: str | Path,
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Segmented:
    """Write `out/<target>/<stem>.png` and `out/<target>.coco.json` for files and folders of images.

    `track` wraps the list of files, as a progress bar does.
    """
    model = model if isinstance(model, Model) else load_model(model)
    if not model.targets:
        raise UsageError("--model: this model draws no masks; add a segmenting model with another --model")
    folder = OutFolder(Path(out))
    given = [Path(each) for each in several(images)]
    files = _image_files(given, [] if folder.is_new else [folder.path / name for name in model.targets])
    stems = _distinct_stems(files)
    made_by = ", ".join(dict.fromkeys(use.name for use in model.uses()))
    cocos = {name: CocoFile(target, made_by) for name, target in model.targets.items()}
    folder.check(coco.name for coco in cocos.values())
    folder.check(f"{target}/{name}.png" for target in cocos for name in stems.values())
    count, failures = 0, list[str]()
    for path in track(files):
        shown = path.name if stems[path] == stem(path) else path.as_posix()
        for frame, image in _frames(path, failures):
            for name, found in model.predict(image, model.targets).maps.items():
                regions = find_regions(found)
                mask = f"{name}/{stems[path]}{f'_frame{frame:04}' if frame else ''}.png"
                folder.write(mask, encode_picture(_mask(regions, found.target, image.shape)))
                cocos[name].add(
                    printable(shown), image.shape, annotate(regions), frame=frame, mask=printable(mask)
                )
            count += 1
    written = {name: folder.write(coco.name, coco.content()) for name, coco in cocos.items() if count}
    return Segmented(count, written, tuple(failures))


def _image_files(given: Sequence[Path], own_folders: Sequence[Path]) -> list[Path]:
    named = set(given)
    own = {folder.resolve() for folder in own_folders}

    def is_image(path: Path) -> bool:
        if path in named:
            return True
        if path.parent.resolve() in own and path.parent not in named:
            return False
        try:
            return path.suffix.lower() in _PICTURE_SUFFIXES or (
                path.name != "DICOMDIR" and bool(kind_of(path))
            )
        except InputError:
            return True

    files = {os.path.abspath(path): path for path in walk(given) if is_image(path)}  # noqa: PTH100
    if not files:
        raise UsageError(
            f"{', '.join(map(str, given))}: no images found; give pictures, DICOM files or videos"
        )
    return list(files.values())


def _distinct_stems(files: Sequence[Path]) -> dict[Path, str]:
    """Files that share a stem each get a hash of their path, so that no mask replaces another."""
    uses = Counter(folded(stem(path)) for path in files)
    return {
        path: stem(path)
        if uses[folded(stem(path))] == 1
        else f"{stem(path)}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
        for path in files
    }


def _frames(path: Path, failures: list[str]) -> Iterator[tuple[int | None, Array]]:
    """Yield a file's pictures, numbered where there are several, and note what cannot be read."""
    try:
        frames = read_scan(path).frames
    except InputError as error:
        failures.append(str(error))
        return
    for index in range(len(frames)):
        try:
            yield index + 1 if len(frames) > 1 else None, frames[index]
        except InputError as error:
            failures.append(str(error))


def _mask(regions: Iterable[Region], target: Target, shape: tuple[int, ...]) -> ByteArray:
    mask = np.zeros(shape[:2], np.uint8)
    for region in regions:
        mask[region.mask] = region.category.id if target.classes else 255
    return mask
