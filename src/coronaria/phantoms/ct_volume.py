"""A simulated patient as a CT volume, with the mask that another tool might give for it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.spatial import KDTree

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.ct.straightening import twistless_frames
from coronaria.phantoms.ct_artery import OFFSETS_MM
from coronaria.phantoms.ct_patient import AORTA_RADIUS_MM, Patient, aorta_centre
from coronaria.phantoms.ct_views import scanner_noise
from coronaria.results.calibration import Calibration
from coronaria.scans.scan import Scan

_MARGIN_MM = 9.0
_COARSE_MM = 1.5


@dataclass(frozen=True, slots=True)
class _Grid:
    corner_mm: FloatArray
    step_mm: FloatArray
    """To the left, back and head; the voxels' axes are in the opposite order."""
    counts: Array

    def near(self, points: FloatArray, reach_mm: float) -> tuple[tuple[Array, ...], FloatArray, Array]:
        """Return the voxels within reach of some points, their places, and the nearest point to each."""
        inside = np.zeros(self.counts[::-1], bool)
        for point in points[:: max(1, len(points) // 400)]:
            low, high = (
                np.maximum(0, (point + by - self.corner_mm) / self.step_mm) for by in (-reach_mm, reach_mm)
            )
            inside[tuple(map(slice, low.astype(int)[::-1], high.astype(int)[::-1] + 1))] = True
        cells = np.column_stack(np.unravel_index(np.flatnonzero(inside), inside.shape))
        places = self.corner_mm + cells[:, ::-1] * self.step_mm
        away, at = KDTree(points).query(places, distance_upper_bound=reach_mm)
        kept = np.isfinite(away)
        return tuple(cells[kept].T), places[kept], at[kept]


def render_volume(
    rng: Generator,
    patient: Patient,
    *,
    pixel_mm: float = 0.4,
    slice_mm: float = 0.5,
    mask_margin_mm: float = 0.1,
    mask_follows_lumen: bool = True,
) -> tuple[Scan, BoolArray]:
    """Return the volume and a mask of the lumen, or of the artery as it was before its disease."""
    arteries, scanner = list(patient.arteries.values()), patient.scanner
    cloud = np.concatenate([artery.points_mm for artery in arteries])
    step = np.array([pixel_mm, pixel_mm, slice_mm])
    grid = _Grid(
        cloud.min(axis=0) - _MARGIN_MM, step, ((np.ptp(cloud, axis=0) + 2 * _MARGIN_MM) / step).astype(int)
    )
    hu = _surroundings(patient, grid)
    mask = np.zeros(hu.shape, bool)

    branches = np.concatenate([np.empty((0, 4)), *patient.branches])
    tubes = np.concatenate([*(np.c_[each.points_mm, each.outer_mm] for each in arteries), branches])[::3]
    cells, places, at = grid.near(tubes[:, :3], 5.5)
    fat = np.clip(ndimage.gaussian_filter1d(rng.normal(1.5, 4, len(tubes)), 8), 0.5, 3)
    edge = (tubes[:, 3] + fat)[at]
    hu[cells] += _soft(edge - np.linalg.norm(places - tubes[at, :3], axis=1), 0.5) * (
        scanner.fat_hu - hu[cells]
    )

    drawn = []
    for artery in arteries:
        cells, places, at = grid.near(artery.points_mm, float(OFFSETS_MM[-1]))
        ahead, u, v = (
            ((places - artery.points_mm[at]) * axis[at]).sum(axis=1)
            for axis in twistless_frames(artery.points_mm)
        )
        within = _soft(0.5 - np.abs(ahead), scanner.blur_mm) ** (np.abs(ahead) > 0.3)
        values, cover = (each * within for each in artery.look_up(artery.along_mm[at] + ahead, u, v))
        drawn.append((cells, hu[cells] * (1 - cover) + values, cover))
        radius, centre = artery.lumen if mask_follows_lumen else (artery.reference_mm, 0 * artery.lumen[1])
        from_centre = np.hypot(u - centre[at, 0], v - centre[at, 1])
        mask[cells] |= (from_centre < radius[at] + mask_margin_mm) & (radius[at] > 0.01) & (within > 0.5)
    covered = np.zeros(hu.shape, bool)
    for cells, values, cover in drawn:
        hu[cells] = np.where(covered[cells], np.maximum(hu[cells], values), values)
        covered[cells] |= cover > 0.02

    veins = patient.tree.veins
    veins = veins[KDTree(cloud).query(veins[:, :3])[0] > veins[:, 3] + 3]
    aortas = np.array([[*aorta_centre(artery), AORTA_RADIUS_MM] for artery in arteries])
    for balls, value in (
        (veins, patient.vein_hu),
        (aortas, scanner.lumen_hu),
        (branches, 0.9 * scanner.lumen_hu),
    ):
        if len(balls):
            cells, places, at = grid.near(balls[:, :3], balls[:, 3].max() + 1.5)
            depth = balls[at, 3] - np.linalg.norm(places - balls[at, :3], axis=1)
            filled = scanner.fat_hu + _soft(depth, scanner.blur_mm) * (value - scanner.fat_hu)
            hu[cells] = np.where(depth > -1, np.maximum(hu[cells], filled), hu[cells])
            mask[cells] |= (depth > -mask_margin_mm) & (balls is branches)

    grain = [
        scanner_noise(rng, hu.shape[1:], scanner.blur_mm / pixel_mm) * scanner.noise_hu for _ in range(24)
    ]
    for plane in hu:
        plane += np.roll(grain[rng.integers(len(grain))], rng.integers(plane.size))
    affine = np.eye(4)
    affine[:3] = np.column_stack([np.diag(step)[:, ::-1], grid.corner_mm])
    calibration = Calibration(mm_per_pixel=pixel_mm, source="simulation", mm_per_frame=slice_mm)
    scan = Scan(
        frames=hu.astype(np.int16),  # type: ignore[arg-type]
        modality="ct",
        calibration=calibration,
        in_hounsfield=True,
        affine_mm=affine,
    )
    return scan, mask


def _soft(depth_mm: FloatArray, blur_mm: float) -> FloatArray:
    """A blurred step from 0 outside to 1 inside."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.85 * depth_mm / blur_mm))


def _surroundings(patient: Patient, grid: _Grid) -> FloatArray:
    counts = np.ceil(grid.counts * grid.step_mm / _COARSE_MM).astype(int)
    axes = [
        np.linspace(0, (n - 1) * step, few)
        for n, step, few in zip(grid.counts, grid.step_mm, counts, strict=True)
    ]
    places = np.stack(np.meshgrid(*axes[::-1], indexing="ij")[::-1], axis=-1) + grid.corner_mm
    coarse = patient.sharpened(patient.surroundings(places))
    columns, rows, slices = grid.counts.tolist()
    planes = cv2.resize(coarse.reshape(len(coarse), -1), (coarse[0].size, slices))
    return np.stack([cv2.resize(plane.reshape(coarse[0].shape), (columns, rows)) for plane in planes])
