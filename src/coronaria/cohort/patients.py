"""A patient's views together: the worst stenosis of each segment, and how far the views agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from coronaria.reports.triage import is_unjudged
from coronaria.reports.wording import is_doubted
from coronaria.results.base import Evidence, Modality
from coronaria.results.case import Case
from coronaria.results.findings import Lesion
from coronaria.results.patient import Patient, SegmentSummary, patient_id
from coronaria.results.result import Result
from coronaria.results.segments import UNNAMED

Place = tuple[Modality, str | None, str]
"""A modality, the artery where the segment's name does not imply one, and a segment."""

SECOND_VIEW_SHARE = 0.6
"""Of the worst reading. A second view that reads this much bears it out, as eccentric lesions vary."""
MIXED_RUNS = (
    "No manifest gives the phase, so this summary may mix runs from before and after an intervention."
)


def join_views(entries: Sequence[tuple[Case, Result | None]]) -> Patient:
    """Join the scans of one subject, visit and phase."""
    first = entries[0][0]
    measured = {case.id: result for case, result in entries if result and result.status == "measured"}
    readings: dict[Place, dict[str, Lesion | None]] = defaultdict(dict)
    flagged = []
    for scan, result in measured.items():
        for place in _measured_places(result):
            readings[place][scan] = None
        # Mildest first, so that each segment is left with its worst.
        for lesion in sorted(result.lesions, key=lambda lesion: lesion.diameter_stenosis_percent):
            place = _place(result, lesion.segment, lesion.artery)
            if not is_doubted(lesion):
                readings[place][scan] = lesion
            else:
                flagged.append((scan, lesion))
                # This view says neither that the segment is narrow nor that it is not.
                if readings[place].get(scan) is None:
                    readings[place].pop(scan, None)
    angiograms = sum(result.modality == "angio" for result in measured.values())
    segments = [
        _summary(place, views, angiograms) for place, views in readings.items() if any(views.values())
    ]
    ct_results = [result for _, result in entries if result and result.modality == "ct"]
    cad_rads, grounds = None, ["lesion_finding", "lesion_sizing"]
    if ct_results:
        from coronaria.ct.cadrads import patient_cad_rads

        cad_rads = patient_cad_rads(ct_results)
        grounds += ["plaque"] if cad_rads and cad_rads.rests_on_plaque else []
    notes = [MIXED_RUNS] if first.phase is None and (len(entries) > 1 or not first.named) else []
    if len(measured) < len(entries):
        notes.append(f"{len(entries) - len(measured)} of {len(entries)} scans could not be measured.")
    return Patient(
        id=patient_id(first),
        subject=first.subject or "",
        visit=first.visit,
        phase=first.phase,
        scans=tuple(case.id for case, _ in entries),
        measured=tuple(measured),
        segments=tuple(sorted(segments, key=lambda summary: -summary.highest_percent)),
        flagged=tuple(sorted(flagged, key=lambda each: -each[1].diameter_stenosis_percent)),
        occlusions=tuple(
            (scan, each) for scan, result in measured.items() for each in result.possible_occlusions
        ),
        search=_weakest((each for each in measured.values() if not is_unjudged(each)), "lesion_finding"),
        cad_rads=cad_rads,
        cad_rads_evidence=_weakest(ct_results, *grounds),
        notes=tuple(notes),
        columns={
            name: cell
            for name, cell in first.columns.items()
            if all(case.columns.get(name) == cell for case, _ in entries)
        },
    )


def _weakest(results: Iterable[Result], *quantities: str) -> Evidence:
    measured = (result for result in results if result.status == "measured")
    found = (result.evidence.get(quantity, "untested") for result in measured for quantity in quantities)
    return max(found, key=get_args(Evidence).index, default="untested")


def _place(result: Result, segment: str, artery: str | None) -> Place:
    return result.modality, None if result.modality == "angio" else artery, segment


def _measured_places(result: Result) -> set[Place]:
    """The named segments of which at least half was measured."""
    places = set()
    for vessel in result.vessels:
        for segment in vessel.segments:
            hidden = {
                point
                for gap in vessel.unmeasured
                for point in range(max(gap.first, segment.first), min(gap.last, segment.last) + 1)
            }
            if segment.label != UNNAMED and 2 * len(hidden) <= segment.last - segment.first + 1:
                places.add(_place(result, segment.label, vessel.artery))
    return places


def _summary(place: Place, views: dict[str, Lesion | None], angiograms: int) -> SegmentSummary:
    modality, _, segment = place
    found = {scan: lesion for scan, lesion in views.items() if lesion}
    percents = {scan: lesion.diameter_stenosis_percent for scan, lesion in found.items()}
    scan = max(percents, key=percents.__getitem__)
    return SegmentSummary(
        modality=modality,
        segment=segment,
        lesion=found[scan],
        scan=scan,
        views=len(views),
        lowest_percent=min(percents.values()) if len(found) == len(views) else None,
        highest_percent=percents[scan],
        corroborated=modality != "angio" or _stands(found[scan], sorted(percents.values())[:-1], angiograms),
    )


def _stands(lesion: Lesion, others_percent: Sequence[float], angiograms: int) -> bool:
    """Each further view is another chance of a false alarm, so a lone finding needs a higher score."""
    seen_again = lesion.segment != UNNAMED and any(
        percent >= lesion.diameter_stenosis_percent * SECOND_VIEW_SHARE for percent in others_percent
    )
    return seen_again or lesion.evidence.finding == "confirmed" or lesion.score >= 1 - 1 / angiograms
