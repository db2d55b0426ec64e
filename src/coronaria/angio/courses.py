"""From a vessel mask to the courses that `measure` follows."""

from collections.abc import Sequence

import cv2
import numpy as np

from coronaria.angio.branches import find_branches
from coronaria.angio.canvas import Canvas
from coronaria.angio.naming import Namer
from coronaria.angio.obstacles import Obstacles
from coronaria.angio.profiles import without_notches
from coronaria.arrays import BoolArray, FloatArray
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
FIELD_EDGE = "edge of the picture"


def find_courses(
    canvas: Canvas, vessel: BoolArray, prediction: Prediction, options: Options
) -> tuple[Course, ...]:
    segments = prediction.maps["segments"]
    main_map, namer = segments.probability(), Namer(segments, options.artery)
    branches = find_branches(canvas, vessel, namer.ostium(main_map), extend=not options.mask)
    calibres, roots = [_calibre(branch) for branch in branches], _roots(branches)
    numbers = _worth_keeping(branches, calibres, roots)
    if not numbers:
        return ()
    main = [sample(main_map, branch.points) for branch in branches]
    names = namer.name(branches, main)
    # A lesion's outline is as wide as the healthy vessel, and its lumen may lie at one side.
    stenosis = cv2.dilate(prediction.maps["stenosis"].probability(), np.ones((5, 5), np.uint8))
    obstacles = Obstacles(branches, {old: calibres[old] for old in numbers})
    largest = np.bincount(
        roots,
        [(each.radius_px**2).sum() * (0.3 + on.mean()) for each, on in zip(branches, main, strict=True)],
    ).argmax()
    courses = []
    for old in numbers:
        branch = branches[old]
        reasons, forks = obstacles.along(old)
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


def _roots(branches: Sequence[Branch]) -> list[int]:
    """Return the first branch of the tree to which each belongs."""
    roots: list[int] = []
    for number, branch in enumerate(branches):
        roots.append(number if branch.parent is None else roots[branch.parent])
    return roots


def _worth_keeping(
    branches: Sequence[Branch], calibres: Sequence[FloatArray], roots: Sequence[int]
) -> dict[int, int]:
    """Return the new number of each branch that is kept."""
    points = np.bincount(np.array(roots, int), [len(branch.points) for branch in branches])
    attached = [number for number, root in enumerate(roots) if points[root] >= MIN_LOOSE_POINTS]
    widths = {number: np.sort(calibres[number])[-WIDE_POINTS:][0] for number in attached}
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
