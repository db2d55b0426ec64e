"""A mask's centrelines, as vessels that run from proximal to distal."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import dist, exp

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.graph import Graph, bridge, calibre, heading, merge_junctions, prune
from coronaria.lumen.path import arc_length, evenly, median, nearest, resample, runs, smooth
from coronaria.lumen.skeleton import Link, skeleton_links
from coronaria.results.base import Point

MIN_POINTS = 8
LONGEST_NECK = 70
"""A thin link of more points is a small vessel, and no lesion in a large one."""
STRAIGHT_ON = 0.75
"""The cosine of the largest turn that a vessel makes where it crosses another."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Branch:
    """A vessel from its origin to its end, through every junction at which it is the main way on."""

    points: FloatArray
    """Smooth, and a pixel apart."""
    radius_px: FloatArray
    """Of the mask, so only good to half a pixel; across a gap, of the mask on either side."""
    parent: int | None
    forks: tuple[int, ...]
    """The points at which other branches leave."""
    bridged: tuple[tuple[int, int], ...]
    """The first and last point of each gap in the mask."""
    free_end: bool
    """It ends by itself, and not against another vessel."""


def trace_tree(mask: BoolArray, *, root_px: Point | None = None, max_gap_px: float = 0) -> list[Branch]:
    """Return the branches, each after its parent.

    A tree starts at its widest end, with a preference for one near `root_px`. Gaps of up to
    `max_gap_px` between pieces that line up are bridged.
    """
    graph = Graph(skeleton_links(mask))
    prune(graph)
    if max_gap_px:
        bridge(graph, max_gap_px)
    merge_junctions(graph)
    walks = _Walker(graph, root_px).walk_all()
    kept: dict[int, int] = {}
    for number, walk in enumerate(walks):
        if sum(len(link.points) - 1 for link in walk.links) >= MIN_POINTS:
            kept[number] = len(kept)
    branches = []
    for number in kept:
        walk = walks[number]
        origins = [walks[child].links[0].points[0] for child in kept if walks[child].parent == number]
        parent = None if walk.parent is None else kept.get(walk.parent)
        branches.append(_branch(walk, parent, origins))
    return branches


@dataclass(slots=True)
class _Walk:
    links: list[Link]
    parent: int | None
    free_end: bool = False


class _Walker:
    """Uses up a graph's links, the widest vessel first."""

    def __init__(self, graph: Graph, root_px: Point | None) -> None:
        self.graph, self.root_px = graph, root_px
        self.unused = dict.fromkeys(graph.links())
        self.calibres = {link: calibre(self._beyond(link)) for link in self.unused}
        self.headings = {link: heading(link) for link in self.unused}
        self.visited: set[int] = set()
        self.waiting: list[tuple[float, int, Link, int | None]] = []
        self.order = count()

    def walk_all(self) -> list[_Walk]:
        walks: list[_Walk] = []
        for root in sorted(self.unused, key=self._appeal, reverse=True):
            if root in self.unused:
                self._wait(root, None)
            while self.waiting:
                _, _, link, parent = heappop(self.waiting)
                if link in self.unused:
                    walks.append(self._walk(link, parent, len(walks)))
        return walks

    def _appeal(self, link: Link) -> float:
        """Of a link as a tree's start: wide, long, free, and near the given root."""
        free = len(self.graph.exits[link.start]) == 1
        width = self.calibres[link]
        if free:
            radii = np.sort(self._beyond(link).radius_px[:80])
            width = float(radii[len(radii) // 2 :].mean())
        width *= (1 if free else 0.62) * min(1, 0.6 + len(link.points) / 40)
        if self.root_px is None:
            return width
        nearness = exp(-dist(link.points[0], self.root_px) / 60)
        return width * (1 + (1 if free else 0.3) * nearness)

    def _wait(self, link: Link, parent: int | None, *, last: bool = False) -> None:
        heappush(self.waiting, (last * 1e6 - self.calibres[link], next(self.order), link, parent))

    def _walk(self, link: Link | None, parent: int | None, number: int) -> _Walk:
        walk = _Walk([], parent)
        if link is not None and link.start not in self.visited:
            self._pass(link.start, link, number)
        while link is not None:
            del self.unused[link], self.unused[self.graph.twin(link)]
            walk.links.append(link)
            node = link.end
            link = self._way_on(link)
            if node not in self.visited and link is not None:
                self._pass(node, link, number)
            walk.free_end = len(self.graph.exits[node]) == 1
        return walk

    def _pass(self, node: int, taken: Link | None, number: int) -> None:
        """Note the side branches at a node. The arms of a crossing wait for their own vessel to come."""
        self.visited.add(node)
        for side in self.graph.exits[node]:
            if side in self.unused and side is not taken:
                self._wait(side, number, last=self._crosses(side, taken))

    def _crosses(self, side: Link, taken: Link | None) -> bool:
        """Whether a like arm leaves the other way."""
        return any(
            arm is not taken
            and arm in self.unused
            and self.headings[arm] @ self.headings[side] < -STRAIGHT_ON
            and 0.65 < self.calibres[arm] / self.calibres[side] < 1.55
            for arm in self.graph.exits[side.start]
        )

    def _beyond(self, link: Link) -> Link:
        """A bridge has no width of its own, so the widest link after it stands in."""
        if not link.bridge:
            return link
        onward = [each for each in self.graph.exits[link.end] if each is not self.graph.twin(link)]
        return max(onward, key=calibre, default=link)

    def _way_on(self, arrived: Link) -> Link | None:
        node, back = arrived.end, self.graph.twin(arrived)
        exits = [link for link in self.graph.exits[node] if link in self.unused]
        if len(self.graph.exits[node]) == 2 or not exits:
            return exits[0] if exits else None

        def merit(link: Link) -> float:
            straightness = -float(self.headings[link] @ self.headings[back])
            change = abs(np.log(self.calibres[link] / self.calibres[back]))
            stub = len(self.graph.exits[link.end]) == 1 and len(link.points) < 6 * self.calibres[back]
            return float(straightness - 1.5 * change - 0.8 * stub)

        best = max(exits, key=merit)
        # At a junction that another vessel has passed, only a crossing goes on. Nor does a vessel's tip
        # turn into a much wider one that it happens to touch.
        touches = self.calibres[best] > 1.5 * self.calibres[back] and len(arrived.points) > LONGEST_NECK
        return best if (node not in self.visited and not touches) or merit(best) > STRAIGHT_ON - 0.5 else None


def _branch(walk: _Walk, parent: int | None, origins: list[FloatArray]) -> Branch:
    # Two links may end a few pixels apart, at junctions that were merged.
    corners = np.concatenate([link.points for link in walk.links])
    raw, along = resample(corners), arc_length(corners)
    wanted = evenly(along[-1], len(raw))
    radius = np.interp(wanted, along, np.concatenate([link.radius_px for link in walk.links]))
    in_bridge = np.array([link.bridge for link in walk.links]).repeat(
        [len(link.points) for link in walk.links]
    )
    gap = np.interp(wanted, along, in_bridge)
    if gap.any() and not gap.all():
        radius = np.interp(wanted, wanted[gap == 0], radius[gap == 0])
    # A skeleton wobbles, and kinks at junctions, in proportion to the vessel's width.
    usual = median(radius)
    smoothed = smooth(raw, 1.5 + 0.6 * usual)
    smoothed += smooth(raw - smoothed, 3 + 1.2 * usual)
    points, along = resample(smoothed), arc_length(smoothed)
    wanted = evenly(along[-1], len(points))
    return Branch(
        points=points,
        radius_px=np.interp(wanted, along, radius),
        parent=parent,
        forks=tuple(sorted(nearest(points, origin)[0] for origin in origins)),
        bridged=tuple(runs(np.interp(wanted, along, gap) > 0.5)),
        free_end=walk.free_end,
    )
