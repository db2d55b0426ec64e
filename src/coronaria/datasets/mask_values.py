"""What a mask file holds: 0/1, 0/255 with grey edges, class numbers, colours or named segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.scans.kinds import kind_of
from coronaria.scans.pictures import open_picture
from coronaria.scans.volumes import read_volume

WHITE = 255
DISTINCT_COLOURS = 64
"""Colours closer than this, in RGB, are one paint that compression or smoothing has shaded."""
MAX_CLASSES = 64
MAX_GREY_CLASSES = 4


@dataclass(frozen=True, slots=True)
class MaskValues:
    values: Array
    """Frames by rows by columns."""
    names: dict[int, str]
    """Of each value but 0: its number, its colour as #rrggbb, or its segment's name."""
    named: frozenset[int] = frozenset()
    """The values that the labeller gave a name."""
    affine_mm: FloatArray | None = None


def is_default_name(name: str) -> bool:
    """Tell whether a tool named the segment, and not its labeller."""
    return bool(re.fullmatch(r"((segment|label|mask)[ _]?\d*)?", name, re.IGNORECASE))


def read_mask_values(path: Path) -> MaskValues:
    if kind_of(path) == "volume":
        volume = read_volume(path)
        values = _whole_numbers(volume.voxels, path)
        given = {value: name for value, name in volume.names.items() if not is_default_name(name)}
        return MaskValues(values, _numbers(values, path) | given, frozenset(given), volume.affine_mm)
    if kind_of(path) != "picture":
        raise InputError(f"{path}: not a mask; give a picture, NIfTI, NRRD or DICOM SEG file")
    frames, names = zip(*(_one_picture(frame, path) for frame in _pictures(path)), strict=True)
    if len({frame.shape for frame in frames}) > 1:
        raise InputError(f"{path}: its pages differ in size; save each at its image's size")
    return MaskValues(np.stack(frames), {value: name for each in names for value, name in each.items()})


def _pictures(path: Path) -> Iterator[Array]:
    """Yield the values as stored, or the colours where a palette's black background is not index 0."""
    for index, stored in enumerate(open_picture(path, intact=True)[0]):
        if stored.ndim == 2 and _is_mostly_drawn(stored):
            shown = open_picture(path)[0][index]
            yield stored if _is_mostly_drawn(shown) else shown
        else:
            yield stored


def _is_mostly_drawn(picture: Array) -> bool:
    return bool(np.atleast_3d(picture).any(axis=2).mean() > 0.5)


def _one_picture(picture: Array, path: Path) -> tuple[Array, dict[int, str]]:
    picture = _without_alpha(picture)
    if picture.ndim == 3 and np.ptp(picture, axis=2).any():
        return _colours(picture, path)
    values = _without_grey_edges(_whole_numbers(np.atleast_3d(picture)[..., 0], path))
    return values, _numbers(values, path)


def _present(values: Array) -> list[int]:
    return [int(value) for value in np.unique(values[values != 0])]


def _numbers(values: Array, path: Path) -> dict[int, str]:
    if len(present := _present(values)) > MAX_CLASSES:
        raise _no_mask(path)
    return {value: str(value) for value in present}


def _no_mask(path: Path) -> InputError:
    return InputError(
        f"{path}: looks like an image, not a mask; check that the folders are not swapped, "
        "and save a coloured mask as PNG"
    )


def _whole_numbers(values: Array, path: Path) -> Array:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise _no_mask(path)
    return np.rint(values).astype(np.int32) if values.dtype.kind in "fb" else values


def _without_alpha(picture: Array) -> Array:
    """What is transparent is background; a layer of one paint has its shape in the alpha alone."""
    if picture.ndim < 3 or picture.shape[2] not in (2, 4):
        return picture
    paint, alpha = picture[..., :-1], picture[..., -1]
    if not np.ptp(alpha):
        return paint
    covered = alpha > alpha.max() / 2
    return np.asarray(paint * covered[..., None] if paint[covered].any() else covered.astype(np.uint8))


def _solid(values: Array) -> BoolArray:
    """Return the pixels inside a patch of one value, which a smoothed edge never forms."""
    exact, kernel = values.astype(np.float64), np.ones((3, 3), np.uint8)
    return np.asarray(cv2.erode(exact, kernel) == cv2.dilate(exact, kernel))


def _without_grey_edges(values: Array) -> Array:
    """Grey that only lines the white is an edge, to be cut at half; grey that stands by itself is a class."""
    top = float(values.max())
    grey = (values > 0) & (values < top)
    if top <= WHITE / 2 or not grey.any():
        return values
    if len(_present(values)) > MAX_GREY_CLASSES:
        grey &= (values > top / 10) & (values < top * 0.9)  # JPEG's ripple may be flat
        is_class = grey.mean() > 1 / 3 or (grey & _solid(values)).sum() > grey.sum() / 4
    else:
        beside_white = cv2.dilate((values == top).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        is_class = (grey & _solid(values)).any() or (grey & ~beside_white).sum() > max(10, grey.sum() / 2)
    return values if is_class else (values > top / 2).astype(np.uint8) * WHITE


def _colours(picture: Array, path: Path) -> tuple[Array, dict[int, str]]:
    packed = picture[..., :3].astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])
    colours, index, counts = np.unique(packed, return_inverse=True, return_counts=True)
    rgb = colours[:, None] >> np.array([16, 8, 0]) & 0xFF
    solid = np.isin(colours, packed[_solid(packed)])
    paints = [np.zeros(3, int)]
    for each in np.argsort(-counts):
        if solid[each] and np.linalg.norm(rgb[each] - paints, axis=1).min() > DISTINCT_COLOURS:
            paints.append(rgb[each])
    # Smoothing makes many shades; a few thin strokes are classes of their own.
    if (~solid).sum() > 2 * solid.sum():
        if solid[index].mean() < 0.5 or len(paints) == 1:
            raise _no_mask(path)
        nearest = np.linalg.norm(rgb[:, None] - paints, axis=2).argmin(axis=1)
        packed = (np.array(paints) @ np.array([1 << 16, 1 << 8, 1]))[nearest][index].reshape(packed.shape)
    return packed, {value: f"#{value:06x}" for value in _numbers(packed, path)}
