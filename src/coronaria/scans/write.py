"""Pictures, volumes and simulated scans back to files."""

import gzip
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.files import write_whole
from coronaria.scans.scan import Scan
from coronaria.scans.volumes import RAS_TO_LPS, REVERSED_AXES

if TYPE_CHECKING:
    from pydicom import Dataset

LOWEST_HU = -1024


def encode_picture(picture: Array, suffix: str = ".png") -> bytes:
    """Encode grey or RGB pixels in the format that `suffix` names."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, pixels)[1].tobytes()


def write_picture(path: Path, picture: Array) -> None:
    write_whole(path, encode_picture(picture, path.suffix))


def write_volume(path: Path, voxels: Array, affine_mm: FloatArray) -> None:
    """Write frames by rows by columns as `.nii` or `.nii.gz`."""
    import nibabel

    image = nibabel.Nifti1Image(voxels.T, RAS_TO_LPS @ affine_mm[:, REVERSED_AXES])
    image.header.set_xyzt_units("mm")
    content = image.to_bytes()
    write_whole(path, gzip.compress(content, 1, mtime=0) if path.suffix == ".gz" else content)


def write_dicom(path: Path, scan: Scan, **keywords: Any) -> None:
    """Write a simulated scan as one file. `keywords` set further tags, and None removes one."""
    content = BytesIO()
    to_dataset(scan, **keywords).save_as(content, enforce_file_format=True)
    write_whole(path, content.getvalue())


def to_dataset(scan: Scan, **keywords: Any) -> "Dataset":
    from pydicom import Dataset, uid

    pixels = np.stack(list(scan.frames))
    if scan.in_hounsfield:
        pixels = np.rint(pixels - LOWEST_HU).clip(0).astype(np.uint16)
    dataset, is_stack = Dataset(), len(pixels) > 1
    dataset.set_pixel_data(
        pixels if is_stack else pixels[0],
        "RGB" if pixels.ndim == 4 else "MONOCHROME2",
        8 * pixels.itemsize,
    )
    classes = {
        "angio": ("XA", uid.XRayAngiographicImageStorage),
        "oct": ("IVOCT", uid.IntravascularOpticalCoherenceTomographyImageStorageForPresentation),
        "ct": (
            "CT",
            uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage if is_stack else uid.CTImageStorage,
        ),
    }
    modality, sop_class = classes.get(scan.modality or "", ("OT", uid.SecondaryCaptureImageStorage))
    unknown = "PatientBirthDate PatientSex StudyDate StudyTime StudyID AccessionNumber ReferringPhysicianName"
    tags = {
        **dict.fromkeys(unknown.split(), ""),
        "PatientName": "Phantom^",
        "PatientID": "phantom",
        "SOPClassUID": sop_class,
        "Modality": scan.header_modality or modality,
        "StudyInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": 1,
        "InstanceNumber": 1,
        "SeriesDescription": scan.description,
        **_acquisition_tags(scan),
        **keywords,
    }
    for keyword, value in tags.items():
        if value is not None:
            setattr(dataset, keyword, value)
    return dataset


def _acquisition_tags(scan: Scan) -> dict[str, Any]:
    tags: dict[str, Any] = {}
    calibration = scan.calibration
    if across := calibration.mm_per_pixel:
        tags["PixelSpacing"] = [round(across * calibration.pixel_aspect, 8), round(across, 8)]
        tags["PixelSpacingCalibrationType"] = "GEOMETRY" if scan.modality == "angio" else None
    if calibration.mm_per_frame:
        tags["SpacingBetweenSlices"] = round(calibration.mm_per_frame, 8)
    if scan.frame_times_s:
        steps_ms = 1000 * np.diff(scan.frame_times_s, prepend=scan.frame_times_s[0])
        tags["FrameTimeVector"] = steps_ms.round(4).tolist()
    if scan.angles_deg:
        tags["PositionerPrimaryAngle"], tags["PositionerSecondaryAngle"] = scan.angles_deg
    if scan.in_hounsfield:
        tags |= {"RescaleIntercept": LOWEST_HU, "RescaleSlope": 1, "RescaleType": "HU"}
    return tags
