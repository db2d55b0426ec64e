"""The cases that an inventory calls for, matched with those that a results folder already has."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from coronaria.cohort.inventory import Found
from coronaria.errors import InputError
from coronaria.files import printable
from coronaria.results.case import Case
from coronaria.scans.opening import absolute, digest_of, exists, stamp

ID_DIGITS = 10
STEM_BYTES = 100


class Job(NamedTuple):
    case: Case
    earlier: Case | None
    may_skip: bool


def plan_cases(
    scans: Sequence[Found],
    stored: Sequence[Case],
    failed: Sequence[Case],
    models: tuple[str, ...],
    dicom: bool,
) -> list[Job]:
    """A scan keeps its folder, and so its reviews, when its file changes, is moved or fails for a time."""
    wanted = [_case(found, run, models, dicom) for found, run in zip(scans, _runs(scans), strict=True)]
    by_location = {case.location: case for case in stored}
    taken = {case.id for case in stored}
    unfinished = {case.location: case for case in failed if case.id not in taken}
    taken |= {case.id for case in failed}
    moved: dict[int, list[Case]] = defaultdict(list)
    for location in sorted(by_location.keys() - {case.location for case in wanted}):
        if not exists(Path(location)):
            moved[by_location[location].size].append(by_location[location])
    jobs = []
    for case, found in zip(_with_visits(wanted), scans, strict=True):
        earlier = by_location.pop(case.location, None) or _take_moved(case, moved[case.size])
        if known := earlier or unfinished.pop(case.location, None):
            case = replace(case, name=known.name, id=known.id)
        else:
            key = _free_id(case.location, taken)
            taken.add(key)
            case = replace(case, name=f"{_stem(case.location)}-{key}", id=key)
        jobs.append(Job(case, earlier, found.may_skip))
    return jobs


def _free_id(location: str, taken: set[str]) -> str:
    """A scan that has moved away keeps its id, so another in its place needs a new one."""
    key = _hash(location)
    while key[:ID_DIGITS] in taken:
        key = _hash(key)
    return key[:ID_DIGITS]


def _case(found: Found, run: int | None, models: tuple[str, ...], dicom: bool) -> Case:
    entry, facts, error = found.entry, found.survey, found.error
    files = [str(absolute(path)) for path in found.files]
    stamps = []
    try:
        stamps = [stamp(path) for path in found.files]
    except InputError as fault:
        error = error or str(fault)
    if any(printable(name) != name for name in files):
        error = f"{found.source}: its path is not in this system's encoding; rename it"
    study = facts.study if facts else None
    return Case(
        name="",
        id="",
        source=printable(str(found.source)),
        location=printable(files[0] if error else str(absolute(found.source))),
        files=tuple(map(printable, files)),
        size=sum(size for size, _ in stamps),
        stamp=_hash(repr((files, stamps)))[:16],
        subject=entry.subject or study,
        visit=entry.visit,
        phase=entry.phase,
        named=entry.subject is not None,
        study=study,
        run=run,
        angles_deg=facts.angles_deg if facts else None,
        frames=len(files) * facts.frames if facts else None,
        options=entry.options,
        models=models,
        dicom=dicom,
        columns=entry.columns,
        error=error and printable(error),
    )


def _runs(scans: Sequence[Found]) -> list[int | None]:
    runs: list[int | None] = [None] * len(scans)
    counts: dict[str, int] = defaultdict(int)
    surveyed = [
        (facts.order, index, facts.study) for index, each in enumerate(scans) if (facts := each.survey)
    ]
    for _, index, study in sorted(surveyed):
        if study:
            counts[study] += 1
            runs[index] = counts[study]
    return runs


def _with_visits(cases: Sequence[Case]) -> Iterable[Case]:
    """Two studies of a subject are two visits, unless the manifest says which visit each is."""
    studies: dict[tuple[str | None, str | None], set[str]] = defaultdict(set)
    for case in cases:
        if case.named and case.study and not case.visit:
            studies[case.subject, case.phase].add(case.study)
    for case in cases:
        is_unclear = not case.visit and len(studies[case.subject, case.phase]) > 1
        yield replace(case, visit=case.study) if is_unclear else case


def _take_moved(case: Case, candidates: list[Case]) -> Case | None:
    if candidates and not case.error:
        with suppress(InputError):
            digest = digest_of(case.files)
            same = [each for each in candidates if each.digest == digest]
            if same:
                best = max(same, key=lambda each: _stem(each.location) == _stem(case.location))
                candidates.remove(best)
                return best
    return None


def _stem(location: str) -> str:
    """Without what any system forbids in a folder's name."""
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", Path(location.removesuffix(".gz")).stem).lstrip(". ")
    return stem.encode()[:STEM_BYTES].decode(errors="ignore") or "scan"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
