"""Images beside their masks: `masks/`, one folder for each class, or names such as `7_gt.png`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.classes import Meaning, Vocabulary
from coronaria.datasets.folder import (
    IMAGE_FOLDER,
    Folder,
    folded,
    index_by,
    open_frames,
    refuse_unlabelled,
    stem,
)
from coronaria.datasets.mask_values import MaskValues, read_mask_values
from coronaria.datasets.samples import LabelledSet, Sample
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.scans.labels import picture_size

_MASK_WORD = r"gt|ground_?truth|masks?|labels?|labelmaps?|seg|segs|segmentations?|annotations?"
_MASK_FOLDER = re.compile(rf"({_MASK_WORD})(tr|ts)?")
_MASK_SUFFIX = re.compile(rf"([-_. ]({_MASK_WORD}))+$")
_FULL_SCALE = {"1", "255", "65535", "#ffffff"}
_MOST_OF_A_PICTURE = 0.7


@dataclass(frozen=True, slots=True)
class _Mask:
    path: Path
    layer: str
    """The class that its folder names, or nothing."""
    names: Mapping[int, str]
    named: frozenset[int]
    drawn_frames: tuple[int, ...]
    frames: int
    covered: float
    """The share of its pixels that are not 0."""


_Meanings = dict[int, Meaning]


def read_masks(folder: Folder, vocabulary: Vocabulary) -> LabelledSet | None:
    pairs = _pair(folder)
    if not pairs:
        return None
    masks = {image: [_survey(image, *each) for each in found] for image, found in pairs.items()}
    layers = defaultdict(list)
    for mask in (mask for found in masks.values() for mask in found):
        layers[mask.layer].append(mask)
    meanings: dict[Path, _Meanings] = {}
    targets: dict[str, list[Target]] = {}
    for layer, members in layers.items():
        targets[layer], meant = _interpret(layer, members, vocabulary)
        meanings |= meant
    samples = []
    for image, found in masks.items():
        labelled = {target.name for mask in found for target in targets[mask.layer]}
        samples += _samples(
            folder, image, found, {mask.path: meanings[mask.path] for mask in found}, labelled
        )
    return folder.labelled_set(samples, (target for each in targets.values() for target in each))


def _pair(folder: Folder) -> dict[Path, list[tuple[Path, str]]]:
    """Give each image its masks, each with the class that its folder names."""

    def key(path: Path) -> tuple[str, ...]:
        folders = (folded(part) for part in folder.parts(path)[:-1] if not IMAGE_FOLDER.fullmatch(part))
        return *folders, folded(stem(path))

    def is_mask(path: Path) -> bool:
        return bool(_MASK_SUFFIX.search(key(path)[-1])) or path.name.lower().endswith(".seg.nrrd")

    plain = [path for path in folder.images if not is_mask(path)]
    in_folders = [path for path in plain if any(map(IMAGE_FOLDER.fullmatch, folder.parts(path)[:-1]))]
    images = index_by(
        in_folders or (path for path in plain if not any(map(_MASK_FOLDER.fullmatch, key(path)[:-1]))),
        # nnU-Net ends an image's name, but not its mask's, with the channel.
        lambda path: (
            *key(path)[:-1],
            key(path)[-1].removesuffix("_0000" * path.parent.name.startswith("imagesT")),
        ),
    )
    pairs: dict[Path, list[tuple[Path, str]]] = {image: [] for image in images.values()}
    strays = []
    for path in (path for path in folder.images if path not in pairs):
        folders = [part for part in key(path)[:-1] if not _MASK_FOLDER.fullmatch(part)]
        places = [
            (folders, ""),
            *((folders[:at] + folders[at + 1 :], part) for at, part in enumerate(folders)),
        ]
        names = (key(path)[-1], _MASK_SUFFIX.sub("", key(path)[-1]))
        for image, layer in (
            (images.get((*place, name)), layer) for place, layer in places for name in names
        ):
            if image:
                if twin := next((other for other, its in pairs[image] if its == layer), None):
                    raise InputError(f"{path}: {twin} is a mask of {image.name} too; keep one")
                pairs[image].append((path, layer))
                break
        else:
            strays.append(path)
    if not any(pairs.values()):
        return {}
    refuse_unlabelled((image for image, found in pairs.items() if not found), "add a mask of the same name")
    places_of_masks = {path.parent for found in pairs.values() for path, _ in found}
    if orphan := next((path for path in strays if path.parent in places_of_masks), None):
        raise InputError(
            f"{orphan}: this mask has no image; add an image of the same name, or move the mask away"
        )
    return pairs


def _survey(image: Path, path: Path, layer: str) -> _Mask:
    mask = _aligned(image, path)
    drawn = np.flatnonzero(mask.values.any(axis=(1, 2)))
    covered = np.count_nonzero(mask.values) / mask.values.size
    return _Mask(path, layer, mask.names, mask.named, tuple(drawn.tolist()), len(mask.values), covered)


def _aligned(image: Path, path: Path) -> MaskValues:
    """Read a mask on its image's grid."""
    mask = read_mask_values(path)
    scan = open_frames(image)
    shape = (len(scan.frames), *(scan.frames[0].shape[:2] if len(scan.frames) > 1 else picture_size(image)))
    if scan.affine_mm is not None and mask.affine_mm is not None:
        values = _turned(mask.values, np.linalg.solve(mask.affine_mm, scan.affine_mm), shape, path)
        mask = MaskValues(values, mask.names, mask.named)
    if mask.values.shape != shape:
        sizes = [
            "x".join(map(str, each[: None if each[0] > 1 else 0 : -1])) for each in (mask.values.shape, shape)
        ]
        raise InputError(
            f"{path}: its size is {sizes[0]}, but that of {image} is {sizes[1]}; save both alike"
        )
    return mask


def _turned(values: Array, image_to_mask: Array, shape: tuple[int, ...], path: Path) -> Array:
    """Undo the swapped axes and the crop with which Slicer and ITK-SNAP save a mask."""
    whole = np.rint(image_to_mask[:3]).astype(int)
    if np.abs(image_to_mask[:3] - whole).max() > 0.05 or (np.abs(whole[:, :3]).sum(axis=0) != 1).any():
        raise InputError(
            f"{path}: its voxels differ in size or place from its image's; export it on that grid"
        )
    corners = np.linalg.solve(whole[:, :3], (np.array([[0, 0, 0], values.shape]).T - 0.5) - whole[:, 3:])
    start, end = np.rint(np.sort(corners, axis=1) + 0.5).astype(int).T
    if (start < 0).any() or (end > shape).any():
        raise InputError(f"{path}: its size or place is not its image's; export it on the image's grid")
    axes = np.abs(whole[:, :3]).argmax(axis=0)
    turned = np.flip(values.transpose(axes), np.flatnonzero(whole[axes, [0, 1, 2]] < 0).tolist())
    return np.pad(turned, np.stack([start, shape - end], axis=1))


def _interpret(
    layer: str, masks: Sequence[_Mask], vocabulary: Vocabulary
) -> tuple[list[Target], dict[Path, _Meanings]]:
    """Decide for a whole folder, since one file seldom shows all of its values."""
    unnamed = {name for mask in masks for value, name in mask.names.items() if value not in mask.named}
    one_class = len(unnamed) <= 1 or (unnamed <= _FULL_SCALE and all(len(mask.names) <= 1 for mask in masks))
    target = vocabulary.target(layer) if layer else vocabulary.first
    own: Meaning | None = None
    if layer and (vocabulary.maps(layer) or not (target and target.classes)):
        own = vocabulary.meaning(layer, masks[0].path)
        if own is None:
            return [], {mask.path: {} for mask in masks}
        target = own.target
    elif target and not target.classes:
        own = Meaning(target, target.category_id)

    def meaning(mask: _Mask, value: int, name: str) -> Meaning | None:
        if own and layer and not zero:
            return own
        if vocabulary.maps(name) or value in mask.named:
            return vocabulary.meaning(name, mask.path)
        if target and value in (category.id for category in target.classes):
            return Meaning(target, value)
        if own and one_class:
            return own
        raise vocabulary.unknown(name, mask.path)

    zero = {
        0: name
        for name in ("0", "#000000")
        if vocabulary.maps(name) and vocabulary.meaning(name, masks[0].path)
    }
    if one_class and not zero and np.median([mask.covered for mask in masks]) > _MOST_OF_A_PICTURE:
        raise InputError(
            f"{masks[0].path}: the masks cover most of their images; if the labels are drawn in black, "
            f'invert them or give --classes {{"0": "{vocabulary.first.name}", "255": "background"}}'
        )
    meanings = {
        mask.path: {
            value: meant
            for value, name in {**zero, **mask.names}.items()
            if (meant := meaning(mask, value, name))
        }
        for mask in masks
    }
    used = dict.fromkeys(meant.target for each in meanings.values() for meant in each.values())
    return list(used) or ([target] if target else []), meanings


def _samples(
    folder: Folder,
    image: Path,
    masks: Sequence[_Mask],
    meanings: Mapping[Path, _Meanings],
    labelled: set[str],
) -> Iterator[Sample]:
    count = masks[0].frames
    # An empty slice of a volume shows no vessel; an empty frame of a cine was not drawn on.
    drawn = sorted({frame for mask in masks for frame in mask.drawn_frames})
    for index in range(count) if count == 1 or open_frames(image).in_hounsfield else drawn:
        yield folder.sample(
            image,
            index + 1 if count > 1 else None,
            targets=frozenset(labelled),
            read_labels=partial(_read_labels, image, meanings, labelled, index),
        )


def _read_labels(
    image: Path, meanings: Mapping[Path, _Meanings], labelled: set[str], index: int
) -> dict[str, ByteArray]:
    labels: dict[str, ByteArray] = {}
    for path, meant in meanings.items():
        values = _recent(image, path, path.stat().st_mtime_ns if path.is_file() else 0).values[index]
        labels = labels or {name: np.zeros(values.shape, np.uint8) for name in sorted(labelled)}
        for value, meaning in meant.items():
            labels[meaning.target.name][values == value] = meaning.label
    return labels


@lru_cache(maxsize=4)
def _recent(image: Path, path: Path, _stamp: int) -> MaskValues:
    return _aligned(image, path)
