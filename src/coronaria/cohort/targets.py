"""A target stretch before and after an intervention, and at each follow-up."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from coronaria.errors import InputError
from coronaria.pipeline.analysis import remeasure
from coronaria.pipeline.case import open_scan
from coronaria.reports.wording import is_doubted
from coronaria.results.base import Modality
from coronaria.results.case import Case
from coronaria.results.findings import Lesion
from coronaria.results.patient import TargetPair
from coronaria.results.phases import AFTER, BEFORE, FOLLOW_UP, phase_key
from coronaria.results.result import Result
from coronaria.results.review import current
from coronaria.results.segments import UNNAMED
from coronaria.scans.walk import natural_key

MAX_PROJECTION_DIFFERENCE_DEG = 10
_FIRST_VISIT = re.compile(r"base ?line|index|screening|bl|pre.*|before.*|", re.IGNORECASE)
_PHASE_ORDER = {BEFORE: 0, AFTER: 2, FOLLOW_UP: 3}


class View(NamedTuple):
    case: Case
    target: Lesion | None


class Moment(NamedTuple):
    visit: str | None
    phase: str | None


def pair_targets(out: Path, entries: Sequence[tuple[Case, Result | None]]) -> Iterator[TargetPair]:
    """Yield a row for each of one subject's targets and follow-ups. Modalities are never mixed."""
    results = [(case, result) for case, result in entries if result]
    named = {(result.modality, name) for case, result in results for name in _target_names(case, result)}
    for modality, segment in sorted(named):
        moments: dict[Moment, list[View]] = defaultdict(list)
        for case, result in entries:
            is_ours = result is None or result.modality == modality
            if is_ours and case.options.target_segment in (None, segment):
                target = _target(out, case, result, segment) if result else None
                moments[Moment(case.visit, phase_key(case.phase))].append(View(case, target))
            elif is_ours and result and segment in _target_names(case, result):
                moments[Moment(case.visit, phase_key(case.phase))].append(
                    View(case, _stored(result, segment))
                )
        for roles in _episodes(list(moments)):
            views = {role: moments[moment] for role, moment in roles.items()}
            yield _pair(entries[0][0].subject or "", modality, segment, roles, views)


def beam_angle_deg(one: Case, other: Case) -> float | None:
    """The angle between two projections (PS3.3 C.8.7.5.1.2)."""
    if one.angles_deg is None or other.angles_deg is None:
        return None
    primary, secondary, other_primary, other_secondary = map(
        math.radians, (*one.angles_deg, *other.angles_deg)
    )
    cosine = math.sin(secondary) * math.sin(other_secondary)
    cosine += math.cos(secondary) * math.cos(other_secondary) * math.cos(primary - other_primary)
    return round(math.degrees(math.acos(max(-1, min(1, cosine)))), 3)


def _target_names(case: Case, result: Result) -> set[str]:
    if case.options.target_segment and len(result.targets) <= 1:
        return {case.options.target_segment}
    return {target.segment for target in result.targets}


def _stored(result: Result, segment: str) -> Lesion | None:
    if result.options.target_segment == segment and len(result.targets) == 1:
        return result.targets[0]
    same = [target for target in result.targets if target.segment == segment]
    return max(same, key=lambda target: target.diameter_stenosis_percent, default=None)


def _target(out: Path, case: Case, result: Result, segment: str) -> Lesion | None:
    """A target that a reader marked in one scan is measured in the others from their stored marks."""
    found = _stored(result, segment)
    if found or result.options.target_segment == segment or result.status != "measured" or segment == UNNAMED:
        return found
    with suppress(InputError):
        marks, _ = current(out / case.name, case.digest)
        marks = replace(marks, options=replace(marks.options, target_segment=segment, features=False))
        return _stored(remeasure(open_scan(case), marks, result), segment)
    return None


def _episodes(moments: list[Moment]) -> Iterator[dict[str, Moment]]:
    """Go through time: each follow-up is paired with the latest intervention, or else with the baseline."""
    treated = [moment.visit or "" for moment in moments if moment.phase == AFTER]
    index_visit = min(treated, key=natural_key, default=None)

    def in_time(moment: Moment) -> tuple[Any, ...]:
        visit = moment.visit or ""
        is_early = bool(_FIRST_VISIT.fullmatch(visit)) and moment.phase != FOLLOW_UP
        if index_visit is not None and moment.phase == BEFORE and visit not in treated:
            is_early |= Moment(index_visit or None, BEFORE) not in moments and (
                natural_key(visit) < natural_key(index_visit)
            )
        rank = 1 if visit == index_visit else 0 if is_early else 2
        return rank, natural_key(visit), _PHASE_ORDER.get(moment.phase or "", 1), moment.phase or ""

    roles: dict[str, Moment] = {}
    unwritten = False
    for moment in sorted(moments, key=in_time):
        is_treated = (moment.visit or "") in treated
        if moment.phase == AFTER:
            if AFTER in roles and unwritten:
                yield roles
            roles = {BEFORE: roles[BEFORE]} if set(roles) == {BEFORE} else {}
            roles[AFTER], unwritten = moment, True
        elif is_treated and moment.phase not in (BEFORE, FOLLOW_UP) and moment.visit is not None:
            continue  # taken during the procedure
        else:
            if roles:
                yield {**roles, FOLLOW_UP: moment}
                unwritten = False
            if not roles or (is_treated and moment.phase == BEFORE):
                roles, unwritten = {FOLLOW_UP if moment.phase == FOLLOW_UP else BEFORE: moment}, True
    if unwritten:
        yield roles


def _matching_views(views: dict[str, list[View]]) -> dict[str, View]:
    """Choose sound measurements, then projections that match, then the worst stenosis."""
    measured = {role: [view for view in each if view.target] for role, each in views.items()}
    sound = {
        role: [view for view in each if view.target and not is_doubted(view.target)] or each
        for role, each in measured.items()
        if each
    }

    def cost(anchor: View, view: View) -> tuple[float, float]:
        angle = beam_angle_deg(anchor.case, view.case) or 0
        stenosis = view.target.diameter_stenosis_percent if view.target else 0
        return angle if angle > MAX_PROJECTION_DIFFERENCE_DEG else 0, -stenosis

    def around(anchor: View) -> dict[str, View]:
        return {
            role: anchor if anchor in each else min(each, key=lambda view: cost(anchor, view))
            for role, each in sound.items()
        }

    def mismatch(anchor: View) -> tuple[float, float]:
        costs = [cost(anchor, view) for view in around(anchor).values()]
        return sum(angle for angle, _ in costs), costs[0][1]

    anchors = sound.get(AFTER) or next(iter(sound.values()), [])
    return around(min(anchors, key=mismatch)) if anchors else {}


def _pair(
    subject: str, modality: Modality, segment: str, roles: dict[str, Moment], views: dict[str, list[View]]
) -> TargetPair:
    chosen = _matching_views(views)
    flags = [f"{role}: the target could not be measured" for role in roles if role not in chosen]
    figures: dict[str, Any] = {}
    minimal_mm: dict[str, float] = {}
    for role, (case, target) in chosen.items():
        assert target is not None
        prefix = role.replace("-", "_")
        figures |= {
            f"{prefix}_scan": case.id,
            f"{prefix}_minimal_diameter_mm": target.minimal_diameter_mm,
            f"{prefix}_reference_diameter_mm": target.reference_diameter_mm,
            f"{prefix}_stenosis_percent": target.diameter_stenosis_percent,
        }
        if is_doubted(target):
            flags += [f"{role}: {flag}" for flag in target.flags]
        if target.minimal_diameter_mm is None:
            flags.append(f"{role}: no calibration")
        else:
            minimal_mm[role] = target.minimal_diameter_mm
    angles = [beam_angle_deg(one.case, other.case) for one, other in combinations(chosen.values(), 2)]
    widest = max((angle for angle in angles if angle is not None), default=None)
    if widest is not None and widest > MAX_PROJECTION_DIFFERENCE_DEG:
        flags.append(f"the projections differ by more than {MAX_PROJECTION_DIFFERENCE_DEG} degrees")
    if modality == "angio" and None in angles:
        flags.append("a projection is unknown")

    def after_less(role: str) -> float | None:
        return minimal_mm[AFTER] - minimal_mm[role] if {AFTER, role} <= minimal_mm.keys() else None

    index = roles.get(AFTER) or roles.get(BEFORE)
    return TargetPair(
        subject=subject,
        modality=modality,
        target_segment=segment,
        visit=index.visit if index else None,
        follow_up_visit=roles[FOLLOW_UP].visit if FOLLOW_UP in roles else None,
        acute_gain_mm=after_less(BEFORE),
        late_loss_mm=after_less(FOLLOW_UP),
        projection_difference_deg=widest,
        flags=tuple(flags),
        **figures,
    )
