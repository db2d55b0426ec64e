"""A patient's scans taken together."""

import hashlib

import msgspec

from coronaria.results.base import Evidence, Modality, Record
from coronaria.results.case import Case
from coronaria.results.ct import CadRads
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.phases import phase_key


class SegmentSummary(Record, frozen=True, kw_only=True):
    """The worst stenosis of one segment over the views of one modality."""

    modality: Modality
    segment: str
    lesion: Lesion
    scan: str
    """The id of the view that showed it."""
    views: int
    """How many views measured the segment."""
    lowest_percent: float | None
    """The mildest view's reading; None when a view found no narrowing there at all."""
    highest_percent: float
    corroborated: bool
    """False for a finding that the number of views alone could explain: never state it as a conclusion."""


class Patient(Record, frozen=True, kw_only=True):
    """One subject at one visit and phase."""

    id: str
    """A hash of the three, which names the report."""
    subject: str
    visit: str | None = None
    phase: str | None = None
    scans: tuple[str, ...]
    """The ids of all its scans, failed ones too."""
    measured: tuple[str, ...] = ()
    """Of the scans that were measured. With none, the absence of lesions means nothing."""
    segments: tuple[SegmentSummary, ...] = ()
    """Worst first."""
    flagged: tuple[tuple[str, Lesion], ...] = ()
    """Doubtful measurements, which cannot win, each with its scan's id."""
    occlusions: tuple[tuple[str, Occlusion], ...] = ()
    """They outrank any stenosis."""
    search: Evidence = "untested"
    """The weakest evidence for finding lesions among the measured scans."""
    cad_rads: CadRads | None = None
    cad_rads_evidence: Evidence = "untested"
    notes: tuple[str, ...] = ()
    columns: dict[str, str] = msgspec.field(default_factory=dict)
    """The manifest's further cells on which all its scans agree."""


def patient_id(case: Case) -> str:
    """Never the same for two subjects, visits or phases."""
    return hashlib.sha256(repr((case.subject, case.visit, phase_key(case.phase))).encode()).hexdigest()[:10]


class TargetPair(Record, frozen=True, kw_only=True):
    """A target stretch before and after an intervention and at one follow-up: a row of `targets.csv`."""

    subject: str
    modality: Modality
    target_segment: str
    visit: str | None = None
    follow_up_visit: str | None = None
    before_scan: str | None = None
    before_minimal_diameter_mm: float | None = None
    before_reference_diameter_mm: float | None = None
    before_stenosis_percent: float | None = None
    after_scan: str | None = None
    after_minimal_diameter_mm: float | None = None
    after_reference_diameter_mm: float | None = None
    after_stenosis_percent: float | None = None
    follow_up_scan: str | None = None
    follow_up_minimal_diameter_mm: float | None = None
    follow_up_reference_diameter_mm: float | None = None
    follow_up_stenosis_percent: float | None = None
    acute_gain_mm: float | None = None
    """The minimal diameter after, less that before."""
    late_loss_mm: float | None = None
    """The minimal diameter after, less that at follow-up."""
    projection_difference_deg: float | None = None
    """The largest angle between the beams of two paired views."""
    flags: tuple[str, ...] = ()
