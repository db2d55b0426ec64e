"""What a DICOM header says about a file's place in an archive. No name, ID or date leaves this module."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset, uid

from coronaria.errors import InputError
from coronaria.results.base import Modality
from coronaria.scans.dicom import MODALITIES, angles_deg, description, stated_modality
from coronaria.scans.dicom_file import DicomFile, read_header, stated_frames
from coronaria.scans.header import items, number, text
from coronaria.scans.opening import reading
from coronaria.scans.spacing import header_calibration

_OTHER_IMAGING = ("MR", "CR", "DX", "MG", "NM", "PT", "ES", "XC", "SM", "OP", "RTIMAGE")
_NO_IMAGES = {
    "SEG": "a segmentation",
    "RTDOSE": "a dose map",
    "PR": "a presentation state",
    "KO": "a selection of key images",
    "DOC": "a document",
    "ECG": "a waveform",
    "HD": "a waveform",
}
_TEXT_SCREEN = re.compile(r"dose.?(report|record|info|summary)|patient protocol|exam protocol", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    no_image: str | None = None
    """What the object is, when it has no image to read."""
    unwanted: str | None = None
    """What the image is, when its header shows that it is none of ours."""
    modality: Modality | None = None
    is_capture: bool = False
    instance: str = ""
    """The same for two copies of one SOP instance; empty without a UID."""
    series: str = ""
    study: str | None = None
    order: tuple[float, ...] = ()
    """Sorts a study's runs as they were acquired."""
    frames: int = 1
    angles_deg: tuple[float, float] | None = None
    description: str = ""
    """It may hold a name, so it is parsed and never written."""


def survey(path: Path) -> Survey:
    header = read_header(path)
    with reading(path, "the DICOM header is damaged"):
        sop_class = uid.UID(text(header, "SOPClassUID") or text(header.file_meta, "MediaStorageSOPClassUID"))
        stated = stated_modality(header)
        if stated in _NO_IMAGES or ("Rows" not in header and "Image Storage" not in sop_class.name):
            if not sop_class:
                raise InputError(f"{path}: the DICOM header is cut short; export or copy it again")
            return Survey(no_image=_no_image(stated, sop_class))
        modality = MODALITIES.get(stated)
        study = _pseudonym(header, "StudyInstanceUID", "PatientID")
        return Survey(
            unwanted=_unwanted(header, stated),
            modality=modality,
            is_capture=sop_class.startswith(uid.SecondaryCaptureImageStorage),
            # Some anonymisers give many images one UID, so what would change the result counts too.
            instance=_pseudonym(
                header,
                "SOPInstanceUID",
                "StudyInstanceUID",
                "PatientID",
                "InstanceNumber",
                also=f"{angles_deg(header)} {header_calibration(header, modality)}",
            ),
            series=_pseudonym(header, "SeriesInstanceUID", "StudyInstanceUID", "PatientID"),
            study=f"study-{study[:10]}" if study else None,
            order=_order(header),
            frames=stated_frames(header),
            angles_deg=angles_deg(header),
            description=description(header),
        )


def same_pixels(one: Path, other: Path) -> bool:
    """Compare two copies of an instance without running a decoder. Their encodings may differ."""
    try:
        files = DicomFile(one), DicomFile(other)
        with reading(one):
            if len({(len(file), file.header.Rows, file.header.Columns) for file in files}) > 1:
                return False
            if len({file.header.file_meta.TransferSyntaxUID for file in files}) > 1:
                return True
            return all(files[0].encoded(index) == files[1].encoded(index) for index in range(len(files[0])))
    except InputError:
        return False


def listed_files(dicomdir: Path) -> list[Path]:
    """Return the files that a disc's directory names."""
    records = items(read_header(dicomdir), "DirectoryRecordSequence")
    names = (text(record, "ReferencedFileID") for record in records)
    return [dicomdir.parent.joinpath(*name.split("\\")) for name in names if name]


def _no_image(stated: str, sop_class: uid.UID) -> str:
    if sop_class == uid.MediaStorageDirectoryStorage:
        return "a disc's directory"
    if "Dose SR" in sop_class.name:
        return "a dose report"
    return _NO_IMAGES.get(
        stated, "a structured report" if stated == "SR" else "a DICOM object without an image"
    )


def _unwanted(header: Dataset, stated: str) -> str | None:
    kind = text(header, "ImageType")
    if stated in _OTHER_IMAGING:
        return f"an image of another modality ({stated})"
    if "LOCALIZER" in kind:
        return "a CT localiser"
    if _TEXT_SCREEN.search(f"{kind} {description(header)}"):
        return "a dose report or protocol page"
    return None


def _pseudonym(header: Dataset, *keywords: str, also: str = "") -> str:
    """A hash that starts from a UID, which cannot be guessed as an ID could. Empty without that UID."""
    values = [text(header, keyword) for keyword in keywords]
    return hashlib.sha256(repr((values, also)).encode()).hexdigest()[:24] if values[0] else ""


def _order(header: Dataset) -> tuple[float, ...]:
    def first(*keywords: str) -> float:
        return next((found for keyword in keywords if (found := number(header, keyword)) is not None), 0)

    return (
        first("AcquisitionDateTime", "AcquisitionDate", "ContentDate"),
        first("AcquisitionTime", "ContentTime"),
        first("SeriesNumber"),
        first("InstanceNumber"),
    )
