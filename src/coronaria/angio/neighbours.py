"""A second look at a narrowing, in the frames before and after."""

from functools import cached_property

import cv2
import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.profiles import Fit, cut_sections
from coronaria.arrays import FloatArray
from coronaria.errors import InputError
from coronaria.lumen.chords import fit_chords
from coronaria.lumen.path import median
from coronaria.results.angio import AngioMarks
from coronaria.scans.scan import Scan

MAX_MOTION_PX = 36
MIN_LIKENESS = 0.55
"""The correlation under which a stretch has not been found again."""
MIN_FILLING = 0.6
HOLDS = 0.55
"""A narrowing holds where a neighbour shows at least this share of it."""
FLANK_DIAMETERS = 2.5


class Neighbours:
    def __init__(self, scan: Scan, marks: AngioMarks, canvas: Canvas) -> None:
        self._scan, self._marks, self._canvas = scan, marks, canvas
        self._looks: dict[tuple[Fit, int, int, int], FloatArray | None] = {}

    def holds(self, fit: Fit, extent: tuple[int, int], reference: float, percent: float) -> bool | None:
        """Return whether either neighbour shows the narrowing too, or None when neither shows its vessel."""
        flank = int(FLANK_DIAMETERS * reference)
        part = slice(max(extent[0] - flank, 0), extent[1] + flank + 1)
        lesion = slice(extent[0] - part.start, extent[1] - part.start + 1)
        here, verdict = fit.chords.diameter[part], None
        for number in range(len(self._others)):
            if (key := (fit, part.start, part.stop, number)) not in self._looks:
                self._looks[key] = self._diameters(fit, part, reference, *self._others[number])
            if (there := self._looks[key]) is not None:
                # Against the same flanks in both frames, so that a fainter frame does not read as narrower.
                wide = here >= min(0.8 * reference, here.max())
                scale = median(there[wide] / np.maximum(here[wide], 1e-6))
                if 0.6 < scale < 1.5:
                    if 100 * (1 - there[lesion].min() / (scale * reference)) >= HOLDS * percent:
                        return True
                    verdict = False
        return verdict

    def _diameters(
        self, fit: Fit, part: slice, reference: float, canvas: Canvas, detail: FloatArray
    ) -> FloatArray | None:
        points = self._find_again(fit.axis[part], reference, detail)
        if points is None:
            return None
        radius = np.maximum(fit.radius[part], fit.chords.diameter[part] / 2)
        return fit_chords([cut_sections(canvas, points, radius, np.ones(len(points), bool))])[0].diameter

    @cached_property
    def _others(self) -> list[tuple[Canvas, FloatArray]]:
        marks, others = self._marks, []
        for frame in (marks.frame + 1, marks.frame - 1):
            if 1 <= frame <= len(marks.filling) and (
                marks.filling[frame - 1] >= MIN_FILLING * marks.filling[marks.frame - 1]
            ):
                try:
                    canvas = Canvas.of(self._scan, frame, inverted=marks.inverted)
                except InputError:
                    continue
                if canvas.grey.shape == self._canvas.grey.shape:
                    others.append((canvas, _detail(canvas)))
        return others

    @cached_property
    def _own(self) -> FloatArray:
        return _detail(self._canvas)

    def _find_again(self, axis: FloatArray, reference: float, other: FloatArray) -> FloatArray | None:
        """Match each half of the stretch by itself, since the vessel bends as it moves."""
        whole = self._shift(axis, reference, other, np.zeros(2), MAX_MOTION_PX)
        if whole is None:
            return None
        halves = [self._shift(half, reference, other, whole, 4) for half in np.array_split(axis, 2)]
        first, second = (whole if half is None else half for half in halves)
        return np.asarray(axis + first + (second - first) * np.linspace(-0.5, 1.5, len(axis))[:, None])

    def _shift(
        self, points: FloatArray, margin: float, other: FloatArray, guess: FloatArray, reach: int
    ) -> FloatArray | None:
        limit = np.array(other.shape[::-1])
        low = np.clip((points.min(axis=0) - margin - 4) / 2, 0, limit).astype(int)
        high = np.clip((points.max(axis=0) + margin + 6) / 2, 0, limit).astype(int)
        near, far = (
            np.clip(at + np.rint(guess / 2 + by / 2), 0, limit).astype(int)
            for at, by in ((low, -reach), (high, reach))
        )
        if (far - near < high - low).any() or (high - low < 4).any():
            return None
        patch = self._own[low[1] : high[1], low[0] : high[0]]
        scores = cv2.matchTemplate(other[near[1] : far[1], near[0] : far[0]], patch, cv2.TM_CCOEFF_NORMED)
        _, likeness, _, place = cv2.minMaxLoc(scores)
        return np.asarray((near + place - low) * 2.0) if likeness >= MIN_LIKENESS else None


def _detail(canvas: Canvas) -> FloatArray:
    """At half size, without the background's broad shading."""
    small = cv2.pyrDown(canvas.attenuation)
    return np.asarray(small - cv2.blur(small, (15, 15)), np.float32)
