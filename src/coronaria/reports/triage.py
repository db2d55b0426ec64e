"""Which scans a reader should look at first."""

from typing import NamedTuple

from coronaria.reports.wording import SIGNIFICANT_PERCENT, is_doubted, percent
from coronaria.results.base import Modality, Record
from coronaria.results.confirmation import Confirmation
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.result import FORMAT_VERSION, Result


class Glance(Record, frozen=True, kw_only=True):
    """The few keys of `result.json` that a list needs. Skipping the outlines makes reading it quick."""

    format_version: int = FORMAT_VERSION
    modality: Modality
    status: str
    reason: str | None = None
    lesions: tuple[Lesion, ...] = ()
    possible_occlusions: tuple[Occlusion, ...] = ()
    doubts: tuple[str, ...] = ()
    review: Confirmation | None = None


class Triage(NamedTuple):
    rank: float
    """Lower comes first."""
    finding: str
    doubt: str


def worst_lesion(result: Result | Glance) -> Lesion | None:
    """A doubted measurement cannot be the worst."""
    sound = (lesion for lesion in result.lesions if not is_doubted(lesion))
    return max(sound, key=lambda lesion: lesion.diameter_stenosis_percent, default=None)


def triage(result: Result | Glance) -> Triage:
    """Order: possible occlusions, other doubts, unmeasurable scans, then the rest by their worst stenosis."""
    if result.status != "measured":
        return Triage(2, "not measurable", result.reason or "")
    worst = worst_lesion(result)
    flags = [flag for lesion in result.lesions if is_doubted(lesion) for flag in lesion.flags]
    doubt = "; ".join(dict.fromkeys([*result.doubts, *flags]))
    if any(each.evidence != "confirmed" for each in result.possible_occlusions):
        return Triage(0, "possible occlusion", doubt or "a vessel ends abruptly")
    severity = 100 if result.possible_occlusions else worst.diameter_stenosis_percent if worst else 0
    finding = "occlusion" if result.possible_occlusions else percent(severity) if worst else "nothing marked"
    if severity < SIGNIFICANT_PERCENT and any(
        lesion.diameter_stenosis_percent >= SIGNIFICANT_PERCENT for lesion in result.lesions
    ):
        finding = f"{percent(result.lesions[0].diameter_stenosis_percent)} in doubt"
    return Triage((1 if doubt else 3) + (100 - severity) / 101, finding, doubt)
