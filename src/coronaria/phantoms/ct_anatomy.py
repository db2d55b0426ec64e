"""What a simulated CT patient is built on: a coronary tree, and the chest around it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from coronaria.arrays import Array, FloatArray
from coronaria.ct.anatomy import name_courses
from coronaria.ct.tree import STEP_MM, trace_trees
from coronaria.errors import InputError
from coronaria.lumen.path import resample, smooth
from coronaria.results.ct import Course
from coronaria.scans.volumes import read_volume

ARTERY_LABEL, VEIN_LABEL = 1, 2

# Waypoints in millimetres from the aortic root, to the left, back and head, with the first and last radius.
_DRAWN = (
    ("LAD", None, 2.3, 0.8,
     ((12, 8, 2), (24, 8, 2), (42, -8, -2), (58, -30, -22), (66, -46, -55), (64, -48, -85))),
    ("LCX", 0, 1.8, 0.8, ((24, 8, 2), (33, 24, -6), (44, 42, -28), (46, 50, -55), (36, 46, -78))),
    ("RCA", None, 2.0, 1.0,
     ((-6, -14, -2), (-20, -28, -8), (-36, -30, -38), (-30, -14, -70), (0, 10, -82), (25, 8, -88))),
    ("LAD", 0, 1.2, 0.7, ((42, -8, -2), (60, -6, -8), (78, -12, -30))),
)  # fmt: skip
_TISSUES_HU = np.array([-850, -850, -90, -90, -90, 60, 70, 70, 380, 380])


@dataclass(frozen=True, slots=True)
class Tree:
    name: str
    courses: tuple[Course, ...]
    veins: FloatArray
    """Rows of a point and a radius."""


@dataclass(frozen=True, slots=True)
class Chest:
    """A coarse volume in HU whose axes run to the left, back and head."""

    voxels: Array
    voxel_mm: float

    def at(self, points_mm: FloatArray) -> FloatArray:
        """Interpolate at points measured from the volume's middle; it repeats in mirror image."""
        cells = points_mm / self.voxel_mm + np.array(self.voxels.shape) / 2
        found = ndimage.map_coordinates(self.voxels, np.moveaxis(cells, -1, 0), np.float32, 1, "mirror")
        return np.asarray(found)


def read_tree(path: Path) -> Tree:
    """Trace a mask whose labels are 1 for artery and 2 for vein."""
    volume = read_volume(path)
    if volume.affine_mm is None:
        raise InputError(f"{path}: the mask does not say where its voxels lie; export it as NIfTI")
    courses = name_courses(trace_trees(volume.voxels == ARTERY_LABEL, volume.affine_mm), lambda _: None)
    limbs = [limb for tree in trace_trees(volume.voxels == VEIN_LABEL, volume.affine_mm) for limb in tree]
    veins = [np.column_stack([limb.points_mm, limb.radius_mm]) for limb in limbs]
    return Tree(path.name.split(".")[0], tuple(courses), np.concatenate([np.empty((0, 4)), *veins]))


def read_chest(path: Path) -> Chest:
    volume = read_volume(path)
    if volume.affine_mm is None:
        raise InputError(f"{path}: the volume does not say where its voxels lie; export it as NIfTI")
    axes = volume.affine_mm[:3, :3]
    order = np.abs(axes).argmax(axis=1)
    backwards = tuple(axis for axis in range(3) if axes[axis, order[axis]] < 0)
    voxels = np.flip(volume.voxels.transpose(order), backwards).astype(np.float32)
    return Chest(np.ascontiguousarray(voxels), float(np.linalg.norm(axes[:, 0])))


def draw_tree(rng: Generator) -> Tree:
    """A right-dominant tree that needs no data."""
    courses: list[Course] = []
    for artery, parent, first, last, waypoints in _DRAWN:
        line = smooth(resample(np.array(waypoints, float), STEP_MM), 12)
        bends = smooth(rng.normal(size=(len(line) + 120, 3)), 14)[60:-60]
        line += (
            rng.uniform(0.5, 2.5) * bends / bends.std() * np.minimum(1, np.arange(len(line)) / 60)[:, None]
        )
        if parent is not None:
            trunk = np.array(courses[parent].points)
            line += trunk[np.linalg.norm(trunk - line[0], axis=1).argmin()] - line[0]
        line = resample(line, STEP_MM)
        courses.append(
            Course(
                points=tuple(map(tuple, line.tolist())),
                radius=tuple(np.linspace(first, last, len(line)).tolist()),
                artery=artery,
                parent=parent,
                is_branch=len(courses) == 3,
                segments=((0, "5"), (24, "6")) if not courses else (),
            )
        )
    beside = np.array(courses[0].points)[70:] + np.array([6.0, 2.0, 1.0])
    return Tree("drawn", tuple(courses), np.column_stack([beside, np.linspace(1.8, 0.8, len(beside))]))


def draw_chest(rng: Generator) -> Chest:
    """Patches of lung, fat, muscle and blood."""
    field = ndimage.gaussian_filter(rng.normal(size=(40, 40, 40)), rng.uniform(2, 4), mode="wrap")
    return Chest(
        np.interp(field / field.std(), np.linspace(-2, 1.6, 10), _TISSUES_HU).astype(np.float32), 3.0
    )


def plain_chest(hu: float) -> Chest:
    return Chest(np.full((2, 2, 2), hu, np.float32), 100.0)
