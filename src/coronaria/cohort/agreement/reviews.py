"""The same scans as several readers accepted them in `review`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from coronaria.cohort.agreement.matching import POSSIBLE_OCCLUSION, Finding, Item, findings
from coronaria.cohort.agreement.reads import STENOSIS
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.results.case import Case
from coronaria.results.review import read_reviews
from coronaria.results.segments import UNNAMED

NEAR_FRAMES = 10
"""Two readers' narrowest frames of one lesion in a pullback lie no further apart."""

_Lesion = dict[str, Finding]
"""By reader."""


def match_reviews(out: Path, cases: Sequence[Case]) -> Iterator[Item]:
    """Yield an item for each lesion of a scan that two or more readers accepted; one not marked reads 0 %."""
    for case in cases:
        accepted = {
            review.reader: review.result
            for review in read_reviews(out / case.name, case.digest)
            if review.state == "accepted"
        }
        if len(accepted) < 2:
            continue
        marked = {
            reader: [each for each in findings(result) if each.remark != POSSIBLE_OCCLUSION]
            for reader, result in accepted.items()
            if result.status == "measured"
        }
        if len(marked) < len(accepted):
            yield Item(outcome="not measurable", subject=case.subject, scans=(case.id,))
        for lesion in (_same_lesions(marked) or [{}]) if len(marked) > 1 else ():
            worst = max((each.figures[STENOSIS] for each in lesion.values()), default=0)
            yield Item(
                outcome="matched"
                if len(lesion) == len(marked)
                else ("missed" if worst >= MIN_STENOSIS_PERCENT else "both clear"),
                subject=case.subject,
                scans=(case.id,),
                segment=" / ".join(dict.fromkeys(each.segment for each in lesion.values())),
                readers={name: lesion[name].figures if name in lesion else {STENOSIS: 0} for name in marked},
            )


def _same_lesions(marked: Mapping[str, list[Finding]]) -> list[_Lesion]:
    lesions: list[_Lesion] = []
    for reader, own in marked.items():
        pairs = sorted(
            (min(_apart(finding, other) for other in lesion.values()), index, place)
            for index, finding in enumerate(own)
            for place, lesion in enumerate(lesions)
        )
        left = dict(enumerate(own))
        for apart, index, place in pairs:
            if apart < math.inf and index in left and reader not in lesions[place]:
                lesions[place][reader] = left.pop(index)
        lesions += [{reader: finding} for finding in left.values()]
    return lesions


def _apart(one: Finding, other: Finding) -> float:
    """Under 1 for two marks at one place, whatever their names; infinite for two different lesions."""
    if one.position_px is None or other.position_px is None:
        apart = abs(one.frame - other.frame) / NEAR_FRAMES
    elif one.frame == other.frame:
        apart = math.dist(one.position_px, other.position_px) / max(one.reach_px, other.reach_px, 1)
    else:  # The heart has moved, so only the name and the severity are left to go by.
        same = one.segment == other.segment and (one.segment != UNNAMED or one.artery == other.artery)
        return 1 + abs(one.figures[STENOSIS] - other.figures[STENOSIS]) if same else math.inf
    return apart if apart <= 1 else math.inf
