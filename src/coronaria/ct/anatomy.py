"""Naming the arteries of a traced tree, from the mask's labels or from its shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.ct.tree import MAX_GAP_MM, OSTIA_APART_MM, STEP_MM, Limb
from coronaria.lumen.path import nearest, runs, smooth
from coronaria.results.ct import Course

MAX_LEFT_MAIN_MM = 30.0
MIN_TREE_MM = 12.0
MIN_BRANCH_RADIUS_MM = 0.7
MIN_BRANCH_MM = 12.0
USUAL_LENGTH_MM = {"LAD": 70.0, "LCX": 35.0, "RCA": 60.0, "LM": 30.0}
"""Even a small artery of that name is longer."""
STUMP_RADIUS_MM = 1.3
LONGEST_STUMP_MM = 110.0
_LEFT, _BACK = 0, 1
_BRANCH_SEGMENTS = {"LAD": ("9", "10"), "LCX": ("12a", "12b")}

Labeller = Callable[[FloatArray], str | None]
"""Gives the artery that the mask's labels name along some points."""


@dataclass(slots=True)
class _Run:
    """A vessel between two forks."""

    points: FloatArray
    radius: FloatArray
    children: list["_Run"] = field(default_factory=list)

    def below(self) -> Iterator["_Run"]:
        yield self
        for child in self.children:
            yield from child.below()

    @property
    def volume(self) -> float:
        return sum(float((run.radius**2).sum()) for run in self.below())

    @property
    def reach(self) -> float:
        """The bulk of the best single path from here: main arteries are both wide and long."""
        return float((self.radius**2).sum()) + max((child.reach for child in self.children), default=0.0)

    @property
    def cloud(self) -> FloatArray:
        return np.concatenate([run.points for run in self.below()])

    def main_line(self) -> list["_Run"]:
        return [self, *(max(self.children, key=lambda run: run.reach).main_line() if self.children else ())]

    def heading(self, within_mm: float = 35) -> FloatArray:
        points = np.concatenate([run.points for run in self.main_line()])[: round(within_mm / STEP_MM)]
        chord = points[-1] - points[0]
        return np.asarray(chord / max(float(np.linalg.norm(chord)), 1e-6))


def name_courses(trees: list[list[Limb]], labeller: Labeller) -> list[Course]:
    """Return the main arteries and their larger branches; a branch follows its parent."""
    roots = [_runs(tree, 0) for tree in trees if len(tree[0].points_mm) * STEP_MM >= MIN_TREE_MM]
    courses: list[Course] = []
    for root, artery in sorted(
        zip(roots, _sides(roots, labeller), strict=True), key=lambda each: not each[1]
    ):
        if artery == "LM":
            _add_left(courses, root, labeller)
        elif artery is None and (beside := _beside(courses, root.points[0])):
            _add(courses, root.main_line(), beside, None, is_branch=True)
        else:
            _add(courses, root.main_line(), artery, None)
    return courses


def _beside(courses: list[Course], point: FloatArray) -> str | None:
    """Return the artery from which a loose piece of the mask has come off."""
    apart = [(nearest(np.array(course.points), point)[1], course.artery or "") for course in courses]
    distance, artery = min(apart, default=(np.inf, ""))
    return artery if distance < MAX_GAP_MM else None


def _runs(tree: list[Limb], index: int) -> _Run:
    limb = tree[index]
    last = len(limb.points_mm) - 1
    forks: dict[int, list[_Run]] = {}
    for child, each in enumerate(tree):
        if each.parent == index:
            forks.setdefault(int(np.clip(each.fork, 1, last - 1)), []).append(_runs(tree, child))
    cuts = [0, *sorted(forks), last + 1]
    following: list[_Run] = []
    for first, stop in zip(cuts[-2::-1], cuts[:0:-1], strict=True):
        children = following + forks.get(stop, [])
        following = [_Run(limb.points_mm[first:stop], limb.radius_mm[first:stop], children)]
    return following[0]


def _sides(roots: list[_Run], labeller: Labeller) -> list[str | None]:
    """Return for each tree the artery with which it starts."""
    labelled = [labeller(root.main_line()[0].points[:40]) for root in roots]
    if any(labelled):
        return ["LM" if name in ("LAD", "LCX") else name for name in labelled]
    sides: list[str | None] = [None] * len(roots)
    if not roots:
        return sides
    # The right coronary leaves the aorta forwards and to the right, the left main to the left.
    leftward = [float(root.heading()[_LEFT]) for root in roots]
    near = [
        index
        for index, root in enumerate(roots[1:], 1)
        if np.linalg.norm(root.points[0] - roots[0].points[0]) < OSTIA_APART_MM
    ]
    if near:
        other = near[0]
        apart = roots[0].points[0] - roots[other].points[0]
        first_is_left = leftward[0] - leftward[other] + (apart[_LEFT] + apart[_BACK]) / 40 > 0
        sides[0], sides[other] = ("LM", "RCA") if first_is_left else ("RCA", "LM")
    elif leftward[0] > 0.25 and _bifurcation(roots[0]):
        sides[0] = "LM"
    elif leftward[0] < -0.25:
        sides[0] = "RCA"
    return sides


def _bifurcation(root: _Run, labeller: Labeller = lambda _: None) -> tuple[list[_Run], _Run, _Run] | None:
    """Return the left main, and the starts of the LAD and the LCX."""
    options = []
    trunk: list[_Run] = []
    for run in root.main_line():
        trunk = [*trunk, run]
        if sum(len(each.points) for each in trunk) * STEP_MM > MAX_LEFT_MAIN_MM:
            break
        for pair in combinations(run.children, 2):
            front, back = sorted(pair, key=lambda child: child.heading()[_BACK])
            names = [labeller(child.main_line()[0].points[:60]) for child in (front, back)]
            if names == ["LCX", "LAD"]:
                front, back = back, front
            spread = abs(back.heading()[_BACK] - front.heading()[_BACK])
            merit = min(front.volume, back.volume) ** 0.5 * spread
            options.append((set(names) == {"LAD", "LCX"}, merit, trunk, front, back))
    return max(options, key=lambda option: option[:2])[2:] if options else None


def _add_left(courses: list[Course], root: _Run, labeller: Labeller) -> None:
    found = _bifurcation(root, labeller)
    if found is None:
        line = root.main_line()
        shape = "LAD" if root.heading(60)[_BACK] < 0 else "LCX"
        _add(courses, line, labeller(np.concatenate([run.points for run in line])) or shape, None)
        return
    trunk, front, back = found
    index = len(courses)
    _add(courses, trunk + front.main_line(), "LAD", None, left_main=len(trunk), skip=back)
    _add(courses, back.main_line(), "LCX", index)


def _add(
    courses: list[Course],
    line: list[_Run],
    artery: str | None,
    parent: int | None,
    *,
    left_main: int = 0,
    skip: _Run | None = None,
    segment: str | None = None,
    is_branch: bool = False,
) -> None:
    """Append one vessel, whose first `left_main` runs are the left main, and then its branches."""
    points = np.concatenate([run.points for run in line])
    radius = np.concatenate([run.radius for run in line])
    if parent is not None:
        # At its origin a branch lies in its parent, whose radius it shows.
        radius = np.minimum(radius, radius[min(len(radius) - 1, round(5 / STEP_MM)) :].max())
    starts = np.cumsum([0, *(len(run.points) for run in line)]).tolist()
    branches = [
        (starts[at + 1], child)
        for at, run in enumerate(line[:-1])
        for child in run.children
        if child is not line[at + 1] and child is not skip and _is_sizeable(child)
    ]
    origin = starts[left_main]
    # The diagonals and marginals run to the patient's left; septal and atrial branches do not.
    lateral = [(at, child) for at, child in branches if at >= origin and child.heading()[_LEFT] > 0.3]
    segments: tuple[tuple[int, str], ...] = ((0, segment),) if segment else ()
    if not is_branch:
        segments = _segments(artery, origin, len(points), [at for at, _ in lateral])
    short = not is_branch and (len(points) - origin) * STEP_MM < USUAL_LENGTH_MM.get(artery or "", 0)
    index = len(courses)
    courses.append(
        Course(
            points=tuple(map(tuple, smooth(points, 1.0).round(3).tolist())),
            radius=tuple(radius.round(3).tolist()),
            artery=artery,
            parent=parent,
            is_branch=is_branch,
            segments=segments,
            gaps=tuple(runs(radius == 0)),
            ends_early=short or (_is_stump(radius) and len(points) * STEP_MM < LONGEST_STUMP_MM),
        )
    )
    known = () if is_branch else _BRANCH_SEGMENTS.get(artery or "", ())
    names = {id(child): name for (_, child), name in zip(lateral, known, strict=False)}
    for _, child in branches:
        _add(courses, child.main_line(), artery, index, segment=names.get(id(child)), is_branch=True)


def _is_sizeable(branch: _Run) -> bool:
    radius = np.concatenate([run.radius for run in branch.main_line()])
    return bool((radius >= MIN_BRANCH_RADIUS_MM).sum() * STEP_MM >= MIN_BRANCH_MM) or _is_stump(radius)


def _is_stump(radius: FloatArray) -> bool:
    """Whether a vessel ends while still wide; near its origin, the width is its parent's."""
    own = radius[round(4 / STEP_MM) :]
    last = float(np.median(own[-round(8 / STEP_MM) :])) if len(own) > 4 else 0
    return last >= STUMP_RADIUS_MM and last >= 0.62 * float(np.quantile(own, 0.8))


def _segments(artery: str | None, origin: int, count: int, forks: list[int]) -> tuple[tuple[int, str], ...]:
    """Divide a main artery as the SCCT does: at its first large branch, and then by length."""
    first_fork = next(
        (at for at in forks if 10 <= (at - origin) * STEP_MM <= 45), origin + round(30 / STEP_MM)
    )
    third = max(round(35 / STEP_MM), min(count // 3, round(45 / STEP_MM)))
    apical = first_fork + max(round(35 / STEP_MM), (count - first_fork) // 2)
    starts = {
        "LAD": [(0, "5")] * bool(origin) + [(origin, "6"), (first_fork, "7"), (apical, "8")],
        "LCX": [(0, "11"), (first_fork, "13")],
        "RCA": [(0, "1"), (third, "2"), (2 * third, "3")],
    }
    return tuple(start for start in starts.get(artery or "", []) if start[0] < count)
