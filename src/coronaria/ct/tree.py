"""Centrelines of a three-dimensional coronary mask, as cheapest paths through its voxels.

The method is TEASAR (Sato et al., 2000). Unlike thinning, it keeps a vessel of any width and makes no loops.
"""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from coronaria.arrays import BoolArray, FloatArray, IntArray
from coronaria.lumen.path import arc_length, resample, smooth

STEP_MM = 0.5
AORTA_RADIUS_MM = 5.5
"""No coronary artery is this wide."""
MIN_BRANCH_MM = 6.0
MAX_GAP_MM = 20.0
"""A mask often breaks at a tight stenosis or a short occlusion; pieces that face each other are joined."""
BRIDGED_RADIUS_MM = 0.85
MAX_PIECES = 24
MAX_BRANCHES = 80
OSTIUM_REACH_MM = 14.0
OSTIA_APART_MM = 60.0
"""At most: both lie on the aortic root."""
LEFT_FROM_RIGHT_MM = (8.0, 28.0, 8.0)
"""Where the left ostium usually lies from the right one."""


@dataclass(frozen=True, slots=True)
class Limb:
    """From an ostium or from the axis of its parent to a tip, in patient coordinates."""

    points_mm: FloatArray
    radius_mm: FloatArray
    """0 across a gap in the mask."""
    parent: int | None = None
    fork: int = 0
    """The parent's point at which it starts."""


@dataclass(frozen=True, slots=True)
class _Voxels:
    points: FloatArray
    depth: FloatArray
    """The distance to the nearest voxel outside."""
    links: Any
    """A sparse matrix of the distances between neighbours."""

    def only(self, members: IntArray) -> "_Voxels":
        return _Voxels(self.points[members], self.depth[members], self.links[members][:, members])


@dataclass(frozen=True, slots=True)
class _End:
    voxel: int
    piece: int
    outward: FloatArray
    calibre: float
    origin: int
    """Where the tree would start: this end, or the trunk that a long thin branch leads to."""
    origin_calibre: float


def trace_trees(mask: BoolArray, affine_mm: FloatArray) -> list[list[Limb]]:
    """Return each connected tree, the largest first, as limbs that follow their parents."""
    voxels = _voxels(mask, affine_mm)
    if not len(voxels.points):
        return []
    piece_of = csgraph.connected_components(voxels.links, directed=False)[1]
    sizes = np.bincount(piece_of)
    pieces = [int(piece) for piece in np.argsort(-sizes)[:MAX_PIECES] if sizes[piece] >= 10]
    ends = [end for piece in pieces for end in _ends(voxels, np.flatnonzero(piece_of == piece), piece)]
    if not ends:
        return []
    voxels, groups = _bridged(voxels, ends)
    groups.sort(key=lambda group: -sum(sizes[piece] for piece in {end.piece for end in group}))
    ostia = _ostia(voxels, groups)
    # Where the two trees touch, each voxel goes to the ostium that reaches it through the wider vessels.
    supplier = csgraph.dijkstra(
        _central(voxels), directed=False, indices=ostia, return_predecessors=True, min_only=True
    )[2]
    trees = []
    for ostium in ostia:
        members = np.flatnonzero(supplier == ostium)
        own = voxels.only(members)
        trees.append(_limbs(own, _paths(own, int(np.searchsorted(members, ostium)))))
    return [tree for tree in trees if tree]


def _voxels(mask: BoolArray, affine_mm: FloatArray) -> _Voxels:
    shape = np.array(mask.shape) + 2
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    flat = (np.column_stack(np.unravel_index(np.flatnonzero(mask), mask.shape)) + 1) @ strides

    def place(indices: IntArray) -> FloatArray:
        cells = np.column_stack(np.unravel_index(indices, tuple(shape))) - 1
        return np.asarray(cells @ affine_mm[:3, :3].T + affine_mm[:3, 3])

    def find(wanted: IntArray) -> tuple[IntArray, BoolArray]:
        at = np.minimum(np.searchsorted(flat, wanted), len(flat) - 1)
        return at, flat[at] == wanted

    if not len(flat):
        return _Voxels(np.empty((0, 3)), np.empty(0), None)
    faces = [flat + step for step in (*strides, *-strides)]
    outside = np.unique(np.concatenate([each[~find(each)[1]] for each in faces]))
    points = place(flat)
    depth = KDTree(place(outside)).query(points, distance_upper_bound=AORTA_RADIUS_MM)[0]
    if (core := np.isinf(depth)).any():
        from_core = KDTree(points[core]).query(points, distance_upper_bound=AORTA_RADIUS_MM + 1)[0]
        flat, points, depth = (each[np.isinf(from_core)] for each in (flat, points, depth))
        if not len(flat):
            return _Voxels(points, depth, None)
    first, second = [], []
    for step in np.array([*product((-1, 0, 1), repeat=3)])[14:] @ strides:
        at, found = find(flat + step)
        first.append(np.flatnonzero(found))
        second.append(at[found])
    return _Voxels(points, depth, _links(points, np.concatenate(first), np.concatenate(second)))


def _links(points: FloatArray, first: IntArray, second: IntArray) -> Any:
    lengths = np.linalg.norm(points[first] - points[second], axis=1)
    return sparse.csr_array((lengths, (first, second)), shape=(len(points),) * 2)


def _central(voxels: _Voxels) -> Any:
    """Return the links with costs that keep a path on the vessel's axis."""
    links = voxels.links.tocoo()
    cost = links.data / (voxels.depth[links.row] * voxels.depth[links.col]) ** 1.5
    return sparse.csr_array((cost, (links.row, links.col)), shape=links.shape)


def _paths(voxels: _Voxels, root: int) -> list[IntArray]:
    """Return paths from the root or an earlier path to each tip, the farthest first."""
    central = _central(voxels)
    previous = csgraph.dijkstra(central, directed=False, indices=root, return_predecessors=True)[1].tolist()
    distance = csgraph.dijkstra(voxels.links, directed=False, indices=root)
    left = np.flatnonzero(np.isfinite(distance))
    taken, paths = {root}, list[IntArray]()
    for _ in range(4 * MAX_BRANCHES):
        if not len(left) or len(paths) == MAX_BRANCHES:
            break
        chain = [int(left[distance[left].argmax()])]
        while chain[-1] not in taken:
            chain.append(previous[chain[-1]])
        path = np.array(chain[::-1])
        reach = 1.5 * voxels.depth[path].max() + 1
        away, nearest = KDTree(voxels.points[path]).query(voxels.points[left], distance_upper_bound=reach)
        left = left[away > 1.5 * voxels.depth[path[np.minimum(nearest, len(path) - 1)]] + 1]
        if arc_length(voxels.points[path])[-1] >= MIN_BRANCH_MM + voxels.depth[path[0]] * bool(paths):
            taken.update(chain)
            paths.append(path)
    return paths


def _ends(voxels: _Voxels, members: IntArray, piece: int) -> list[_End]:
    """Return the free ends of one connected piece of the mask."""
    own = voxels.only(members)
    distance = csgraph.dijkstra(own.links, directed=False, indices=int(own.depth.argmax()))
    paths = _paths(own, int(distance.argmax()))
    trunk = float(np.quantile(own.depth[np.concatenate(paths)], 0.98)) if paths else 0
    ends = []
    for inward in [*paths[:1], *(path[::-1] for path in paths)]:
        along = arc_length(own.points[inward])
        cap = _cap(along, own.depth[inward])
        near = inward[cap:][along[cap:] <= along[cap] + OSTIUM_REACH_MM]
        outward = own.points[near[0]] - own.points[near[len(near) // 3]]
        direction = outward / max(float(np.linalg.norm(outward)), 1e-6)
        calibre = float(np.quantile(own.depth[near], 0.65))
        origin, origin_calibre = near[0], (calibre + float(own.depth[near[: len(near) // 4 + 1]].max())) / 2
        # A conus or sinus node branch that leaves at the ostium hides the trunk's own end.
        wide = int(np.argmax(own.depth[inward] >= 0.7 * trunk))
        if along[wide] > OSTIUM_REACH_MM and calibre < 0.55 * trunk:
            origin, origin_calibre = inward[wide], 0.8 * trunk
        ends.append(
            _End(int(members[near[0]]), piece, direction, calibre, int(members[origin]), origin_calibre)
        )
    return ends


def _cap(along: FloatArray, depth: FloatArray) -> int:
    """Count the points by which a path at a blunt end runs from the rim to the axis."""
    return min(int(np.argmax(depth >= 0.8 * depth[along <= 2.5].max())), len(depth) // 3)


def _bridged(voxels: _Voxels, ends: list[_End]) -> tuple[_Voxels, list[list[_End]]]:
    """Join pieces whose ends face each other, and return the ends of each tree that are still free."""
    group = {end.piece: end.piece for end in ends}
    widest = {piece: max(end.calibre for end in ends if end.piece == piece) for piece in group}
    candidates = []
    for one, other in combinations(ends, 2):
        across = voxels.points[other.voxel] - voxels.points[one.voxel]
        gap = float(np.linalg.norm(across))
        if one.piece == other.piece or gap > MAX_GAP_MM:
            continue
        facing = min(one.outward @ across, -other.outward @ across) / gap
        # Masks also lose thin branches here and there, and a straight line would not follow those.
        wide = min(one.calibre, other.calibre) >= BRIDGED_RADIUS_MM
        if facing > min(0.75, gap / 10) and (wide or gap < MAX_GAP_MM / 5):
            candidates.append((gap * (2 - facing), one, other))
    bridges, used = [], set[int]()
    for _, one, other in sorted(candidates, key=lambda each: each[0]):
        kept, merged = group[one.piece], group[other.piece]
        # Two thin tips that meet, as at the apex, belong to different trees.
        feeds = one.calibre >= 0.75 * widest[kept] or other.calibre >= 0.75 * widest[merged]
        if feeds and kept != merged and not used & {one.voxel, other.voxel}:
            widest[kept] = max(widest[kept], widest[merged])
            group = {piece: kept if each == merged else each for piece, each in group.items()}
            used |= {one.voxel, other.voxel}
            bridges.append((one.voxel, other.voxel))
    if bridges:
        voxels = replace(voxels, links=voxels.links + _links(voxels.points, *np.array(bridges).T))
    free = [end for end in ends if end.voxel not in used]
    return voxels, [[end for end in free if group[end.piece] == each] for each in set(group.values())]


def _ostia(voxels: _Voxels, groups: list[list[_End]]) -> list[int]:
    """Choose the end at which each tree starts: wide, high in the chest, and beside the other tree's."""

    def merit(end: _End) -> float:
        return float(end.origin_calibre + 0.015 * voxels.points[end.origin, 2])

    def apart(one: _End, other: _End) -> float:
        return float(np.linalg.norm(voxels.points[one.origin] - voxels.points[other.origin]))

    def overruled(end: _End, group: list[_End]) -> bool:
        """A thin branch marks the ostium only where the trunk has no end of its own nearby."""
        own_ends = (other for other in group if other.origin == other.voxel)
        return end.origin != end.voxel and any(
            apart(end, other) < 30 and other.origin_calibre > 0.65 * end.origin_calibre for other in own_ends
        )

    groups = [[end for end in group if not overruled(end, group)] for group in groups]
    chosen = [max(group, key=merit) for group in groups]
    along = csgraph.dijkstra(voxels.links, directed=False, indices=chosen[0].origin)
    touching = [
        end
        for end in groups[0]
        if apart(end, chosen[0]) < min(OSTIA_APART_MM, along[end.origin] / 4)
        and end.origin_calibre > 0.7 * chosen[0].origin_calibre
    ]
    if touching:
        chosen.insert(1, max(touching, key=merit))
    elif len(groups) > 1:
        sideways = [voxels.points[[end.voxel for end in group], 0].mean() for group in groups[:2]]
        usual = np.array(LEFT_FROM_RIGHT_MM) * np.sign(sideways[0] - sideways[1])

        def joint_merit(two: tuple[_End, ...]) -> float:
            astray = voxels.points[two[0].origin] - voxels.points[two[1].origin] - usual
            return sum(map(merit, two)) - 0.035 * float(np.linalg.norm(astray))

        chosen[:2] = max(product(*groups[:2]), key=joint_merit)
    return [end.origin for end in chosen]


def _limbs(voxels: _Voxels, paths: list[IntArray]) -> list[Limb]:
    limbs: list[Limb] = []
    owner: dict[int, int] = {}
    for index, whole in enumerate(paths):
        back = whole[::-1]
        path = whole[: len(whole) - _cap(arc_length(voxels.points[back]), voxels.depth[back])]
        along = arc_length(voxels.points[path])
        points = resample(smooth(resample(voxels.points[path], STEP_MM), 2.0), STEP_MM)
        at = np.linspace(0, along[-1], len(points))
        radius = smooth(np.interp(at, along, voxels.depth[path]), 1.5)
        radius[np.diff(along)[np.clip(np.searchsorted(along, at) - 1, 0, len(path) - 2)] > 2.5] = 0
        parent = owner.get(int(path[0]))
        owner = dict.fromkeys(whole.tolist(), index) | owner
        if parent is None:
            limbs.append(Limb(points, radius))
        else:
            fork = int(np.linalg.norm(limbs[parent].points_mm - points[0], axis=1).argmin())
            limbs.append(Limb(points, radius, parent, fork))
    return limbs
