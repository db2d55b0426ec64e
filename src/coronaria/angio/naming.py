"""Segment names: the model's votes, pooled along each branch under the rules of anatomy."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.lumen.path import quantile, runs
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
        self._given = (artery or "").upper()
        self._votes = segments.class_grid
        if self._votes is not None:
            # The layout only maps pictures, so the place of each pixel on the grid is mapped as one.
            places = np.indices(self._votes.shape[1:]).astype(np.float32)
            self._rows, self._columns = (segments.layout.backward(places[axis]) for axis in (0, 1))
        follows = [
            [after is None or before in after.parents for after in known] for before in self._names.tolist()
        ]
        self._follows = np.array(follows, bool).reshape(len(known), len(known))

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
        votes = [self._at(branch.points) for branch in branches]
        allowed = self._side(np.concatenate(main) @ np.concatenate(votes))
        states: list[Array] = []
        named = []
        for branch, vote, weight in zip(branches, votes, main, strict=True):
            vote = vote * allowed + 1e-6
            vote /= vote.sum(axis=1, keepdims=True)
            start = np.zeros(len(self._names))
            if branch.parent is not None:
                origin = np.hypot(*(branches[branch.parent].points - branch.points[0]).T).argmin()
                mother = states[branch.parent][origin]
                start = np.where(self._follows[mother] | (self._names == self._names[mother]), 0, BORDER_COST)
            state = self._best_path(vote, weight, start, branch.forks)
            states.append(state)
            named.append((self._confident(state, vote, weight), self._artery(vote, weight)))
        return named

    def _at(self, points: FloatArray) -> FloatArray:
        assert self._votes is not None
        x, y = np.clip(np.rint(points).astype(int), 0, np.array(self._rows.shape[::-1]) - 1).T
        rows, columns = (np.rint(places[y, x]).astype(int) for places in (self._rows, self._columns))
        return np.asarray(self._votes[:, rows, columns].T)

    def _side(self, totals: Array) -> Array:
        """One injection fills the left tree or the right, so only one's names are allowed."""
        right = self._arteries == "RCA"
        left = ~right & (self._arteries != "")
        is_right = totals[right].sum() > totals[left].sum()
        if self._given in ("RCA", "LCA", *self._arteries[left]):
            is_right = self._given == "RCA"
        return np.asarray(~left if is_right else ~right)

    def _best_path(self, vote: FloatArray, main: FloatArray, start: Array, forks: Sequence[int]) -> Array:
        """Viterbi: a name gives way only to one that can follow it, and most readily at a fork."""
        firsts = np.arange(0, len(vote), VOTE_STEP)
        costs = np.add.reduceat(-np.log(vote + 0.01) * (0.3 + main[:, None]), firsts) / VOTE_STEP
        stay = np.eye(len(start), dtype=bool)
        changes = [
            np.where(stay, 0, np.where(self._follows, border, FORBIDDEN_COST))
            for border in (BORDER_COST, BORDER_AT_FORK_COST)
        ]
        at_fork = {round(fork / VOTE_STEP) for fork in forks}
        total, sources = start + costs[0], []
        for step in range(1, len(costs)):
            options = total[:, None] + changes[step in at_fork]
            sources.append(options.argmin(axis=0))
            total = options.min(axis=0) + costs[step]
        path = [total.argmin()]
        for source in reversed(sources):
            path.append(source[path[-1]])
        return np.repeat(path[::-1], VOTE_STEP)[: len(vote)]

    def _confident(self, state: Array, vote: FloatArray, main: FloatArray) -> Array:
        names = np.full(len(state), "", object)
        for index in np.unique(state):
            for first, last in runs(state == index):
                part = slice(first, last + 1)
                sure = np.average(vote[part, index], weights=main[part] + 0.05) >= MIN_CONFIDENCE
                if sure and quantile(main[part], 0.7) >= MIN_MAIN:
                    names[part] = self._names[index]
        return names

    def _artery(self, vote: FloatArray, main: FloatArray) -> str | None:
        pooled = np.average(vote, axis=0, weights=main + 0.05)
        shares = {str(artery): pooled[self._arteries == artery].sum() for artery in sorted({*self._arteries})}
        best = max(shares, key=lambda artery: shares[artery])
        if best and shares[best] >= 0.6 and (main.mean() >= MIN_MAIN or best == self._given):
            return best
        return None
