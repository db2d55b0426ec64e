"""COCO files: polygons, run-length masks and boxes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from coronaria.arrays import BoolArray
from coronaria.datasets.classes import Meaning, Vocabulary
from coronaria.datasets.finder import ImageFinder
from coronaria.datasets.folder import Folder, folded, open_frames, read_text, refuse_unlabelled, split_named
from coronaria.datasets.mask_pairs import without_masks
from coronaria.datasets.polygons import outline, rectangle
from coronaria.datasets.samples import MODEL_LABELLED, Annotation, LabelledSet, Split
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.scans.labels import picture_size

_Picture = tuple[Path, int | None]
"""A file, and which of its frames where it has several."""


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    frame: int | None = None
    patient: int | str | None = None
    patient_id: int | str | None = None


class _Runs(msgspec.Struct):
    counts: str | list[int]
    size: tuple[int, int]


class _Object(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float]] | _Runs | None = None
    bbox: list[float] | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: int | str


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Object]
    categories: list[_Category]
    info: object = None


def read_coco(folder: Folder, vocabulary: Vocabulary) -> LabelledSet | None:
    """Read every COCO file below a folder. Files that label other targets on the same images are joined."""
    files = {path: file for path in folder.with_suffix(".json") if (file := _parse(path))}
    if not files:
        return None
    finder = ImageFinder(folder.images)
    meanings = {path: _meanings(path, file, vocabulary) for path, file in files.items()}
    labelled = _labelled_targets(folder, meanings)
    drawn: dict[_Picture, dict[str, list[Annotation]]] = defaultdict(dict)
    targets: dict[_Picture, list[Target]] = defaultdict(list)
    splits: dict[_Picture, Split | None] = {}
    patients: dict[_Picture, str] = {}
    for path, file in files.items():
        objects = _objects_by_image(path, file)
        for entry in file.images:
            if (image := finder.find(entry.file_name, path)) is None:
                raise InputError(
                    f"{path}: its image {entry.file_name} is missing; put it in the set's folder"
                )
            split = split_named(path.name.split(".")[0]) or folder.split(path) or folder.split(image)
            key = image, entry.frame
            if splits.setdefault(key, split) != split or set(labelled[path]) & set(targets[key]):
                raise InputError(f"{path}: {image} is listed twice, here or in another COCO file; keep one")
            shape = _checked_size(path, image, entry)
            targets[key] += labelled[path]
            if (patient := entry.patient if entry.patient_id is None else entry.patient_id) is not None:
                patients[key] = str(patient)
            for each in objects[str(entry.id)]:
                meaning = meanings[path][str(each.category_id)]
                if meaning and (annotation := _annotation(each, meaning, shape, f"{path}: {image.name}")):
                    drawn[key].setdefault(meaning.target.name, []).append(annotation)
    listed = {image for image, _ in splits}
    places = {image.parent for image in listed}
    unlisted = (image for image in without_masks(folder) if image.parent in places and image not in listed)
    refuse_unlabelled(unlisted, "list it in the COCO file")
    samples = (
        folder.drawn_sample(
            key[0], drawn[key], targets[key], frame=key[1], split=split, patient=patients.get(key)
        )
        for key, split in splits.items()
    )
    found = folder.labelled_set(samples, (target for each in labelled.values() for target in each))
    by_model = any(MODEL_LABELLED in str(file.info) for file in files.values())
    return replace(found, labels=MODEL_LABELLED) if by_model else found


def category_names(path: Path) -> set[str]:
    """Return every category that a COCO file lists, used or not."""
    file = _parse(path)
    return {str(category.name) for category in file.categories} if file else set()


def _parse(path: Path) -> _File | None:
    content = read_text(path)
    if '"images"' not in content or '"annotations"' not in content:
        return None
    try:
        return msgspec.json.decode(content, type=_File, strict=False)
    except msgspec.MsgspecError as error:
        raise InputError(f"{path}: not a valid COCO file ({error}); export it again") from error


def _meanings(path: Path, file: _File, vocabulary: Vocabulary) -> dict[str, Meaning | None]:
    """Of the categories in use: ARCADE lists both tasks' in each file, and Roboflow adds a dummy."""
    names = {str(category.id): str(category.name) for category in file.categories}
    used = dict.fromkeys(str(each.category_id) for each in file.annotations)
    if missing := used.keys() - names.keys():
        raise InputError(f"{path}: unknown class {min(missing)}; add that id to its categories")
    if not used and len(names) == 1:
        used = dict.fromkeys(names)
    return {key: vocabulary.meaning(names[key], path) for key in used}


def _labelled_targets(
    folder: Folder, meanings: Mapping[Path, Mapping[str, Meaning | None]]
) -> dict[Path, list[Target]]:
    """Files that differ only in their split are one labelling, so a target absent from one is absent."""

    def labelling(path: Path) -> tuple[str, ...]:
        words = (*folder.parts(path)[:-1], *path.name.split("."))
        # ARCADE names its tasks within the split's name, as in `seg_train` and `sten_train`.
        tasks = (task for word in words if split_named(word) for task in re.findall("seg|sten", folded(word)))
        return *(word for word in words if not split_named(word)), *sorted(set(tasks))

    targets: dict[tuple[str, ...], dict[Target, None]] = defaultdict(dict)
    for path, each in meanings.items():
        targets[labelling(path)] |= {meaning.target: None for meaning in each.values() if meaning}
    return {path: list(targets[labelling(path)]) for path in meanings}


def _objects_by_image(path: Path, file: _File) -> dict[str, list[_Object]]:
    objects: dict[str, list[_Object]] = {str(entry.id): [] for entry in file.images}
    if len(objects) < len(file.images):
        raise InputError(f"{path}: two images have the same id; number them anew after merging files")
    for each in file.annotations:
        if str(each.image_id) not in objects:
            raise InputError(
                f"{path}: an annotation is of image {each.image_id}, which it lacks; export it again"
            )
        objects[str(each.image_id)].append(each)
    return objects


def _checked_size(path: Path, image: Path, entry: _Image) -> tuple[int, int]:
    rows, columns = picture_size(image)
    frames = len(open_frames(image).frames)
    if not 1 <= (entry.frame or int(frames == 1)) <= frames:
        raise InputError(
            f"{path}: {image.name} has {frames} frames; add its `frame`, from 1, to the image's entry"
        )
    if (entry.height or rows, entry.width or columns) != (rows, columns):
        raise InputError(
            f"{image}: its size is {columns}x{rows}, but {path} labels it at {entry.width}x{entry.height}; "
            "give the image that was labelled"
        )
    return rows, columns


def _annotation(each: _Object, meaning: Meaning, shape: tuple[int, int], where: str) -> Annotation | None:
    if isinstance(each.segmentation, _Runs):
        polygons = outline(_decode_runs(each.segmentation, shape, where))
    elif each.segmentation and any(each.segmentation):
        if any(len(flat) % 2 for flat in each.segmentation):
            raise InputError(f"{where} has a polygon with an odd count of numbers; export it again")
        polygons = tuple(np.reshape(flat, (-1, 2)) for flat in each.segmentation if len(flat) >= 6)
    elif each.bbox and len(each.bbox) == 4:
        return Annotation(meaning.class_id, (rectangle(*each.bbox),), is_box=True)
    else:
        raise InputError(f"{where} has an annotation with neither outline nor box; export it again")
    return Annotation(meaning.class_id, polygons) if polygons else None


def _decode_runs(runs: _Runs, shape: tuple[int, int], where: str) -> BoolArray:
    counts = _inflate(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if runs.size != shape or sum(counts) != shape[0] * shape[1] or min(counts) < 0:
        raise InputError(f"{where} has a run-length mask of another size than the image; export it again")
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(shape, order="F")


def _inflate(text: str) -> list[int]:
    """Undo COCO's compression: signed numbers in groups of five bits, each relative to the last but one."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20 or shift > 40:
            value -= (bits & 0x10) << (shift - 4)
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
