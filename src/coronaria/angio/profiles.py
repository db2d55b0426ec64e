"""Courses to profiles: the edges, fitted to the grey values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.catheter import CATHETER, catheter_points
from coronaria.arrays import BoolArray, FloatArray
from coronaria.lumen.chords import Chords, Sections, fit_chords, section_offsets
from coronaria.lumen.path import normals, places_across, point_labels, runs, sample, stretches
from coronaria.lumen.profile import Profile
from coronaria.results.angio import Course
from coronaria.results.findings import Stretch

VESSEL_END, UNCLEAR = "end of the vessel", "edges unclear"
SUSPECT = 0.6
"""The model's probability of a lesion from which a stretch cannot lower the reference."""
OWN_MARGIN_PX = 2.5
"""Mask this far beyond a vessel's own radius belongs to another."""


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A course and its edges, on the canvas."""

    course: Course
    points: FloatArray
    radius: FloatArray
    """Of the mask."""
    chords: Chords

    @property
    def axis(self) -> FloatArray:
        return np.asarray(self.points + normals(self.points) * self.chords.centre[:, None])

    def profile(self, canvas: Canvas, frame: int) -> Profile:
        course, chords, count = self.course, self.chords, len(self.points)
        reasons = point_labels((*self._ends(), *course.unmeasured), count)
        reasons[chords.unclear & (reasons == "")] = UNCLEAR
        suspect = np.array(course.stenosis) >= SUSPECT
        tip = catheter_points(canvas, self.points, chords.diameter) if course.parent is None else 0
        if suspect[:tip].sum() < tip / 4:
            reasons[:tip] = CATHETER
        # A lesion at a fork counts where the vessel is narrow even with the branch's share in its width.
        clear = np.flatnonzero(reasons == "")
        if len(clear):
            narrow = chords.diameter < 0.9 * np.interp(np.arange(count), clear, chords.diameter[clear])
            narrow[: clear[0]] = narrow[clear[-1] :] = False
            reasons[narrow & suspect & ~chords.unclear & (reasons != CATHETER)] = ""
        half = chords.diameter / 2
        drawn = Profile.from_offsets(self.points, chords.centre - half, chords.centre + half)
        return replace(
            drawn,
            centreline_px=canvas.to_input(drawn.centreline_px),
            left_edge_px=canvas.to_input(drawn.left_edge_px),
            right_edge_px=canvas.to_input(drawn.right_edge_px),
            distance_px=drawn.distance_px * canvas.unit_px,
            diameter_px=drawn.diameter_px * canvas.unit_px,
            frame=frame,
            artery=course.artery,
            parent=course.parent,
            segments=course.segments,
            unmeasured=stretches(reasons),
            suspect=tuple(runs(suspect)),
            forks=course.forks,
        )

    def _ends(self) -> list[Stretch]:
        """A skeleton strays where a mask ends, and the lumen there is rounded off."""
        count = len(self.points)
        start, end = (min(int(part.max()) + 2, count // 2) for part in (self.radius[:12], self.radius[-12:]))
        return [Stretch(0, start - 1, VESSEL_END), Stretch(count - end, count - 1, VESSEL_END)]


def fit_courses(canvas: Canvas, courses: Sequence[Course], vessel: BoolArray) -> list[Fit]:
    taken = cv2.dilate(vessel.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(np.float32)
    laid = [
        (canvas.from_input(each.centreline_px), np.array(each.radius_px) / canvas.unit_px) for each in courses
    ]
    sections = [
        cut_sections(canvas, points, radius, point_labels(course.unmeasured, len(points)) == "", taken)
        for course, (points, radius) in zip(courses, laid, strict=True)
    ]
    return [
        Fit(course, points, radius, chords)
        for course, (points, radius), chords in zip(courses, laid, fit_chords(sections), strict=True)
    ]


def cut_sections(
    canvas: Canvas, points: FloatArray, radius: FloatArray, plain: BoolArray, taken: FloatArray | None = None
) -> Sections:
    """`taken` is 1 where any vessel lies."""
    radius = without_notches(radius)
    offsets = section_offsets(radius)
    places = places_across(points, offsets)
    usable = np.clip(sample(canvas.margin_px, places) - 1.5, 0, 1)
    if taken is not None:
        usable *= 1 - sample(taken, places) * (np.abs(offsets) > radius[:, None] + OWN_MARGIN_PX)
    values = sample(canvas.attenuation, places, cv2.INTER_CUBIC)
    return Sections(values=values, offsets=offsets, usable=usable, radius_px=radius, plain=plain)


def without_notches(radius: FloatArray, longest: int = 9) -> FloatArray:
    """A mask's radius dips wherever its skeleton passes the crotch of a fork."""
    closed = cv2.morphologyEx(radius[None], cv2.MORPH_CLOSE, np.ones((1, longest), np.uint8))
    return np.asarray(closed[0], float)
