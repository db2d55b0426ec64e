"""A lumen that was measured on our own reformats, back on the slices of its CT volume or stack."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.spatial import KDTree

from coronaria.arrays import Array, FloatArray, IntArray
from coronaria.ct.straightening import VIEWS, placement_of
from coronaria.lumen.path import resample
from coronaria.results.ct import CtMarks
from coronaria.results.findings import Vessel
from coronaria.scans.scan import Scan


def tube_planes(
    scan: Scan, marks: CtMarks, vessels: Iterable[Vessel], extent: tuple[int, int] | None
) -> Iterator[tuple[int, Array]]:
    """Yield, slice by slice, round tubes of the measured diameters about the vessels' courses."""
    placement, shape = placement_of(scan, marks), scan.frames[0].shape[:2]
    cells = np.concatenate([_tube(placement, marks, vessel, extent) for vessel in vessels])
    cells = cells[((cells >= 0) & (cells < (len(scan.frames), *shape))).all(axis=1)]
    for index in np.unique(cells[:, 0]).tolist():
        mask = np.zeros(shape, bool)
        mask[tuple(cells[cells[:, 0] == index, 1:].T)] = True
        yield index + 1, mask


def _tube(placement: FloatArray, marks: CtMarks, vessel: Vessel, extent: tuple[int, int] | None) -> IntArray:
    """Each voxel answers to its nearest point of the course, so a wide neighbour cannot fill a narrowing."""
    steps, origin = placement[:3, :3], placement[:3, 3]
    pixel, inverse = float(np.linalg.norm(steps[:, 2])), np.linalg.inv(steps)
    course = resample(np.array(marks.courses[(vessel.frame - 1) // VIEWS].points), pixel)
    axis = course[np.rint(np.array(vessel.centreline_px)[:, 1]).astype(int).clip(0, len(course) - 1)]
    radii = np.array(vessel.diameter_px) * pixel / 2
    first, last = extent or (1, len(axis) - 2)
    reach = np.ceil((radii.max() + pixel) * np.linalg.norm(inverse, axis=1)).astype(int)
    around = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    spaced = axis[first : last + 1 : max(1, int(radii.max() / pixel / 2))]
    cells = np.unique((np.rint((spaced - origin) @ inverse.T)[:, None] + around).reshape(-1, 3), axis=0)
    distances, nearest = KDTree(axis).query(cells @ steps.T + origin)
    return np.asarray(cells[(distances <= radii[nearest]) & (nearest >= first) & (nearest <= last)], int)
