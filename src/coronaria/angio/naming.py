"""Segment names: the model's votes, pooled along each branch under the rules of anatomy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.lumen.path import nearest, quantile
from coronaria.lumen.tree import Branch
from coronaria.models.prediction import TargetMap
from coronaria.results.base import Point
from coronaria.results.segments import SEGMENTS_BY_NAME

VOTE_STEP = 5
BORDER_COST, BORDER_AT_FORK_COST, FORBIDDEN_COST = 3.0, 1.0, 14.0
"""Of a change of name along a vessel, against votes that count as log probabilities."""
MIN_CONFIDENCE = 0.4
MIN_MAIN = 0.2
"""A stretch less likely than this to be an artery that readers name is a twig, and stays unnamed."""


class Namer:
    def __init__(self, segments: TargetMap, artery: str | None) -> None:
        """`artery` is what the user said the picture shows."""
        self._names = np.array([category.name for category in segments.target.classes], object)
        known = [SEGMENTS_BY_NAME.get(name) for name in self._names]
        self._arteries = np.array([segment.artery if segment else "" for segment in known])
        self._artery_names, self._artery_numbers = np.unique(self._arteries, return_inverse=True)
        self._given = (artery or "").upper()
        self._votes = segments.class_grid
        if self._votes is not None:
            # The layout only maps pictures, so the place of each pixel on the grid is mapped as one.
            places = np.indices(self._votes.shape[1:]).astype(np.float32)
            self._rows, self._columns = (segments.layout.backward(places[axis]) for axis in (0, 1))
        follows = [
            [after is None or before in after.parents for after in known] for before in self._names.tolist()
        ]
        may_follow = np.array(follows, bool).reshape(len(known), len(known))
        same = np.eye(len(known), dtype=bool)
        self._start_costs = np.where(may_follow | same, 0, BORDER_COST)
        """By the parent's name, then the branch's first."""
        self._change_costs = [
            np.where(same, 0, np.where(may_follow.T, border, FORBIDDEN_COST)).copy()
            for border in (BORDER_COST, BORDER_AT_FORK_COST)
        ]
        """By whether at a fork, then the new name, then the old."""

    def ostium(self, main: FloatArray) -> Point | None:
        """Return the middle of the left main or the proximal right coronary, where one is seen."""
        roots = np.isin(self._names, ("1", "5"))
        if self._votes is None or not roots.any():
            return None
        points = np.argwhere(main[::2, ::2] > 0.5)[:, ::-1] * 2.0
        points = points[self._at(points)[:, roots].sum(axis=1) > 0.5]
        return tuple(np.median(points, axis=0).tolist()) if len(points) > 4 else None

    def name(self, branches: Sequence[Branch], main: Sequence[FloatArray]) -> list[tuple[Array, str | None]]:
        """Return each branch's name at every point, empty where unsure, and its artery."""
        if self._votes is None:
            return [(np.full(len(branch.points), "", object), self._given or None) for branch in branches]
        votes, weights = self._at(np.concatenate([each.points for each in branches])), np.concatenate(main)
        votes = votes * self._side(weights @ votes) + 1e-6
        votes /= votes.sum(axis=1, keepdims=True)
        costs = -np.log(votes + 0.01) * (0.3 + weights[:, None])
        support = votes * (weights[:, None] + 0.05)
        states: list[Array] = []
        named = []
        bounds = np.cumsum([0, *map(len, main)])
        for branch, (first, after) in zip(branches, pairwise(bounds), strict=True):
            part, start = slice(first, after), np.zeros(len(self._names))
            if branch.parent is not None:
                origin, _ = nearest(branches[branch.parent].points, branch.points[0])
                start = self._start_costs[states[branch.parent][origin]]
            states.append(self._best_path(costs[part], start, branch.forks))
            names = self._confident(states[-1], support[part], weights[part])
            named.append((names, self._artery(support[part], weights[part])))
        return named

    def _at(self, points: FloatArray) -> FloatArray:
        assert self._votes is not None
        x, y = np.clip(np.rint(points).astype(int), 0, np.array(self._rows.shape[::-1]) - 1).T
        rows, columns = (np.rint(places[y, x]).astype(int) for places in (self._rows, self._columns))
        return np.ascontiguousarray(self._votes[:, rows, columns].T)

    def _side(self, totals: Array) -> Array:
        """One injection fills the left tree or the right, so only one's names are allowed."""
        right = self._arteries == "RCA"
        left = ~right & (self._arteries != "")
        is_right = totals[right].sum() > totals[left].sum()
        if self._given in ("RCA", "LCA", *self._arteries[left]):
            is_right = self._given == "RCA"
        return np.asarray(~left if is_right else ~right)

    def _best_path(self, point_costs: FloatArray, start: Array, forks: Sequence[int]) -> Array:
        """Viterbi: a name gives way only to one that can follow it, and most readily at a fork."""
        costs = np.add.reduceat(point_costs, np.arange(0, len(point_costs), VOTE_STEP)) / VOTE_STEP
        at_fork = {round(fork / VOTE_STEP) for fork in forks}
        total, sources, each_name = start + costs[0], [], np.arange(len(start))
        for step in range(1, len(costs)):
            options = total + self._change_costs[step in at_fork]
            sources.append(options.argmin(axis=1))
            total = options[each_name, sources[-1]] + costs[step]
        path = [total.argmin()]
        for source in reversed(sources):
            path.append(source[path[-1]])
        return np.array(path[::-1]).repeat(VOTE_STEP)[: len(point_costs)]

    def _confident(self, state: Array, support: FloatArray, main: FloatArray) -> Array:
        """`support` is the votes, weighted by how likely each point is to lie on a main artery."""
        names = np.full(len(state), "", object)
        borders = (state[1:] != state[:-1]).nonzero()[0] + 1
        for first, after in pairwise([0, *borders.tolist(), len(state)]):
            part, index = slice(first, after), state[first]
            sure = support[part, index].sum() >= MIN_CONFIDENCE * support[part].sum()
            if sure and quantile(main[part], 0.7) >= MIN_MAIN:
                names[part] = self._names[index]
        return names

    def _artery(self, support: FloatArray, main: FloatArray) -> str | None:
        totals = np.bincount(self._artery_numbers, support.sum(axis=0))
        best = str(self._artery_names[totals.argmax()])
        if best and totals.max() >= 0.6 * totals.sum() and (main.mean() >= MIN_MAIN or best == self._given):
            return best
        return None
