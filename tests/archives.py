"""DICOM files in the forms that hospitals export, for the tests of reading and of cohorts."""

import csv
from functools import cache
from io import BytesIO

import imagecodecs
import numpy as np
from pydicom import Dataset, dcmwrite, uid
from pydicom.encaps import encapsulate

from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.scans.scan import Scan
from coronaria.scans.write import to_dataset


def ramps(frames=3, bits=8, rows=24, columns=32):
    """Smooth frames that differ from each other and have no symmetry."""
    frame, row, column = np.ogrid[:frames, :rows, :columns]
    values = (2 * row + 3 * column + 20 * frame) << (bits - 8)
    return values.astype(np.uint8 if bits == 8 else np.uint16)


def dataset(pixels=None, modality="angio", **tags):
    return to_dataset(Scan(frames=list(ramps() if pixels is None else pixels), modality=modality), **tags)


def item(**tags):
    made = Dataset()
    made.update(tags)
    return made


def compressed(header, syntax, streams, **layout):
    header.file_meta.TransferSyntaxUID = syntax
    header.PixelData = encapsulate([bytes(stream) for stream in streams], **layout)
    header["PixelData"].VR = "OB"
    header["PixelData"].is_undefined_length = True
    return header


def lossless_jpeg(pixels, bits=8, **layout):
    streams = [imagecodecs.jpeg8_encode(frame, lossless=True, bitspersample=bits) for frame in pixels]
    return compressed(dataset(pixels, BitsStored=bits), uid.JPEGLosslessSV1, streams, **layout)


def content(header):
    file = BytesIO()
    dcmwrite(file, header, enforce_file_format=True)
    return file.getvalue()


def save(path, header):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header if isinstance(header, bytes) else content(header))
    return path


def ct_slices(heights, pixels=None, **tags):
    """Axial slices whose value in HU is their height, unless `pixels` says otherwise."""
    series = {"StudyInstanceUID": uid.generate_uid(), "SeriesInstanceUID": uid.generate_uid()}
    for number, height in enumerate(heights, 1):
        stored = np.full((1, 24, 32), 1024 + height, np.uint16) if pixels is None else pixels
        place = {
            "InstanceNumber": number,
            "ImagePositionPatient": [-10, -20, height],
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
            "PixelSpacing": [0.5, 0.4],
        }
        yield dataset(
            stored, "ct", **{"RescaleIntercept": -1024, "RescaleSlope": 1, **series, **place, **tags}
        )


@cache
def phantom(seed=0, percent=65):
    """A small calibrated angiogram of one tube with one lesion."""
    return simulate(seed, size=256, mm_per_pixel=0.25, side="tube", lesions=[LesionPlan(percent)]).scan()


def archive(folder, scans, **tags):
    for index in range(scans):
        save(folder / f"run{index}.dcm", to_dataset(phantom(index % 3), InstanceNumber=index + 1, **tags))
    return folder


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def tables(out):
    return {path.name: path.read_bytes() for path in out.glob("*.csv")}
