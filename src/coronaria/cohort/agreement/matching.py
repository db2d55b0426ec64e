"""Readers' rows beside the lesions that were found. Every row gets an outcome, and none is dropped."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, NamedTuple

import msgspec

from coronaria.cohort.agreement.reads import (
    CALCIUM_PERCENT,
    CALCIUM_SCORE,
    QUANTITIES,
    STENOSIS,
    Figures,
    Read,
)
from coronaria.cohort.agreement.scans import Scans, UnmatchedError, plain
from coronaria.ct.names import artery_named
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.reports.wording import is_doubted
from coronaria.results.base import Point, Record
from coronaria.results.case import Case
from coronaria.results.findings import Lesion
from coronaria.results.patient import patient_id
from coronaria.results.result import Result
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED

Outcome = Literal["matched", "both clear", "missed", "not read", "not measurable", "unmatched"]

FLAGGED, POSSIBLE_OCCLUSION = "flagged", "possible occlusion"

_ARTERIES = ("lm", "lad", "lcx", "cx", "rca")
_CALCIUM = {CALCIUM_PERCENT, CALCIUM_SCORE}


class Item(Record, frozen=True, kw_only=True):
    """One lesion or stretch, as each side saw it."""

    outcome: Outcome
    remark: str = ""
    lines: tuple[int, ...] = ()
    subject: str | None = None
    scans: tuple[str, ...] = ()
    segment: str = ""
    readers: dict[str, Figures] = msgspec.field(default_factory=dict)
    found: Figures = msgspec.field(default_factory=dict)


class Finding(NamedTuple):
    segment: str
    artery: str | None
    figures: Figures
    frame: int
    position_px: Point | None
    reach_px: float = 20
    """Another reader's mark this near is of the same lesion."""
    remark: str = ""


@dataclass(slots=True)
class _Stretch:
    """What some rows name: a segment, an artery or whole scans."""

    cases: list[Case]
    segment: str | None
    artery: str | None
    fault: str
    reads: dict[str, list[Read]] = field(default_factory=lambda: defaultdict(list))

    def holds(self, finding: Finding) -> bool:
        if self.segment is None:
            return self.artery in (None, finding.artery)
        # A SYNTAX segment implies its artery; a name such as `proximal` does not.
        same_artery = self.segment in SEGMENTS_BY_NAME or self.artery in (None, finding.artery)
        return same_artery and plain(self.segment) == plain(finding.segment)


def findings(result: Result) -> list[Finding]:
    """Return a scan's lesions, its targets where they are no lesion, and its possible occlusions."""
    given = artery_named(result.options.artery)

    def of(lesion: Lesion, segment: str) -> Finding:
        values = ((name, getattr(lesion, name)) for name in QUANTITIES if name not in _CALCIUM)
        figures = {name: value for name, value in values if value is not None}
        place = lesion.frame, lesion.position_px, (lesion.length_px or 0) / 2 + lesion.reference_diameter_px
        return Finding(
            segment, lesion.artery or given, figures, *place, FLAGGED if is_doubted(lesion) else ""
        )

    found = [of(lesion, lesion.segment) for lesion in result.lesions]
    for target in result.targets:
        segment = (result.options.target_segment if len(result.targets) == 1 else None) or target.segment
        if all(each.segment != segment for each in found):
            found.append(of(target, segment))
    for stump in result.possible_occlusions:
        remark = "" if stump.evidence == "confirmed" else POSSIBLE_OCCLUSION
        place = stump.frame, stump.position_px
        found.append(Finding(stump.segment, stump.artery or given, {STENOSIS: 100}, *place, remark=remark))
    return found


def match_reads(
    reads: Sequence[Read], scans: Scans, result_of: Callable[[Case], Result | None]
) -> list[Item]:
    """Return an item for each lesion read, then for each one found in those scans that nobody read."""
    items: list[Item] = []
    leftover: dict[str, tuple[Case, list[Finding]]] = {}
    taken: list[tuple[str, Finding]] = []
    for stretch in _stretches(reads, scans):
        results = [(case, result_of(case)) for case in stretch.cases]
        measured = [(case, result) for case, result in results if result and result.status == "measured"]
        views = {case.id: findings(result) for case, result in measured}
        fault = stretch.fault or _unknown_segment(stretch, [result for _, result in measured])
        ranked = _ranked(stretch, views.values())
        for rank, together in enumerate(_in_order(stretch.reads)):
            calcium = _calcium(stretch, [result for _, result in measured])
            item = _item(stretch, together, ranked[rank] if rank < len(ranked) else None, calcium)
            if fault or not measured:
                outcome: Outcome = "unmatched" if fault else "not measurable"
                item = msgspec.structs.replace(item, outcome=outcome, remark=fault, found={})
            elif any(read.figures.keys() - _CALCIUM for read in together):
                leftover |= {
                    case.id: (case, views[case.id]) for case, _ in measured if case.id not in leftover
                }
                for scan, view in views.items():
                    taken += [(scan, each) for each in _ranked(stretch, [view])[rank : rank + 1]]
            items.append(item)
    for scan, finding in taken:
        if finding in leftover[scan][1]:
            leftover[scan][1].remove(finding)
    return [*items, *_not_read(leftover.values())]


def _stretches(reads: Sequence[Read], scans: Scans) -> Iterable[_Stretch]:
    stretches: dict[object, _Stretch] = {}
    for read in reads:
        segment, artery = read.keys.get("segment"), artery_named(read.keys.get("artery"))
        if plain(segment) in _ARTERIES:
            segment, artery = None, artery_named(segment)
        try:
            cases, fault = scans.find({**read.keys, "artery": artery or ""}), ""
        except UnmatchedError as error:
            cases, fault = [], str(error)
        if not read.figures:
            fault = "the row has no figure"
        elif "artery" in read.keys and not artery and not segment:
            fault = "the artery is none of LM, LAD, LCX and RCA"
        scans_meant = tuple(case.name for case in cases) or tuple(map(plain, read.keys.values()))
        key = scans_meant, plain(segment), None if segment in SEGMENTS_BY_NAME else artery, fault
        stretches.setdefault(key, _Stretch(cases, segment, artery, fault)).reads[read.reader].append(read)
    return stretches.values()


def _unknown_segment(stretch: _Stretch, results: Sequence[Result]) -> str:
    if stretch.segment is None or not results:
        return ""
    named = {part.label for result in results for vessel in result.vessels for part in vessel.segments}
    named |= {finding.segment for result in results for finding in findings(result)}
    known = plain(stretch.segment) in map(plain, (*SEGMENTS_BY_NAME, UNNAMED, *named))
    return "" if known else "no segment has this name; give its SYNTAX number"


def _in_order(reads: Mapping[str, list[Read]]) -> Iterator[list[Read]]:
    """Where a stretch has several lesions, each side's worst go together, then the next worst."""
    ordered = (sorted(own, key=lambda read: -read.figures.get(STENOSIS, -1)) for own in reads.values())
    return ([read for read in together if read] for together in zip_longest(*ordered))


def _ranked(stretch: _Stretch, views: Iterable[list[Finding]]) -> list[Finding]:
    """Return the worst lesion of any view, then the second worst, for as many as were read.

    A flagged lesion, and after it a possible occlusion, counts only where there are too few others.
    """

    def severity(finding: Finding) -> float:
        return finding.figures[STENOSIS]

    def strength(finding: Finding) -> tuple[bool, bool, float]:
        return not finding.remark, finding.remark == FLAGGED, severity(finding)

    wanted = max(map(len, stretch.reads.values()))
    chosen = (sorted(filter(stretch.holds, view), key=strength, reverse=True)[:wanted] for view in views)
    ordered = (sorted(own, key=severity, reverse=True) for own in chosen)
    return [max(filter(None, together), key=strength) for together in zip_longest(*ordered)]


def _calcium(stretch: _Stretch, results: Sequence[Result]) -> Figures:
    segment = SEGMENTS_BY_NAME.get(stretch.segment or "")
    artery = stretch.artery or (segment.artery if segment else None)
    percents = [
        each.calcium_percent
        for result in results
        for each in (result.ct.arteries if result.ct else ())
        if each.calcium_percent is not None and artery in (None, each.artery)
    ]
    return {CALCIUM_PERCENT: max(percents), CALCIUM_SCORE: max(percents) / 10} if percents else {}


def _item(stretch: _Stretch, reads: Sequence[Read], finding: Finding | None, calcium: Figures) -> Item:
    outcome: Outcome
    if all(read.figures.keys() <= _CALCIUM for read in reads):
        outcome, finding, found = "matched" if calcium else "not measurable", None, {}
    elif finding:
        outcome, found = "matched", finding.figures
    else:
        percents = [read.figures[STENOSIS] for read in reads if STENOSIS in read.figures]
        is_clear = bool(percents) and sum(percents) / len(percents) < MIN_STENOSIS_PERCENT
        outcome, found = "both clear" if is_clear else "missed", {STENOSIS: 0}
    return Item(
        outcome=outcome,
        remark=finding.remark if finding else "",
        lines=tuple(read.line for read in reads),
        subject=stretch.cases[0].subject if stretch.cases else None,
        scans=tuple(case.id for case in stretch.cases),
        segment=stretch.segment or stretch.artery or "",
        readers={read.reader: read.figures for read in reads},
        found=found | calcium,
    )


def _not_read(leftover: Iterable[tuple[Case, list[Finding]]]) -> Iterator[Item]:
    """A segment that is narrow in several views counts once, in the worst."""
    places: dict[object, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for case, unread in leftover:
        for each in (each for each in unread if each.figures[STENOSIS] >= MIN_STENOSIS_PERCENT):
            item = Item(
                outcome="not read",
                remark=each.remark,
                subject=case.subject,
                scans=(case.id,),
                segment=each.segment,
                found=each.figures,
            )
            places[patient_id(case) if case.subject else case.id, each.artery, each.segment][case.id].append(
                item
            )
    for views in places.values():
        yield from max(views.values(), key=lambda items: max(item.found[STENOSIS] for item in items))
