"""A joined lumen as a profile, with its names, its forks and the stretches that are no diameter."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.ct.joining import Lumen
from coronaria.ct.strips import healthy_radius, widened
from coronaria.lumen.path import runs, smooth, stretches
from coronaria.lumen.profile import Profile
from coronaria.results.ct import Course

END, ORIGIN = "end of the traced artery", "within the parent artery"
FEW_VIEWS = "traced in too few views"
MERGED = "no edge against the blood around it"
STEP_DOWN = 0.1
"""A healthy width that falls by this share within two diameters has passed a branch."""
STUMP_SHARE = 0.7
DIP, DIP_SHOULDER_RADII = 0.06, 1.5
"""A stretch that has lost this share cannot lower the reference, nor can its shoulders."""


def view_profile(lumen: Lumen, artery: str | None, shape: tuple[int, ...], aspect: float) -> Profile:
    profile = _profile(lumen, artery, _ends(lumen))
    squash = np.array([1, 1 / aspect])
    profile = replace(
        profile,
        centreline_px=profile.centreline_px * squash,
        left_edge_px=profile.left_edge_px * squash,
        right_edge_px=profile.right_edge_px * squash,
    )
    return replace(profile, stump=_ends_abruptly(lumen, profile.centreline_px, shape))


def course_profile(lumen: Lumen, number: int, courses: Sequence[Course]) -> Profile:
    course, count = courses[number], len(lumen.radius)
    points, ratio = np.array(course.points), (count - 1) / (len(course.points) - 1)
    reasons = _ends(lumen)
    if course.parent is not None:
        parent = courses[course.parent]
        apart = np.linalg.norm(points[:60, None] - np.array(parent.points), axis=2) - parent.radius
        reasons[
            : round(np.argmax(np.r_[apart.min(axis=1) > 0.7 * np.array(course.radius[:60]), True]) * ratio)
        ] = ORIGIN
    names = np.full(count, "", object)
    for first, name in course.segments:
        names[round(first * ratio) :] = name
    origins = (each.points[0] for each in courses if each.parent == number)
    forks = [round(np.linalg.norm(points - origin, axis=1).argmin() * ratio) for origin in origins]
    profile = _profile(lumen, course.artery, reasons)
    return replace(
        profile,
        parent=course.parent,
        segments=stretches(names),
        forks=tuple(sorted({*forks, *profile.forks})),
        stump=course.ends_early,
    )


def _profile(lumen: Lumen, artery: str | None, reasons: Array) -> Profile:
    main = lumen.main
    centre = smooth(main.edges.centre, lumen.radius_in_points / 2)
    return Profile.from_offsets(
        main.strip.points,
        centre - lumen.radius,
        centre + lumen.radius,
        frame=main.frame,
        artery=artery,
        unmeasured=stretches(reasons),
        forks=_steps_down(lumen),
        suspect=tuple(runs(_dips(lumen))),
    )


def _dips(lumen: Lumen) -> BoolArray:
    """A mild plaque is long and shallow, and would draw the reference down into itself."""
    healthy = healthy_radius(lumen.radius, lumen.radius_in_points)
    dipped = smooth(lumen.radius, lumen.radius_in_points / 2) < (1 - DIP) * healthy
    return widened(dipped, round(DIP_SHOULDER_RADII * lumen.radius_in_points))


def _ends(lumen: Lumen) -> Array:
    """A lumen fades at a tip, and opens into the aorta at an ostium."""
    reasons = np.full(len(lumen.radius), "", object)
    # At either end, a few views may have strayed beyond the artery.
    needed = np.interp(np.linspace(-1, 1, len(reasons)) ** 2, [0.5, 0.6], [0.2, 0.45])
    reasons[np.isfinite(lumen.radii).mean(axis=0) < needed] = FEW_VIEWS
    sides = lumen.outlined.sum(axis=(0, 2)) / np.isfinite(lumen.radii).sum(axis=0) / 2
    merged = smooth(sides, lumen.radius_in_points / 2) < 0.6
    narrowed = lumen.radius < 0.75 * lumen.main.optics.mask_scale * lumen.main.strip.healthy_px
    reasons[merged | (widened(merged, round(lumen.radius_in_points)) & ~narrowed)] = MERGED
    healthy = lumen.main.strip.healthy_px / lumen.step_px
    reasons[: round(0.9 * healthy[0]) + 1] = END
    # A narrowing with no wider lumen beyond it is the artery running out.
    last = max(1, len(reasons) - round(1.5 * healthy[-1]) - 2)
    lasting = cv2.erode(lumen.radius[:, None], np.ones((round(2.5 * healthy[-1]) | 1, 1)))[:, 0]
    onward = np.maximum.accumulate(lasting[last::-1])[::-1]
    before = np.median(lumen.radius[max(0, last - round(16 * lumen.radius_in_points)) : last + 1])
    reasons[max(len(reasons) // 2, int((onward > 0.7 * before).sum())) :] = END
    # So may a trace that goes on for a little beyond a chamber or the aorta.
    sound = [run for run in runs(reasons == "") if run[1] - run[0] > 7 * lumen.radius_in_points] or [
        (0, last)
    ]
    outside = np.r_[: sound[0][0], sound[-1][1] + 1 : len(reasons)]
    reasons[outside[reasons[outside] == ""]] = END
    return reasons


def _steps_down(lumen: Lumen) -> tuple[int, ...]:
    """Branches often lie outside the view, but the lasting fall in width that they cause does not."""
    reach = max(1, round(2 * lumen.radius_in_points))
    healthy = np.maximum.accumulate(healthy_radius(lumen.radius, lumen.radius_in_points)[::-1])[::-1]
    padded = np.pad(healthy, reach, "edge")
    fall = 1 - padded[2 * reach :] / padded[: -2 * reach]
    dipped = lumen.radius < 0.85 * healthy
    steps = (
        at for first, last in runs(fall > STEP_DOWN) for at in range(first + reach // 2, last + 1, reach)
    )
    # A fall that goes on into a narrowing is the lesion's own shoulder.
    return tuple(at for at in steps if not dipped[at : at + 3 * reach].any())


def _ends_abruptly(lumen: Lumen, points: FloatArray, shape: tuple[int, ...]) -> bool:
    """Whether the lumen stops at nearly its full width, with much of the picture still ahead of it."""
    reach = round(4 * lumen.radius_in_points)
    width = float(np.quantile(lumen.radius[-2 * reach :], 0.7))
    onward = points[-1] - points[max(0, len(points) - reach)]
    onward /= max(float(np.linalg.norm(onward)), 1e-6)
    ahead = points[-1] + onward * max(12 * width, 0.25 * len(points) * lumen.step_px)
    room = bool((ahead > 0).all() and (ahead < shape[1::-1]).all())
    return room and width > STUMP_SHARE * float(np.quantile(lumen.radius, 0.85))
