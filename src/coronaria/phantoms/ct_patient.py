"""A simulated CT patient: three arteries with known disease, in a chest, under one scanner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from coronaria.arrays import Array, FloatArray
from coronaria.ct.tree import STEP_MM
from coronaria.lumen.path import resample, smooth
from coronaria.phantoms.ct_anatomy import Chest, Tree
from coronaria.phantoms.ct_artery import ALONG_MM, Artery, CtLesion, Scanner, draw_lesion, healthy_radius
from coronaria.results.ct import Course

AORTA_RADIUS_MM = 14.0
MIN_DISEASED_RADIUS_MM = 1.0
_SOFT_TISSUES_HU = (-850.0, -90.0, 70.0, 400.0)


@dataclass(frozen=True)
class Patient:
    tree: Tree
    chest: Chest
    scanner: Scanner
    arteries: dict[str, Artery]
    """The LAD and the LCX both start with the left main."""
    left_main_mm: float
    branches: tuple[FloatArray, ...]
    """Each as rows of a point and a radius."""
    placement: FloatArray
    """3 x 4, from the tree's coordinates to the chest's."""
    vein_hu: float
    sharpening: float

    def surroundings(self, points_mm: FloatArray) -> FloatArray:
        return self.chest.at(points_mm @ self.placement[:, :3].T + self.placement[:, 3])

    def sharpened(self, hu: Array) -> FloatArray:
        """Pull values towards those of pure tissues, which gives a coarse volume a fine one's edges."""
        low, high = np.array(_SOFT_TISSUES_HU[:-1]), np.array(_SOFT_TISSUES_HU[1:])
        pull = 0.22 * self.sharpening * (high - low)
        inner = np.column_stack([low + 0.3 * (high - low), high - 0.3 * (high - low)])
        given = np.r_[-1024, np.column_stack([low, inner]).ravel(), high[-1], 3000]
        made = np.r_[-1024, np.column_stack([low, inner + np.c_[-pull, pull]]).ravel(), high[-1], 3000]
        made = np.where(made > 100, 100 + (made - 100) * (self.scanner.lumen_hu - 100) / 320, made)
        table = np.interp(np.arange(-1024, 3001), given, made)
        return np.asarray(table[np.clip(hu + 1024, 0, 4024).astype(np.intp)], np.float32)


def make_patient(
    rng: Generator,
    tree: Tree,
    chest: Chest,
    scanner: Scanner,
    lesions: Mapping[str, Sequence[CtLesion | float]],
) -> Patient:
    """Build the arteries; a lesion given as a percentage gets its place and make-up by chance."""
    mains = {course.artery: course for course in tree.courses if course.artery and not course.is_branch}
    scale = rng.uniform(0.68, 1.05)
    left_main = next((at for at, name in mains["LAD"].segments if name == "6"), 0) if "LAD" in mains else 0
    shared = round(left_main * STEP_MM / ALONG_MM)
    arteries: dict[str, Artery] = {}
    for name, course in sorted(mains.items()):
        balls = _balls(course)
        if name == "LCX" and left_main:
            balls = np.concatenate([_balls(mains["LAD"])[:left_main], balls])
        points = resample(smooth(resample(balls[:, :3], ALONG_MM), 1.2 / ALONG_MM), ALONG_MM)
        traced = np.interp(np.linspace(0, 1, len(points)), np.linspace(0, 1, len(balls)), balls[:, 3])
        radius = healthy_radius(rng, traced) * scale
        start_mm = 2.0 if name == "RCA" else shared * ALONG_MM + 5
        planned = _placed(rng, lesions.get(name, ()), radius, start_mm)
        if name != "RCA":
            planned += [each for each in lesions.get("LM", ()) if isinstance(each, CtLesion)]
        arteries[name] = Artery(name, points, radius, planned, scanner)
    diseased = [artery.points_mm[artery.diseased(artery.lesions)] for artery in arteries.values()]
    plaque = KDTree(np.concatenate([np.full((1, 3), 1e6), *diseased]))
    side = [_balls(course) for course in tree.courses if course.is_branch]
    side = [np.c_[balls[:, :3], healthy_radius(rng, balls[:, 3]) * 0.9 * scale] for balls in side]
    cloud = np.concatenate([artery.points_mm for artery in arteries.values()])
    turn = Rotation.from_rotvec(rng.normal(0, 0.25, 3)).as_matrix() * rng.uniform(0.8, 1.15)
    shift = rng.normal((10, -12, -12), 7) - turn @ (cloud.min(axis=0) + cloud.max(axis=0)) / 2
    return Patient(
        tree,
        chest,
        scanner,
        arteries,
        shared * ALONG_MM,
        # A branch that left or crossed a plaque would put blood where the truth has none.
        tuple(balls for balls in side if plaque.query(balls[:, :3])[0].min() > 4.5),
        np.column_stack([turn, shift]),
        scanner.lumen_hu * rng.uniform(0.25, 0.75),
        rng.uniform(0.3, 1),
    )


def aorta_centre(artery: Artery) -> FloatArray:
    outward = artery.points_mm[0] - artery.points_mm[round(4 / ALONG_MM)]
    return np.asarray(artery.points_mm[0] + outward / np.linalg.norm(outward) * (AORTA_RADIUS_MM - 0.5))


def _balls(course: Course) -> FloatArray:
    return np.column_stack([course.points, course.radius])


def _placed(
    rng: Generator, wanted: Sequence[CtLesion | float], radius_mm: FloatArray, start_mm: float
) -> list[CtLesion]:
    """Leave out a lesion for which the stretch that is wide enough has no room."""
    placed = [each for each in wanted if isinstance(each, CtLesion)]
    end_mm = min((radius_mm >= MIN_DISEASED_RADIUS_MM).sum(), len(radius_mm) - 15 / ALONG_MM) * ALONG_MM
    for percent in (each for each in wanted if not isinstance(each, CtLesion)):
        for _ in range(12):
            length = float(np.exp(rng.uniform(np.log(6), np.log(24))))
            at = start_mm + rng.random() * (end_mm - start_mm)
            clear = all(abs(at - other.at_mm) > (length + other.length_mm) / 2 + 6 for other in placed)
            if clear and start_mm + length / 2 <= at <= end_mm:
                placed.append(draw_lesion(rng, at, percent, length))
                break
    return placed
