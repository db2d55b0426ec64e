"""Another tool's coronary mask, as named courses through a volume."""

import re
from collections import Counter

import numpy as np
from msgspec.structs import replace
from scipy.spatial import KDTree

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.ct.anatomy import MAX_LEFT_MAIN_MM, name_courses
from coronaria.ct.names import artery_named
from coronaria.ct.tree import trace_trees
from coronaria.errors import InputError
from coronaria.results.ct import Course
from coronaria.scans.labels import HIGHEST_LABEL, read_mask
from coronaria.scans.scan import Scan
from coronaria.scans.volumes import Volume

MAX_MASK_ML = 400
"""The coronary arteries hold under 20 ml, and the aortic root that some masks include under 300."""
MAX_VOXELS = 400_000
"""A finer mask is read at every second voxel, or third, which still places a centreline."""
_ARTERIAL = re.compile(r"coronar|arter|lumen|vessel", re.IGNORECASE)
_OTHER = re.compile(r"vein|venous|sinus|pulmonary|plaque|calci|wall", re.IGNORECASE)


def courses_from_mask(scan: Scan, affine_mm: FloatArray, path: str) -> tuple[list[Course], tuple[str, ...]]:
    """Return the courses that lie within the scan, and notes on how the labels were read."""
    volume = read_mask(path)
    shape = (len(scan.frames), *scan.frames[0].shape[:2])
    if volume.affine_mm is None and volume.voxels.shape != shape:
        raise InputError(
            f"{path}: the mask has no position and another size than the volume; export it as NIfTI or NRRD"
        )
    grid = affine_mm if volume.affine_mm is None else volume.affine_mm
    mask, names, notes = _arteries(volume, grid)
    count = np.count_nonzero(mask)
    if count * abs(np.linalg.det(grid)) > 1000 * MAX_MASK_ML:
        raise InputError(
            f"{path}: the mask covers over {MAX_MASK_ML} ml; give a mask of the coronary arteries"
        )
    step = int(np.ceil(max(1, count / MAX_VOXELS) ** (1 / 3)))
    trees = trace_trees(mask[::step, ::step, ::step], grid @ np.diag([step, step, step, 1]))

    def labeller(points: FloatArray) -> str | None:
        cells = np.clip(np.rint(_cells(points, grid)).astype(int), 0, np.array(mask.shape) - 1)
        votes = Counter(names.get(int(label)) for label in volume.voxels[tuple(cells.T)])
        return votes.most_common(1)[0][0]

    courses = name_courses(trees, labeller)
    if not courses:
        return [], notes
    inside = [
        (np.abs(_cells(each.points, affine_mm) + 0.5 - np.divide(shape, 2)) / shape).max(axis=1)
        for each in courses
    ]
    if (np.concatenate(inside) > 0.51).mean() > 0.2:
        raise InputError(
            f"{path}: the mask lies outside the volume; give the mask that was made from this scan"
        )
    # An artery that runs out of the scanned field has not ended.
    ends = [_cells(each.points[-1:], affine_mm)[0] for each in courses]
    room_mm = [
        (np.minimum(end, shape - end - 1) * np.linalg.norm(affine_mm[:3, :3], axis=0)).min() for end in ends
    ]
    return [
        replace(each, ends_early=each.ends_early and bool(room > 3))
        for each, room in zip(courses, room_mm, strict=True)
    ], notes


def _cells(points: "FloatArray | tuple[tuple[float, ...], ...]", affine_mm: FloatArray) -> FloatArray:
    inverse = np.linalg.inv(affine_mm)
    return np.asarray(np.asarray(points) @ inverse[:3, :3].T + inverse[:3, 3])


def _arteries(volume: Volume, grid: FloatArray) -> tuple[BoolArray, dict[int, str | None], tuple[str, ...]]:
    """Return the voxels of coronary arteries, and the artery that each label names."""
    voxels = volume.voxels
    filled = np.flatnonzero(voxels > 0)
    values = voxels.flat[filled]
    labels = np.unique(values)
    if len(labels) > HIGHEST_LABEL or (labels != np.rint(labels)).any():
        return voxels > labels[-1] / 2, {}, ()
    names = {label: artery_named(name) for label, name in volume.names.items() if not _OTHER.search(name)}
    wanted = [label for label, artery in names.items() if artery or _ARTERIAL.search(volume.names[label])]
    if wanted:
        return np.isin(voxels, wanted), names, ()
    cells = np.column_stack(np.unravel_index(filled, voxels.shape))
    clouds = {int(label): (cells[values == label] @ grid[:3, :3].T)[::5] for label in labels}
    if set(clouds) == {1, 2} and _hold_both_sides(clouds[1], clouds[2]):
        note = "Label 2 of the mask runs beside label 1 on both sides of the heart, and was taken for veins."
        return voxels == 1, {}, (note,)
    return voxels > 0, _numbered(clouds), ()


def _hold_both_sides(first: Array, second: Array) -> bool:
    """Left and right arteries lie apart, while arteries span all that the veins do."""
    low, high = np.quantile(first, [0.01, 0.99], axis=0)
    within = ((second > low - 10) & (second < high + 10)).all(axis=1).mean()
    return bool(within > 0.85 and np.ptp(first[:, 0]) > np.ptp(second[:, 0]))


def _numbered(clouds: dict[int, FloatArray]) -> dict[int, str | None]:
    """Labels 1, 2 and 3 are LM, LAD and LCX when the first is short and the others start at it."""
    if not {1, 2, 3} <= set(clouds) or np.linalg.norm(np.ptp(clouds[1], axis=0)) > 1.2 * MAX_LEFT_MAIN_MM:
        return {}
    first = KDTree(clouds[1][::4])
    if max(first.query(clouds[label])[0].min() for label in (2, 3)) > 4:
        return {}
    # Which of the two is the LAD is left to the shape: tools number them both ways.
    return {1: "LM"}
