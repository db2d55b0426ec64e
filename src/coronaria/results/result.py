"""Everything measured in one scan: the content of `result.json`."""

from typing import Literal

import msgspec

from coronaria.results.angio import AngioFindings
from coronaria.results.base import Evidence, Modality, Record
from coronaria.results.calibration import Calibration
from coronaria.results.confirmation import Confirmation
from coronaria.results.ct import CtFindings
from coronaria.results.findings import Lesion, Occlusion, Vessel
from coronaria.results.oct import OctFindings, OctFrame
from coronaria.results.options import Options

FORMAT_VERSION = 1


class ModelUse(Record, frozen=True, kw_only=True):
    name: str
    sha256: str
    targets: tuple[str, ...]
    """What this model supplied."""
    shipped: bool


class Verdict(Record, frozen=True, kw_only=True):
    """A classifier's opinion of the whole scan."""

    label: str
    probability: float
    """Of `abnormal`, whatever the label."""
    evidence: Evidence
    crop_level: bool | None = None
    """The classifier learnt from crops, and the scan has the probability of its worst."""


class Result(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    modality: Modality
    source: str = ""
    status: Literal["measured", "not_measurable"]
    reason: str | None = None
    calibration: Calibration
    frame: int | None = None
    """The frame measured in an angiogram, counted from 1."""
    lesions: tuple[Lesion, ...] = ()
    """Every measured narrowing of 25 % or more, worst first."""
    possible_occlusions: tuple[Occlusion, ...] = ()
    targets: tuple[Lesion, ...] = ()
    """The stretches that a user named, measured however mild."""
    vessels: tuple[Vessel, ...] = ()
    frames: tuple[OctFrame, ...] = ()
    cad_rads: str | None = None
    angio: AngioFindings | None = None
    oct: OctFindings | None = None
    ct: CtFindings | None = None
    doubts: tuple[str, ...] = ()
    """Why a reader should look at this scan early."""
    features: tuple[dict[str, str | int | float | None], ...] = ()
    verdict: Verdict | None = None
    evidence: dict[str, Evidence] = msgspec.field(default_factory=dict)
    """For each reported quantity."""
    version: str = ""
    models: tuple[ModelUse, ...] = ()
    options: Options = Options()
    review: Confirmation | None = None
    """What a reader has done; None in the automatic result."""
