"""What the new objects take from their source: the patient, the study and the images to refer to."""

import hashlib
import re
import uuid
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from pydicom import Dataset, config
from pydicom.datadict import dictionary_description, dictionary_VR
from pydicom.uid import CTImageStorage, SecondaryCaptureImageStorage, UltrasoundImageStorage
from pydicom.valuerep import validate_value

from coronaria import __version__
from coronaria.errors import InputError
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.header import number, text
from coronaria.scans.scan import Scan

MAKER = "coronaria"

_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")
_ONE_FRAME_CLASSES = (CTImageStorage, SecondaryCaptureImageStorage, UltrasoundImageStorage)
_IDENTITY = ("PatientName", "PatientID")
_MAY_BE_EMPTY = (
    "PatientBirthDate",
    "PatientSex",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription")


@dataclass(frozen=True, slots=True)
class Source:
    scan: Scan
    digest: str
    """Of the images' UIDs and of all that was found in them."""

    @classmethod
    def of(cls, scan: Scan, marks: Marks, result: Result) -> Self:
        _check(scan)
        images = [text(header, "SOPInstanceUID") for header, _ in scan.origins]
        content = msgspec.json.encode([images, marks, msgspec.structs.replace(result, source="")])
        return cls(scan, hashlib.sha256(content).hexdigest())

    def uid(self, purpose: str) -> str:
        """The same findings keep their UIDs, so an archive holds them once; a review gives new ones."""
        return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, f'{self.digest} {purpose}').int}"

    def instance(self, purpose: str, series_number: int, description: str) -> dict[str, Any]:
        """Return the arguments that highdicom takes for any new object."""
        return {
            "series_instance_uid": self.uid(f"{purpose} series"),
            "series_number": series_number,
            "series_description": description,
            "sop_instance_uid": self.uid(purpose),
            "instance_number": 1,
            "manufacturer": MAKER,
            "manufacturer_model_name": MAKER,
            "software_versions": __version__,
            "device_serial_number": "none",
            "specific_character_set": "ISO_IR 192",
        }

    def stand_in(self) -> Dataset:
        """Return a one-frame image of the source's patient and study, as highdicom refuses most cines."""
        header = self.scan.origins[0].header
        return item(
            **{keyword: _well_formed(header, keyword) for keyword in (*_IDENTITY, *_MAY_BE_EMPTY)},
            **{keyword: value for keyword in _OPTIONAL if (value := _well_formed(header, keyword))},
            StudyInstanceUID=text(header, "StudyInstanceUID"),
            SeriesInstanceUID=text(header, "SeriesInstanceUID"),
            SOPClassUID=SecondaryCaptureImageStorage,
            SOPInstanceUID=self.uid("stand-in"),
            Modality="OT",
            Rows=1,
            Columns=1,
        )

    def image(self, frame: int) -> tuple[str, str, list[int] | None]:
        """Return the class, the instance and any frame number of the scan's frame, counted from 1."""
        header, within = self.scan.origins[frame - 1]
        several = within > 1 or (number(header, "NumberOfFrames") or 1) > 1
        return text(header, "SOPClassUID"), text(header, "SOPInstanceUID"), [within] if several else None

    def instances(self) -> list[Dataset]:
        """Return the four UIDs of each source object."""
        headers = {text(header, "SOPInstanceUID"): header for header, _ in self.scan.origins}
        return [item(**{keyword: text(header, keyword) for keyword in _UIDS}) for header in headers.values()]


def item(**values: object) -> Dataset:
    dataset = Dataset()
    for keyword, value in values.items():
        setattr(dataset, keyword, value)
    return dataset


def _check(scan: Scan) -> None:
    """Messages name tags and never quote their values."""
    start = "no DICOM objects were written: the source"
    if not scan.origins:
        raise InputError(
            f"{start} is not DICOM, so it has no patient, study or image UID; analyse the DICOM export"
        )
    headers = {id(header): header for header, _ in scan.origins}.values()
    faults = {
        f"{'a valid' if text(header, keyword) else 'its'} {dictionary_description(keyword)}": None
        for header in headers
        for keyword in (*_UIDS, *_IDENTITY)
        if not _well_formed(header, keyword) and (keyword in _UIDS or text(header, keyword))
    }
    if faults:
        raise InputError(f"{start} lacks {' and '.join(faults)}; export it again with a complete header")
    if any(frame > 1 and text(header, "SOPClassUID") in _ONE_FRAME_CLASSES for header, frame in scan.origins):
        raise InputError(
            f"{start} has several frames but lacks a multi-frame SOP class, so no frame can be referred to; "
            "export it as a multi-frame object or as a file for each frame"
        )
    if len({text(header, "StudyInstanceUID") for header in headers}) > 1:
        raise InputError(f"{start} joins images of several studies; analyse each study's images apart")
    if len({(text(header, "SOPInstanceUID"), frame) for header, frame in scan.origins}) < len(scan.origins):
        raise InputError(
            f"{start} has files that share one SOP Instance UID; export them with their own UIDs"
        )


def _well_formed(header: Dataset, keyword: str) -> str:
    """Return a value that is valid or only has old-style separators, and else nothing."""
    value, kind = text(header, keyword), dictionary_VR(keyword)
    value = re.sub({"DA": r"[-./]", "TM": ":"}.get(kind, "^$"), "", value)
    try:
        validate_value(kind, value, config.RAISE)
    except ValueError:
        return ""
    flaws = {"PN": r"(\^[^=]*){5}", "UI": r"^(?![012]\.)", "CS": "^(?![MFO]$)"}  # The only CS is the sex.
    return "" if re.search(r"[\\\x00-\x1f]|" + flaws.get(kind, "^$"), value) else value
