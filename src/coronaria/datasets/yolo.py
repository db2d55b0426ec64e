"""YOLO's text files: a box or a polygon to a line, in fractions of the picture."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from coronaria.arrays import IntArray
from coronaria.datasets.classes import STENOSIS, Meaning, Vocabulary
from coronaria.datasets.folder import (
    IMAGE_FOLDER,
    Folder,
    folded,
    index_by,
    read_text,
    refuse_unlabelled,
    stem,
)
from coronaria.datasets.polygons import rectangle
from coronaria.datasets.samples import Annotation, LabelledSet
from coronaria.datasets.yolo_settings import class_names, read_settings, with_stated_splits
from coronaria.errors import InputError
from coronaria.scans.labels import picture_size

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names")
_BOX_NUMBERS = (4, 5)
"""Centre and size, then the confidence where a model wrote the line."""

_Line = tuple[str, list[float]]


def read_yolo(folder: Folder, vocabulary: Vocabulary) -> LabelledSet | None:
    def key(path: Path) -> tuple[str, ...]:
        folders = map(folded, folder.parts(path)[:-1])
        places = (part for part in folders if part != "labels" and not IMAGE_FOLDER.fullmatch(part))
        return *places, folded(stem(path))

    texts = {key(path): path for path in folder.with_suffix(".txt")}
    files = {image: texts[key(image)] for image in folder.images if key(image) in texts}
    if not files:
        return None
    index_by(files, key)
    places = {image.parent for image in files}
    among_images = (
        image for image in folder.images if image.parent in places or folder.in_image_folder(image)
    )
    refuse_unlabelled(
        (each for each in among_images if each not in files), "add its .txt file, empty if it is normal"
    )
    paired = set(files.values())
    for path in texts.values():
        if path not in paired and "labels" in folder.parts(path) and path.name not in _NAME_LISTS:
            raise InputError(
                f"{path}: this label has no image; add an image of the same name, or move it away"
            )
    lines = {image: list(_read_lines(path)) for image, path in files.items()}
    settings = read_settings(folder)
    names = class_names(settings) or _listed_names(folder)
    meanings = _meanings({files[image]: each for image, each in lines.items()}, names, vocabulary)
    targets = [meaning.target for meaning in meanings.values() if meaning]
    samples = []
    for image, each in lines.items():
        annotations = defaultdict(list)
        size = np.array(picture_size(image)[::-1])
        for index, numbers in each:
            if meaning := meanings[index]:
                annotations[meaning.target.name].append(_annotation(meaning, numbers, size))
        samples.append(folder.drawn_sample(image, annotations, targets))
    return with_stated_splits(folder, settings, folder.labelled_set(samples, targets))


def _read_lines(path: Path) -> Iterator[_Line]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            index, *numbers = map(float, line.split())
        except ValueError:
            index, numbers = -1, []
        whole = len(numbers) in _BOX_NUMBERS or len(numbers) >= 6
        if not (whole and index.is_integer() and all(-0.1 <= each <= 1.1 for each in numbers)):
            raise InputError(
                f"{path}: line {number} is no YOLO label; give a class number, then a box's centre and size "
                "or a polygon's corners, as fractions from 0 to 1 with spaces between them"
            )
        yield str(int(index)), numbers


def _listed_names(folder: Folder) -> dict[str, str]:
    for path in folder.files:
        if path.name in _NAME_LISTS:
            return {str(index): name for index, name in enumerate(read_text(path).strip().splitlines())}
    return {}


def _meanings(
    lines: Mapping[Path, list[_Line]], names: Mapping[str, str], vocabulary: Vocabulary
) -> dict[str, Meaning | None]:
    first_use = {index: path for path, each in reversed(list(lines.items())) for index, _ in each}
    meanings = {}
    for index, path in sorted(first_use.items()):
        if index in names and (vocabulary.knows(names[index]) or not vocabulary.maps(index)):
            meanings[index] = vocabulary.meaning(names[index], path)
        elif vocabulary.maps(index):
            meanings[index] = vocabulary.meaning(index, path)
        elif names or first_use.keys() != {"0"}:
            raise vocabulary.unknown(index, path)
        else:
            # A box says nothing of a vessel's outline, so one unnamed class of boxes marks lesions.
            boxes = all(len(numbers) in _BOX_NUMBERS for each in lines.values() for _, numbers in each)
            meanings[index] = vocabulary.meaning((STENOSIS if boxes else vocabulary.first).name, path)
    return meanings


def _annotation(meaning: Meaning, numbers: list[float], size: IntArray) -> Annotation:
    points = np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2)) * size
    if len(numbers) not in _BOX_NUMBERS:
        return Annotation(meaning.class_id, (points,))
    centre, extent = points
    return Annotation(meaning.class_id, (rectangle(*(centre - extent / 2), *extent),), is_box=True)
