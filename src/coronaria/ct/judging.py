"""Whether a lumen can be read at all, how far a lesion is to be believed, and where it may be closed."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from coronaria.ct.joining import Lumen
from coronaria.ct.profiles import END
from coronaria.lumen.path import nearest, runs, smooth
from coronaria.lumen.points import measured_points
from coronaria.lumen.profile import Profile
from coronaria.lumen.reading import Reading
from coronaria.results.corrections import RejectLesion
from coronaria.results.ct import Course, CtMarks
from coronaria.results.findings import Lesion, Occlusion

MIN_BLOOD_HU = 150
MIN_CONTRAST_TO_NOISE = 3
CLOSED_SHARE = 0.13
CLOSED_DIAMETERS = 2.0
"""No lumen wider than that share of the reference, over this length, may be an occlusion."""
CLOSED_GAP_MM = 5.0


def why_unreadable(lumens: Sequence[Lumen], marks: CtMarks) -> str | None:
    """Judge by the best main artery: one that is closed from its origin is a finding, not a bad scan."""
    views = [view for lumen in lumens for view in lumen.views]
    blood = max(float(np.median([view.optics.blood[0] for view in lumen.views])) for lumen in lumens)
    clarity = np.median([view.optics.contrast / max(view.optics.noise, 1e-6) for view in views])
    remedy = "give a coronary CT angiogram" + ", and a mask made from it" * (marks.kind == "volume")
    if views[0].strip.in_hounsfield and blood < MIN_BLOOD_HU:
        return f"at {blood:.0f} HU the arteries hold no contrast; {remedy}"
    if clarity < MIN_CONTRAST_TO_NOISE:
        return f"the lumen cannot be told from the noise around it; {remedy}"
    return None


def appraise(lesion: Lesion, profile: Profile, lumen: Lumen) -> Lesion | str | None:
    """Score a narrowing by its depth over the noise, and by whether the model marks it too."""
    first, last = lesion.extent
    ripple = lumen.radius - smooth(lumen.radius, 2 * lumen.radius_in_points)
    noise = 2 * 1.5 * float(np.median(np.abs(ripple))) + 0.02 * lesion.reference_diameter_px
    clarity = (lesion.reference_diameter_px - lesion.minimal_diameter_px) / noise
    marked = lumen.marked("stenosis")
    support = 0.5 if marked is None else float(np.clip(2 * marked[first : last + 1].max(), 0, 1))
    # Without a healthy stretch beyond it, this may be where the artery leaves the picture.
    beyond = (profile.measured & (profile.diameter_px > 0.75 * lesion.reference_diameter_px))[
        (first + last) // 2 :
    ]
    if (
        support <= 0.5
        and beyond.sum() * lumen.step_px < 2 * lesion.reference_diameter_px
        and profile.distance_px[-1] - profile.distance_px[last] < 6 * lesion.reference_diameter_px
    ):
        return END
    if clarity < 4.5 * (1 - support):
        return None
    return replace(lesion, score=round(0.5 * support + 0.5 * float(np.tanh(clarity / 8)), 3))


def closed_stretches(
    lesions: Sequence[Lesion],
    reading: Reading,
    lumens: Sequence[Lumen],
    courses: Sequence[Course],
    rejected: Sequence[RejectLesion],
) -> Iterator[Occlusion]:
    """Yield a possible occlusion for each lesion in which no lumen shows over some length."""
    for lesion in lesions:
        number, (first, last) = lesion.vessel or 0, lesion.extent
        vessel, step = reading.vessels[number], lumens[number].step_px
        share = np.divide(vessel.diameter_px, vessel.reference_px)[first : last + 1]
        longest = max((other - one for one, other in runs(share < CLOSED_SHARE)), default=0) * step
        course = courses[number] if courses else None
        gap = course is not None and any(
            np.linalg.norm(np.subtract(course.points[one], course.points[other])) >= CLOSED_GAP_MM
            and first <= (one + other) / 2 * len(vessel.diameter_px) / len(course.points) <= last
            for one, other in course.gaps
        )
        # A reader who rejects it and draws the lesion again has said that the artery is open.
        settled = [each.position_px for each in reading.occlusions if each.frame == lesion.frame]
        settled += [each.position_px for each in rejected if each.frame == lesion.frame]
        stretch = np.array(vessel.centreline_px[first : last + 1])
        known = any(nearest(stretch, point)[1] < lesion.reference_diameter_px for point in settled)
        closed = longest > CLOSED_DIAMETERS * lesion.reference_diameter_px or (gap and share.min() < 0.3)
        if closed and lesion.position_px and not known:
            yield Occlusion(
                position_px=lesion.position_px,
                frame=lesion.frame,
                segment=lesion.segment,
                artery=lesion.artery,
                vessel=number,
                stump_diameter_mm=lesion.reference_diameter_mm,
            )


def disagreements(lumens: Sequence[Lumen], reading: Reading) -> Iterator[str]:
    """Name views that show a tight narrowing which the joined lumen lacks, as another artery's would."""
    for lumen, vessel in zip(lumens, reading.vessels, strict=True):
        reference = np.array(vessel.reference_px) / 2
        alone = (lumen.radii < 0.45 * reference) & (lumen.radius > 0.75 * reference) & measured_points(vessel)
        # A trace that strays onto something thin at one end does not open again.
        wide = lumen.radii > 0.75 * reference
        alone &= (wide.cumsum(axis=1) > 0) & (wide[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
        frames = [
            view.frame
            for view, own in zip(lumen.views, alone, strict=True)
            if own.sum() > lumen.radius_in_points
        ]
        if frames:
            listed = ", ".join(map(str, sorted(frames)))
            yield f"A narrowing shows in view {listed} only; check that all views are of one artery."
