"""From a vessel mask to the courses that `measure` follows."""

from collections.abc import Sequence

import cv2
import numpy as np

from coronaria.angio.branches import find_branches
from coronaria.angio.canvas import Canvas
from coronaria.angio.naming import Namer
from coronaria.angio.profiles import without_notches
from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.lumen.path import median, sample, smooth, stretches
from coronaria.lumen.tree import Branch
from coronaria.models.prediction import Prediction
from coronaria.results.angio import Course
from coronaria.results.options import Options

MIN_LOOSE_POINTS = 45
"""A shorter piece that joins nothing is a stray mark."""
MAX_COURSES = 40
TWIG_SHARE, TWIG_RADIUS_PX, WIDE_POINTS = 0.27, 2.3, 12
"""A branch that is thinner, both than this share of the widest and than this radius, at all but so many
points is far too small to grade, and is not followed."""
SPUR_RADII = 3.5
SIZEABLE = 0.45
"""Another vessel spoils a width when its own is at least this share of it."""
BIFURCATION, OVERLAP, FIELD_EDGE = "bifurcation", "overlap", "edge of the picture"


def find_courses(
    canvas: Canvas, vessel: BoolArray, prediction: Prediction, options: Options
) -> tuple[Course, ...]:
    segments = prediction.maps["segments"]
    main_map, namer = segments.probability(), Namer(segments, options.artery)
    branches = find_branches(canvas, vessel, namer.ostium(main_map), extend=not options.mask)
    numbers = _worth_keeping(branches)
    if not numbers:
        return ()
    main = [sample(main_map, branch.points) for branch in branches]
    names = namer.name(branches, main)
    # A lesion's outline is as wide as the healthy vessel, and its lumen may lie at one side.
    stenosis = cv2.dilate(prediction.maps["stenosis"].probability(), np.ones((5, 5), np.uint8))
    calibres = {old: _calibre(branches[old]) for old in numbers}
    roots = _roots(branches)
    largest = np.bincount(
        roots,
        [(each.radius_px**2).sum() * (0.3 + on.mean()) for each, on in zip(branches, main, strict=True)],
    ).argmax()
    courses = []
    for old in numbers:
        branch = branches[old]
        reasons, forks = _obstacles(old, branches, calibres)
        reasons[sample(canvas.margin_px, branch.points) < branch.radius_px + 4] = FIELD_EDGE
        courses.append(
            Course(
                centreline_px=tuple(map(tuple, canvas.to_input(branch.points).round(3).tolist())),
                radius_px=_rounded(branch.radius_px * canvas.unit_px),
                stenosis=_rounded(sample(stenosis, branch.points)),
                main=_rounded(main[old]),
                artery=names[old][1],
                parent=None if branch.parent is None else numbers.get(branch.parent),
                forks=forks,
                segments=stretches(names[old][0]),
                unmeasured=stretches(reasons),
                bridged=branch.bridged,
                free_end=branch.free_end,
                stray=bool(roots[old] != largest),
            )
        )
    return tuple(courses)


def _rounded(values: FloatArray) -> tuple[float, ...]:
    return tuple(values.astype(float).round(3).tolist())


def _complex(points: FloatArray) -> Array:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[:, 0]


def _roots(branches: Sequence[Branch]) -> list[int]:
    """Return the first branch of the tree to which each belongs."""
    roots: list[int] = []
    for number, branch in enumerate(branches):
        roots.append(number if branch.parent is None else roots[branch.parent])
    return roots


def _worth_keeping(branches: Sequence[Branch]) -> dict[int, int]:
    """Return the new number of each branch that is kept."""
    roots = _roots(branches)
    points = np.bincount(np.array(roots, int), [len(branch.points) for branch in branches])
    attached = [number for number, root in enumerate(roots) if points[root] >= MIN_LOOSE_POINTS]
    widths = {number: np.sort(_calibre(branches[number]))[-WIDE_POINTS:][0] for number in attached}
    twig = min(TWIG_SHARE * max(widths.values(), default=0), TWIG_RADIUS_PX)
    kept = [number for number, width in widths.items() if width >= twig]
    largest = sorted(kept, key=lambda number: -float((branches[number].radius_px ** 2).sum()))[:MAX_COURSES]
    return {old: new for new, old in enumerate(sorted(largest))}


def _calibre(branch: Branch) -> FloatArray:
    """Return the mask's radius without notches, or the bulge at the origin, where it is the parent's."""
    radius = without_notches(branch.radius_px)
    if branch.parent is not None:
        clear = min(int(1.5 * radius[0]) + 2, len(radius) // 2)
        radius[:clear] = np.minimum(radius[:clear], median(radius[clear : clear + 10]))
    return smooth(radius, 1.5)


def _obstacles(
    number: int, branches: Sequence[Branch], calibres: dict[int, FloatArray]
) -> tuple[Array, tuple[int, ...]]:
    """Return why each point's width is no diameter, if so, and the forks of sizeable branches."""
    branch, radius = branches[number], calibres[number]
    healthy = without_notches(radius, 41)
    reasons, forks = np.full(len(radius), "", object), []
    low, high = branch.points.min(axis=0) - 30, branch.points.max(axis=0) + 30
    own, longest_spur = _complex(branch.points)[:, None], SPUR_RADII * healthy.max()
    for other, other_radius in calibres.items():
        points = branches[other].points
        if other == number or (branches[other].free_end and len(points) < longest_spur):
            continue
        within = (points > low) & (points < high)
        if not len(near := (within[:, 0] & within[:, 1]).nonzero()[0][::2]):
            continue
        distances = np.abs(own - _complex(points[near]))
        sizeable = other_radius[near] >= SIZEABLE * healthy[:, None]
        touching = (distances < 0.6 * radius[:, None] + 1.15 * other_radius[near] + 1) & sizeable
        spoilt = touching.any(axis=1)
        if not spoilt.any():
            continue
        if branches[other].parent == number:
            fork = int(distances[:, 0].argmin())
            forks += [fork] if spoilt[fork] else []
            related = np.abs(np.arange(len(radius)) - fork) < 5 * radius[fork]
        else:
            related = (branch.parent == other) & (np.arange(len(radius)) < 5 * branch.radius_px[0])
        reasons[spoilt & ~related] = OVERLAP
        reasons[spoilt & related] = BIFURCATION
    return reasons, tuple(sorted(forks))
