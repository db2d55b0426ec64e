"""CAD-RADS 2.0 (Cury et al., doi 10.1148/ryct.220183) from the findings in a patient's arteries."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from coronaria.results.ct import MAIN_ARTERIES, ArteryFindings, CadRads, Category
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.results.segments import UNNAMED

OBSTRUCTIVE_PERCENT, SEVERE_PERCENT = 50, 70
_BOUNDS = (1, 25, OBSTRUCTIVE_PERCENT, SEVERE_PERCENT)
_CATEGORIES: tuple[Category, ...] = ("0", "1", "2", "3", "4A")
SEGMENT_LIMITS = (0, 2, 4, 7)
AGATSTON_LIMITS = (0, 100, 300, 999)
"""The most that no plaque, P1, P2 and P3 can hold."""
LEFT_MAIN_REMARK = "left main not excluded: possibly 4B"


def patient_cad_rads(results: Sequence[Result]) -> CadRads:
    """Grade a patient from all their CT scans; an artery whose only scan failed is unreadable."""
    arteries = [artery for result in results if result.ct for artery in result.ct.arteries]
    seen = {artery.artery for artery in arteries}
    failed = [result.ct.artery if result.ct else None for result in results if result.status != "measured"]
    unreadable = any(name not in seen if name else not seen >= {*MAIN_ARTERIES} for name in failed)
    return cad_rads(arteries, [result.options for result in results], unreadable=unreadable)


def cad_rads(
    arteries: Sequence[ArteryFindings], options: Sequence[Options] = (), *, unreadable: bool = False
) -> CadRads:
    """An artery that several scans show counts once, by its worst reading."""
    worst: dict[str | None, float] = {}
    for each in arteries:
        percent = 100 if each.confirmed_occlusion else each.worst_stenosis_percent
        worst[each.artery] = max(worst.get(each.artery, 0), percent)
    highest = max(worst.values(), default=0)
    plaques = [plaque for each in arteries for plaque in each.plaques]
    agatston = max((each.agatston for each in options if each.agatston is not None), default=None)
    unreadable = unreadable or not arteries or any(each.unreadable for each in arteries)

    category = _CATEGORIES[max(bisect_right(_BOUNDS, highest), bool(plaques or agatston or highest))]
    if highest == 100:
        category = "5"
    elif worst.get("LM", 0) >= OBSTRUCTIVE_PERCENT or all(
        worst.get(each, 0) >= SEVERE_PERCENT for each in MAIN_ARTERIES
    ):
        category = "4B"
    elif unreadable and highest < OBSTRUCTIVE_PERCENT:
        category = "N"

    unseen = [name for name in MAIN_ARTERIES if name not in worst]
    burden = _burden([plaque.segment for plaque in plaques], agatston)
    modifiers = {
        f"P{burden}": burden > 0,
        "N": unreadable and category != "N",
        "HRP": any(plaque.vulnerable for plaque in plaques),
        "S": any(each.stent for each in (*arteries, *options)),  # type: ignore[attr-defined]
        "G": any(each.graft for each in (*arteries, *options)),  # type: ignore[attr-defined]
    }
    # Another reformat in which a reader has found the left main's end, and no stenosis before it, clears it.
    doubtful = "LM" not in worst and any(
        each.may_be_left_main_percent >= OBSTRUCTIVE_PERCENT for each in arteries
    )
    occluded = dict.fromkeys(each.artery for each in arteries if each.possible_occlusion)
    remarks = [LEFT_MAIN_REMARK] * (doubtful and category not in ("4B", "5"))
    remarks += [
        f"possible occlusion of {f'the {name}' if name else 'an unnamed artery'}" for name in occluded
    ]
    return CadRads(
        category=category,
        modifiers=tuple(name for name, true in modifiers.items() if true),
        at_least=bool(unseen or unreadable) and category not in ("N", "5"),
        unseen=tuple(unseen),
        remarks=tuple(remarks),
    )


def _burden(segments: Sequence[str], agatston: float | None) -> int:
    """Return the higher of the grades that can be given, as the standard asks."""
    by_score = 0 if agatston is None else bisect_left(AGATSTON_LIMITS, round(agatston))
    # Plaque in a vessel without a name may share a segment with other plaque, so it cannot be counted.
    return max(by_score, bisect_left(SEGMENT_LIMITS, len(set(segments) - {UNNAMED})))
