"""Which scans a reader should look at first."""

from typing import NamedTuple

from coronaria.reports.wording import SIGNIFICANT_PERCENT, is_doubted, percent
from coronaria.results.base import Modality, Record
from coronaria.results.confirmation import Confirmation
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.oct import OctFindings
from coronaria.results.result import FORMAT_VERSION, Result


class Glance(Record, frozen=True, kw_only=True):
    """The few keys of `result.json` that a list needs. Skipping the outlines makes reading it quick."""

    format_version: int = FORMAT_VERSION
    modality: Modality
    status: str
    reason: str | None = None
    lesions: tuple[Lesion, ...] = ()
    possible_occlusions: tuple[Occlusion, ...] = ()
    oct: OctFindings | None = None
    doubts: tuple[str, ...] = ()
    review: Confirmation | None = None


class Triage(NamedTuple):
    rank: float
    """Lower comes first."""
    finding: str
    doubt: str
    about: Occlusion | Lesion | None = None
    """What `finding` speaks of."""


def is_unjudged(result: Result | Glance) -> bool:
    """An OCT lumen with no other frame as its reference says nothing of stenosis, either way."""
    return result.oct is not None and result.oct.diameter_stenosis_percent is None and not result.lesions


def worst_lesion(result: Result | Glance) -> Lesion | None:
    """A doubted measurement cannot be the worst."""
    sound = (lesion for lesion in result.lesions if not is_doubted(lesion))
    return max(sound, key=lambda lesion: lesion.diameter_stenosis_percent, default=None)


def severity_percent(result: Result | Glance) -> float:
    """For sorting only: a possible occlusion counts as 100, and no sound measurement as 0."""
    if result.possible_occlusions:
        return 100
    worst = worst_lesion(result)
    return worst.diameter_stenosis_percent if worst else 0


def triage(result: Result | Glance) -> Triage:
    """Order: possible occlusions, other doubts, unmeasurable scans, then the rest by their worst stenosis."""
    if result.status != "measured":
        return Triage(2, "not measurable", result.reason or "")
    worst = worst_lesion(result)
    flags = [flag for lesion in result.lesions if is_doubted(lesion) for flag in lesion.flags]
    doubt = "; ".join(dict.fromkeys([*result.doubts, *flags]))
    for occlusion in result.possible_occlusions:
        if occlusion.evidence != "confirmed":
            return Triage(0, "possible occlusion", doubt or "a vessel ends abruptly", occlusion)
    severity = severity_percent(result)
    rank = (1 if doubt else 3) + (100 - severity) / 101
    if result.possible_occlusions:
        return Triage(rank, "occlusion", doubt, result.possible_occlusions[0])
    first = next(iter(result.lesions), None)
    if first and (not worst or severity < SIGNIFICANT_PERCENT <= first.diameter_stenosis_percent):
        return Triage(rank, f"{percent(first.diameter_stenosis_percent)} in doubt", doubt, first)
    if worst:
        return Triage(rank, percent(severity), doubt, worst)
    return Triage(rank, "not judged" if is_unjudged(result) else "nothing marked", doubt)
