"""One scan of a cohort: where it lies, what was asked for it, and whose it is."""

import msgspec

from coronaria.results.base import Modality, Record
from coronaria.results.options import Options

FORMAT_VERSION = 1
CASE_NAME = "case.json"


class Analysis(Record, frozen=True, kw_only=True):
    """What a stored result was made with, beside the scan's bytes and the options."""

    modality: Modality
    version: str
    model_hashes: tuple[str, ...]
    mask_digest: str | None = None


class Case(Record, frozen=True, kw_only=True):
    """The content of `case.json`, which is written last and so marks its folder as whole."""

    format_version: int = FORMAT_VERSION
    name: str
    """Its folder: the file's stem, which may name the patient, and `id`."""
    id: str
    """A short hash, which is all that anything meant to be passed on may show."""
    source: str
    """The path, starting as the user gave it."""
    location: str = ""
    """The same path, absolute."""
    files: tuple[str, ...] = ()
    """Absolute."""
    size: int = 0
    stamp: str = ""
    """Changes when a file is written, so that an untouched scan is not read again."""
    digest: str = ""
    """Of the files' bytes."""
    subject: str | None = None
    visit: str | None = None
    phase: str | None = None
    """Before or after an intervention, in the manifest's own words."""
    named: bool = False
    """The subject is the manifest's, not a pseudonym."""
    study: str | None = None
    """A pseudonym of the DICOM study."""
    run: int | None = None
    """Its place in the study, from 1."""
    angles_deg: tuple[float, float] | None = None
    frames: int | None = None
    options: Options = Options()
    models: tuple[str, ...] = ()
    """The user's models: shipped names or absolute folders."""
    dicom: bool = False
    dicom_fault: str | None = None
    """Why no DICOM objects could be written, though they were asked for."""
    columns: dict[str, str] = msgspec.field(default_factory=dict)
    """The manifest's cells that are neither keys nor options."""
    analysis: Analysis | None = None
    error: str | None = None
    """The scan failed, and has no result."""


class Skipped(Record, frozen=True):
    source: str
    reason: str
