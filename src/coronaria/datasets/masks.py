"""Images beside their masks, as samples."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.classes import Meaning, Vocabulary
from coronaria.datasets.folder import Folder, open_frames
from coronaria.datasets.mask_pairs import pair_masks
from coronaria.datasets.mask_values import MaskValues, read_mask_values
from coronaria.datasets.samples import LabelledSet, Sample
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.scans.labels import picture_size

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
    pairs = pair_masks(folder)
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
    samples: list[Sample] = []
    for image, found in masks.items():
        labelled = {target.name for mask in found for target in targets[mask.layer]}
        samples += _samples(
            folder, image, found, {mask.path: meanings[mask.path] for mask in found}, labelled
        )
    return folder.labelled_set(samples, (target for each in targets.values() for target in each))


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
        raise InputError(
            f"{path}: its size is {_size(mask.values.shape)}, but that of {image} is {_size(shape)}; "
            "save both alike"
        )
    return mask


def _size(shape: tuple[int, ...]) -> str:
    frames, rows, columns = shape
    return f"{columns}x{rows}" + (f"x{frames}" if frames > 1 else "")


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
    turned = np.flip(values.transpose(axes), tuple(np.flatnonzero(whole[axes, [0, 1, 2]] < 0)))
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

    # 0 is background, unless `--classes` says that the labels are drawn in black.
    black = [name for name in ("0", "#000000") if vocabulary.maps(name)]
    zero = next(({0: name} for name in black if vocabulary.meaning(name, masks[0].path)), {})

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

    fullest = max(masks, key=lambda mask: mask.covered)
    if one_class and not zero and fullest.covered > _MOST_OF_A_PICTURE:
        raise InputError(
            f"{fullest.path}: this mask covers most of its image; if it is drawn in black, invert it or, "
            f'if all are, give --classes {{"0": "{vocabulary.first.name}", "255": "background"}}'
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
