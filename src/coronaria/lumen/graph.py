"""A skeleton's links, tidied: without spurs, and with the gaps that tight lesions leave bridged."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import resample
from coronaria.lumen.skeleton import Link

SPUR_RADII = 1.6
"""A twig shorter than this many radii of its junction is a bump on the wall."""
MIN_BRIDGED_RADIUS_PX = 1.9
MAX_GAP_RADII = 14
MIN_ALIGNMENT = 0.72
"""The cosine of the angle by which a loose end may point past its partner."""


class Graph:
    """Links by node; `exits[node]` holds each of its links, turned to start there."""

    def __init__(self, links: Iterable[Link]) -> None:
        self.exits: dict[int, list[Link]] = defaultdict(list)
        self._twins: dict[Link, Link] = {}
        for link in links:
            self.add(link)

    def add(self, link: Link) -> None:
        twin = link.reversed()
        self._twins |= {link: twin, twin: link}
        self.exits[link.start].append(link)
        self.exits[link.end].append(twin)

    def remove(self, link: Link) -> None:
        twin = self._twins.pop(link)
        del self._twins[twin]
        self.exits[link.start].remove(link)
        self.exits[link.end].remove(twin)

    def twin(self, link: Link) -> Link:
        return self._twins[link]

    def __contains__(self, link: Link) -> bool:
        return link in self._twins

    def links(self) -> list[Link]:
        """Each link in both directions."""
        return list(self._twins)

    def loose(self) -> list[Link]:
        """The links that start at a free end."""
        return [exits[0] for exits in self.exits.values() if len(exits) == 1]

    def dissolve(self) -> None:
        """Join the two links at each node that is no junction."""
        for exits in list(self.exits.values()):
            if len(exits) == 2 and exits[0] is not self.twin(exits[1]):
                before, after = self.twin(exits[0]), exits[1]
                self.remove(before)
                self.remove(after)
                points = np.concatenate([before.points, after.points[1:]])
                radius = np.concatenate([before.radius_px, after.radius_px[1:]])
                self.add(Link(before.start, after.end, points, radius))


def calibre(link: Link, reach: int = 60) -> float:
    """Return the radius near a link's start, as it would be without a lesion or a junction's bulge."""
    skip = min(int(link.radius_px[0]), len(link.points) // 2)
    radii = np.sort(link.radius_px[skip : skip + reach])
    return float(radii[len(radii) * 7 // 10])


def heading(link: Link) -> FloatArray:
    """Return the direction in which a link leaves its start, once it is clear of the junction."""
    last = len(link.points) - 1
    near = min(int(link.radius_px[0] / 2), last // 3)
    step = link.points[min(near + 8 + int(2 * link.radius_px[0]), last)] - link.points[near]
    return np.asarray(step / max(np.hypot(*step), 1e-9))


def prune(graph: Graph) -> None:
    for _ in range(2):
        spurs = [
            link
            for link in graph.loose()
            if len(graph.exits[link.end]) > 2 and len(link.points) < SPUR_RADII * link.radius_px[-1] + 3
        ]
        # A pinhole in the mask leaves a small ring.
        rings = [
            link
            for link in graph.links()
            if any(
                other.end == link.end and other is not link and len(other.points) <= len(link.points)
                for other in graph.exits[link.start]
            )
            and len(link.points) < 5 * link.radius_px.max() + 6
        ]
        for link in spurs:
            graph.remove(link)
        for link in rings:
            if link in graph and sum(other.end == link.end for other in graph.exits[link.start]) > 1:
                graph.remove(link)
        graph.dissolve()


def merge_junctions(graph: Graph) -> None:
    """Thinning parts a crossing into two junctions that touch; make each such pair one node."""
    merged: set[int] = set()
    for link in sorted(graph.links(), key=lambda link: len(link.points)):
        nodes = {link.start, link.end}
        touching = len(link.points) < 1.3 * (link.radius_px[0] + link.radius_px[-1]) + 3
        junctions = len(nodes) == 2 and all(len(graph.exits[node]) > 2 for node in nodes)
        if link in graph and touching and junctions and not link.bridge and not nodes & merged:
            merged |= nodes
            graph.remove(link)
            while graph.exits[link.end]:
                moved = graph.exits[link.end][0]
                graph.remove(moved)
                graph.add(
                    replace(moved, start=link.start, end=link.start if moved.end == link.end else moved.end)
                )


def bridge(graph: Graph, max_gap_px: float) -> None:
    """Join each sizeable loose end to one that faces it, or else to the vessel that it points at."""
    ends = [link for link in graph.loose() if len(link.points) >= 6]
    if not ends:
        return
    tips, outward = np.array([end.points[0] for end in ends]), -np.array([heading(end) for end in ends])
    radii = np.array([calibre(end, 35) for end in ends])
    spans = tips[None] - tips[:, None]
    gaps = np.maximum(np.linalg.norm(spans, axis=2), 1e-9)
    aim = np.einsum("ijk,ik->ij", spans, outward) / gaps
    aim, smaller = np.minimum(aim, aim.T), np.minimum.outer(radii, radii)
    fit = (aim > MIN_ALIGNMENT * np.minimum(gaps / 14, 1)) & (outward @ outward.T < 0)
    fit &= (gaps < np.minimum(MAX_GAP_RADII * smaller, max_gap_px)) & (smaller > MIN_BRIDGED_RADIUS_PX * 0.7)
    fit &= np.maximum.outer(radii, radii) > MIN_BRIDGED_RADIUS_PX
    for one, other in sorted(
        np.argwhere(np.triu(fit, 1)).tolist(), key=lambda at: (gaps * (3 - 2 * aim))[*at]
    ):
        if len(graph.exits[ends[one].start]) == len(graph.exits[ends[other].start]) == 1:
            points = _arch(tips[one], outward[one], tips[other], outward[other])
            graph.add(
                Link(ends[one].start, ends[other].start, points, np.full(len(points), 0.5), bridge=True)
            )
    for index in np.argsort(-radii):
        exits = graph.exits[ends[index].start]
        if len(exits) == 1 and radii[index] > MIN_BRIDGED_RADIUS_PX:
            _bridge_to_wall(graph, exits[0], min(MAX_GAP_RADII * radii[index], max_gap_px) * 0.8)


def _bridge_to_wall(graph: Graph, end: Link, reach_px: float) -> None:
    """An ostial lesion parts a branch from its parent, so only a piece that hangs free is joined so."""
    own, frontier = {end.start}, [end.start]
    while frontier:
        fresh = {link.end for link in graph.exits[frontier.pop()]} - own
        own |= fresh
        frontier += fresh
    walls = [
        link
        for link in graph.links()
        if not (link.start in own or link.start > link.end or link.bridge or len(link.points) < 3)
    ]
    if hit := _wall_ahead(walls, end, reach_px):
        link, at = hit
        node = min(*graph.exits, 0) - 1
        graph.remove(link)
        graph.add(replace(link, end=node, points=link.points[: at + 1], radius_px=link.radius_px[: at + 1]))
        graph.add(replace(link, start=node, points=link.points[at:], radius_px=link.radius_px[at:]))
        points = resample(np.array([end.points[0], link.points[at]]))
        graph.add(Link(end.start, node, points, np.full(len(points), 0.5), bridge=True))


def _wall_ahead(walls: list[Link], end: Link, reach_px: float) -> tuple[Link, int] | None:
    """Return the link, not much thinner than a loose end, and its point that the end best aims at."""
    if not walls:
        return None
    spans = np.concatenate([link.points[1:-1] for link in walls]) - end.points[0]
    gaps = np.maximum(np.hypot(*spans.T), 1e-9)
    aim = spans @ -heading(end) / gaps
    ahead = np.flatnonzero((aim > 0.85) & (gaps < reach_px))
    firsts = list(accumulate((len(link.points) - 2 for link in walls), initial=0))
    for point in ahead[np.argsort(gaps[ahead] * (5 - 4 * aim[ahead]), kind="stable")].tolist():
        number = bisect(firsts, point) - 1
        if calibre(walls[number], len(walls[number].points)) > 0.75 * calibre(end, 35):
            return walls[number], point - firsts[number] + 1
    return None


def _arch(start: FloatArray, leaving: FloatArray, end: FloatArray, arriving_from: FloatArray) -> FloatArray:
    """A cubic Bezier curve that carries on from both ends."""
    pull = np.linalg.norm(end - start) / 3
    t = np.linspace(0, 1, 20)[:, None]
    corners = np.array([start, start + leaving * pull, end + arriving_from * pull, end])
    return resample(np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]) @ corners)
