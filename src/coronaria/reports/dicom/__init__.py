"""A result as a DICOM Segmentation and a TID 1500 measurement report, in the study of its source."""

import warnings
from io import BytesIO

from pydicom import Dataset
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from coronaria.reports.dicom.layers import find_layers
from coronaria.reports.dicom.measurements import measurement_report
from coronaria.reports.dicom.segmentation import segmentations
from coronaria.reports.dicom.source import Source
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

_LAST_OF_LATIN_1 = "\xff"


def dicom_files(scan: Scan, marks: Marks, result: Result) -> dict[str, bytes]:
    """Return the files by name, or raise `InputError` with what the source lacks.

    A scan that could not be measured has only the report, which says why. Outlines on views of several
    sizes need a Segmentation for each size.
    """
    # The libraries' warnings quote header values, the patient's name among them.
    with warnings.catch_warnings(action="ignore"):
        source = Source.of(scan, marks, result)
        drawn = segmentations(source, find_layers(scan, marks, result), corrected=bool(marks.corrections))
        objects = {f"segmentation{f'_{n}' if n > 1 else ''}.dcm": each for n, each in enumerate(drawn, 1)}
        objects["measurements.dcm"] = measurement_report(source, result, drawn)
        return {name: _encoded(dataset) for name, dataset in objects.items()}


def _encoded(dataset: Dataset) -> bytes:
    # Some readers count a value's greatest length in bytes, of which UTF-8 spends two on an accented letter.
    texts = (str(each.value) for each in dataset.iterall() if each.VR in CUSTOMIZABLE_CHARSET_VR)
    if max("".join(texts)) <= _LAST_OF_LATIN_1:
        dataset.SpecificCharacterSet = "ISO_IR 100"
    dataset.save_as(content := BytesIO(), enforce_file_format=True)
    return content.getvalue()
