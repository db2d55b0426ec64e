"""Where another vessel joins or crosses a branch, so that its width is no diameter."""

from collections.abc import Sequence

import numpy as np

from coronaria.angio.profiles import without_notches
from coronaria.arrays import Array, FloatArray, IntArray
from coronaria.lumen.path import nearest
from coronaria.lumen.tree import Branch

BIFURCATION, OVERLAP = "bifurcation", "overlap"
SPUR_RADII = 3.5
SIZEABLE = 0.45
"""Another vessel spoils a width when its own is at least this share of it."""
MARGIN_PX = 30
COARSE_STEP = 8
"""A first look, from points so far apart, leaves few to be compared with every point."""


class Obstacles:
    def __init__(self, branches: Sequence[Branch], calibres: dict[int, FloatArray]) -> None:
        """Only the branches that have a radius in `calibres` count."""
        self._branches, self._calibres = branches, calibres
        self._places = np.concatenate([_complex(branches[number].points) for number in calibres])
        self._radii = np.concatenate([*calibres.values()])
        self._owners = np.repeat([*calibres], [len(radius) for radius in calibres.values()])
        self._spur_lengths = np.array([len(each.points) if each.free_end else np.inf for each in branches])

    def along(self, number: int) -> tuple[Array, tuple[int, ...]]:
        """Return why each point's width is no diameter, if so, and the forks of sizeable branches."""
        branch, radius = self._branches[number], self._calibres[number]
        own, healthy = _complex(branch.points), without_notches(radius, 41)
        others = self._around(number, own, SPUR_RADII * healthy.max())
        others = others[self._may_touch(own, radius.max(), others)]
        radii, owners = self._radii[others, None], self._owners[others]
        touching = np.abs(own - self._places[others, None]) < _reach(radius, radii)
        touching &= radii >= SIZEABLE * healthy
        reasons, forks, along = np.full(len(own), "", object), [], np.arange(len(own))
        for other in sorted({*owners[touching.any(axis=1)].tolist()}):
            spoilt = touching[owners == other].any(axis=0)
            if self._branches[other].parent == number:
                fork, _ = nearest(branch.points, self._branches[other].points[0])
                forks += [fork] if spoilt[fork] else []
                related = np.abs(along - fork) < 5 * radius[fork]
            else:
                related = (branch.parent == other) & (along < 5 * branch.radius_px[0])
            reasons[spoilt & ~related] = OVERLAP
            reasons[spoilt & related] = BIFURCATION
        return reasons, tuple(sorted(forks))

    def _around(self, number: int, own: Array, longest_spur: float) -> IntArray:
        """Return every second point that each other branch, unless a spur, has in the box about this one."""
        wanted = (self._owners != number) & (self._spur_lengths >= longest_spur)[self._owners]
        for theirs, ours in ((self._places.real, own.real), (self._places.imag, own.imag)):
            wanted &= (theirs > ours.min() - MARGIN_PX) & (theirs < ours.max() + MARGIN_PX)
        (points,) = wanted.nonzero()
        owners = self._owners[points]
        return np.asarray(points[(np.arange(len(points)) - owners.searchsorted(owners)) % 2 == 0])

    def _may_touch(self, own: Array, widest: float, others: IntArray) -> Array:
        coarse = own[::COARSE_STEP]
        slack = np.abs(own - coarse.repeat(COARSE_STEP)[: len(own)]).max()
        distances = np.abs(coarse[:, None] - self._places[others]).min(axis=0)
        return np.asarray(distances - slack <= _reach(widest, self._radii[others]))


def _reach(radius: FloatArray | float, other_radius: FloatArray) -> FloatArray:
    """Return the distance between two centrelines under which the other spoils a vessel's width."""
    return np.asarray(0.6 * radius + (1.15 * other_radius + 1))


def _complex(points: FloatArray) -> Array:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[:, 0]
