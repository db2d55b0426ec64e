"""A pullback's figures from its outlines. No pixel is read, so a correction is measured again at once."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from coronaria.lumen.calibrate import corrected_calibration
from coronaria.lumen.path import runs
from coronaria.oct.corrections import corrected_frames
from coronaria.oct.section import measure_section
from coronaria.oct.stenoses import REFERENCE_WINDOW_MM, AreaCurve, read_lesions
from coronaria.results.findings import Lesion
from coronaria.results.marks import Marks
from coronaria.results.oct import FLAG_WORDS, UNUSABLE, Disc, OctFindings, OctFrame, ThinCap
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

_CONFLUENCE_FRAMES, _SURROUNDING_FRAMES, _CONFLUENCE_AREA = 4, 12, 1.15
"""Next to a side branch, a lumen this much larger than those around it is the two vessels' confluence."""
_DOUBTFUL_SHARE = 0.2


def measure(scan: Scan, marks: Marks) -> Result:
    calibration = corrected_calibration(scan.calibration, marks.corrections)
    result = Result(
        modality="oct",
        status="not_measurable",
        reason=marks.reason,
        calibration=calibration,
        options=marks.options,
    )
    if marks.oct is None:
        return result
    frames = [
        measure_section(number, frame, marks.oct.disc, calibration)
        for number, frame in enumerate(corrected_frames(marks), 1)
    ]
    _flag_confluences(frames)
    curve = AreaCurve(frames, calibration, marks.options.artery)
    if not curve.usable.any():
        return replace(result, reason=_why_unmeasurable(frames), frames=tuple(frames))

    lesions, targets = read_lesions(curve, marks.corrections)
    narrowest = curve.narrowest(range(len(frames)))
    # The lesion that holds the minimum may have references that a reader chose.
    minimum = next((each for each in lesions if each.frame == narrowest + 1), None)
    minimum = minimum or curve.lesion(range(narrowest, narrowest + 1))
    if (name := marks.options.target_segment) and not targets:
        # A pullback names no segments, so all of it stands for the one that the user named.
        targets = [replace(curve.lesion(range(len(frames))), segment=name)]
    return replace(
        result,
        status="measured",
        lesions=tuple(lesions),
        targets=tuple(targets),
        frames=tuple(frames),
        oct=_findings(frames, curve, minimum, marks.oct.disc),
        doubts=tuple(_doubts(frames, minimum, lesions, marks)),
    )


def _flag_confluences(frames: list[OctFrame]) -> None:
    area = np.array([frame.lumen_area_px2 or 0 for frame in frames])
    branching = np.array(["side_branch" in frame.flags for frame in frames])
    plain = np.array([UNUSABLE.isdisjoint(frame.flags) for frame in frames]) & ~branching
    for first, last in runs(branching):
        before = np.arange(max(0, first - _SURROUNDING_FRAMES), first)[::-1]
        after = np.arange(last + 1, min(len(frames), last + 1 + _SURROUNDING_FRAMES))
        usual = max(
            (np.median(area[side][plain[side]]) for side in (before, after) if plain[side].any()), default=0
        )
        for side in (before, after):
            for index in side[:_CONFLUENCE_FRAMES]:
                if not plain[index] or area[index] < _CONFLUENCE_AREA * usual:
                    break
                frames[index] = replace(frames[index], flags=(*frames[index].flags, "side_branch"))
                plain[index] = False


def _why_unmeasurable(frames: Sequence[OctFrame]) -> str:
    counts = Counter(flag for frame in frames for flag in frame.flags if flag in UNUSABLE)
    if set(counts) <= {"unreadable"}:
        return "no frame shows an OCT cross-section; export the round view, not raw A-lines or another image"
    causes = ", ".join(f"{count} {FLAG_WORDS[flag]}" for flag, count in counts.most_common())
    return f"no frame shows a clear artery ({causes})"


def _findings(frames: Sequence[OctFrame], curve: AreaCurve, minimum: Lesion, disc: Disc) -> OctFindings:
    spacing = curve.calibration.mm_per_frame
    usable = [frame for frame, counts in zip(frames, curve.usable, strict=True) if counts]
    read = {frame.frame: arc for frame in usable if (arc := frame.lipid_arc_deg) is not None}
    arcs = {number: arc for number, arc in read.items() if arc}
    caps = {frame.frame: cap for frame in usable if (cap := frame.minimal_cap_um) is not None}
    has_reference = any(minimum.references)

    def along(amount: float) -> float | None:
        return spacing and round(amount * spacing, 4)

    return OctFindings(
        disc=disc,
        analysed_frames=len(usable),
        analysed_length_mm=along(len(usable)),
        minimal_lumen_frame=minimum.frame,
        minimal_lumen_area_mm2=frames[minimum.frame - 1].lumen_area_mm2,
        minimal_lumen_area_px2=float(curve.area[minimum.frame - 1]),
        reference_frames=minimum.references,
        reference_area_mm2=minimum.reference_area_mm2 if has_reference else None,
        reference_window_frames=curve.window,
        reference_window_mm=spacing and REFERENCE_WINDOW_MM,
        area_stenosis_percent=minimum.area_stenosis_percent if has_reference else None,
        diameter_stenosis_percent=minimum.diameter_stenosis_percent if has_reference else None,
        maximal_lipid_arc_deg=max(read.values(), default=None),
        maximal_lipid_frame=max(arcs, key=arcs.__getitem__, default=None),
        mean_lipid_arc_deg=round(sum(arcs.values()) / len(arcs), 1) if arcs else None,
        lipid_length_mm=along(len(arcs)) if read else None,
        lipid_index_deg_mm=along(sum(arcs.values())) if read else None,
        minimal_cap_um=min(caps.values(), default=None),
        minimal_cap_frame=min(caps, key=caps.__getitem__, default=None),
        vasa_vasorum_frames=sum(bool(frame.vasa_vasorum_count) for frame in usable),
        thin_caps=tuple(
            _thin_cap(frames[first : last + 1], along(last - first + 1))
            for first, last in runs(curve.usable & [frame.thin_cap for frame in frames])
        ),
    )


def _thin_cap(frames: Sequence[OctFrame], length_mm: float | None) -> ThinCap:
    cap_um, number = min((frame.minimal_cap_um or 0, frame.frame) for frame in frames)
    return ThinCap(
        first_frame=frames[0].frame,
        last_frame=frames[-1].frame,
        frame=number,
        minimal_cap_um=cap_um,
        maximal_lipid_arc_deg=max(frame.lipid_arc_deg or 0 for frame in frames),
        length_mm=length_mm,
    )


def _doubts(
    frames: Sequence[OctFrame], minimum: Lesion, lesions: Sequence[Lesion], marks: Marks
) -> Iterator[str]:
    counts = Counter(flag for frame in frames for flag in frame.flags)
    for flag in ("unreadable", "blood", "beyond_field"):
        if counts[flag] > _DOUBTFUL_SHARE * len(frames):
            yield f"{counts[flag]} of {len(frames)} frames are {FLAG_WORDS[flag]}"
    beside = frames[max(0, minimum.frame - 2) : minimum.frame + 1]
    if any({"unreadable", "blood"} & set(frame.flags) for frame in beside):
        yield "the minimal lumen lies next to a frame that could not be read, and may be smaller"
    if minimum.flags:
        yield f"the minimal lumen is {minimum.flags[0]}"
    # Without a lesion, this is the conclusion itself.
    if lesions and not any(minimum.references):
        yield "no other frame can be a reference for the minimal lumen, so its stenosis is not measured"
    if marks.options.stent and not counts["stented"]:
        yield "the vessel has a stent, but no frames are marked as stented; struts can be read as plaque"
