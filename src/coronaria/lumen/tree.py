"""A mask's centrelines, as vessels that run from proximal to distal."""

from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

import numpy as np

from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.graph import Graph, bridge, calibre, heading, prune
from coronaria.lumen.path import arc_length, nearest, resample, runs, smooth
from coronaria.lumen.skeleton import Link, skeleton_links
from coronaria.results.base import Point

MIN_POINTS = 8
STRAIGHT_ON = 0.75
"""The cosine of the largest turn that a vessel makes where it crosses another."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Branch:
    """A vessel from its origin to its end, through every junction at which it is the main way on."""

    points: FloatArray
    """Smooth, and a pixel apart."""
    radius_px: FloatArray
    """Of the mask, so only good to half a pixel."""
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
    walks = _Walker(graph, root_px).walk_all()
    kept = {}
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
        self.visited: set[int] = set()
        self.waiting: list[tuple[float, int, Link, int | None]] = []
        self.order = count()

    def walk_all(self) -> list[_Walk]:
        walks: list[_Walk] = []
        while self.unused:
            self._wait(self._root(), None)
            while self.waiting:
                _, _, link, parent = heappop(self.waiting)
                if link in self.unused:
                    walks.append(self._walk(link, parent, len(walks)))
        return walks

    def _root(self) -> Link:
        def appeal(link: Link) -> float:
            free = len(self.graph.exits[link.start]) == 1
            radii = np.sort(self._beyond(link).radius_px[:80])
            width = float(radii[len(radii) // 2 :].mean()) if free else self.calibres[link]
            width *= (1 if free else 0.62) * min(1, 0.6 + len(link.points) / 40)
            if self.root_px is None:
                return width
            return float(width * (1 + np.exp(-np.hypot(*(link.points[0] - self.root_px)) / 40)))

        return max(self.unused, key=appeal)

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
            link = self._way_on(walk.links)
            if node not in self.visited:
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
        """Whether a like arm leaves the other way, here or at a junction just beside."""
        arms = list(self.graph.exits[side.start])
        for link in self.graph.exits[side.start]:
            if link is not side and _within_junction(link):
                arms += self.graph.exits[link.end]
        return any(
            arm is not taken
            and not _within_junction(arm)
            and heading(arm) @ heading(side) < -STRAIGHT_ON
            and 0.65 < self.calibres[arm] / self.calibres[side] < 1.55
            and (taken is None or abs(heading(arm) @ heading(taken)) < 0.9)
            and arm in self.unused
            for arm in arms
        )

    def _beyond(self, link: Link) -> Link:
        """A bridge, or a link between two junctions that touch, says nothing: take the widest after it."""
        onward = [each for each in self.graph.exits[link.end] if each is not self.graph.twin(link)]
        return max(onward, key=calibre) if onward and (link.bridge or _within_junction(link)) else link

    def _way_on(self, links: list[Link]) -> Link | None:
        node = links[-1].end
        exits = [link for link in self.graph.exits[node] if link in self.unused]
        if len(self.graph.exits[node]) == 2 or not exits:
            return exits[0] if exits else None
        back = next((link for link in links[::-1] if not _within_junction(link)), links[-1])
        back = self.graph.twin(back)
        forward, width = -heading(back), self.calibres[back]

        def merit(link: Link) -> float:
            arms = [link]
            if _within_junction(link):
                arms = [arm for arm in self.graph.exits[link.end] if arm is not self.graph.twin(link)] or arms
            return max(
                heading(arm) @ forward
                - 1.5 * abs(np.log(self.calibres[arm] / width))
                - 0.8 * (len(self.graph.exits[arm.end]) == 1 and len(arm.points) < 6 * width)
                for arm in arms
            )

        best = max(exits, key=merit)
        # At a junction that another vessel has passed, only a crossing goes on.
        return best if node not in self.visited or merit(best) > STRAIGHT_ON - 0.5 else None


def _within_junction(link: Link) -> bool:
    return not link.bridge and bool(len(link.points) < link.radius_px[0] + link.radius_px[-1] + 2)


def _branch(walk: _Walk, parent: int | None, origins: list[FloatArray]) -> Branch:
    raw = np.vstack([walk.links[0].points[:1], *(link.points[1:] for link in walk.links)])
    radius = np.concatenate([walk.links[0].radius_px[:1], *(link.radius_px[1:] for link in walk.links)])
    gap = np.concatenate([[False], *(np.full(len(link.points) - 1, link.bridge) for link in walk.links)])
    # A skeleton wobbles, and kinks at junctions, in proportion to the vessel's width.
    smoothed = smooth(raw, 1.5 + 0.6 * float(np.median(radius)))
    smoothed += smooth(raw - smoothed, 3 + 1.2 * float(np.median(radius)))
    points, along = resample(smoothed), arc_length(smoothed)
    wanted = np.linspace(0, along[-1], len(points))
    return Branch(
        points=points,
        radius_px=np.interp(wanted, along, radius),
        parent=parent,
        forks=tuple(sorted(nearest(points, origin)[0] for origin in origins)),
        bridged=tuple(runs(np.interp(wanted, along, gap) > 0.5)),
        free_end=walk.free_end,
    )
