"""What each modality outlines on the frames of its source."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from coronaria.arrays import Array
from coronaria.filters.outline import lumen_mask
from coronaria.reports.details import labelled_lesions
from coronaria.results.findings import Vessel
from coronaria.results.marks import Marks
from coronaria.results.oct import LUMEN, TARGETS
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

MEASURED_LUMEN = "Measured lumen"


class Layer(NamedTuple):
    """One segment. Its masks are made one at a time, so a long pullback needs little memory."""

    label: str
    structure: str
    """A key of `vocabulary.STRUCTURES`."""
    planes: Iterable[tuple[int, Array]]
    """The scan's frame, counted from 1, and the mask on it."""


def stretch_name(label: str) -> str:
    """Of a label from `labelled_lesions`. It ties a segment to its measurements."""
    return f"Lesion {label}" if label.isdecimal() else f"Target {label}"


def find_layers(scan: Scan, marks: Marks, result: Result) -> list[Layer]:
    """Return the layers, the lumen first. All but `Artery mask` follow a reader's corrections."""
    if result.status != "measured":
        return []
    if marks.oct:
        return [
            Layer(target.replace("_", " ").capitalize(), target, _pullback_planes(marks, target))
            for target in TARGETS
        ]
    layers = [Layer(MEASURED_LUMEN, LUMEN, _lumen_planes(scan, marks, result.vessels))]
    for label, lesion in labelled_lesions(result):
        if lesion.vessel is not None:
            planes = _lumen_planes(scan, marks, [result.vessels[lesion.vessel]], lesion.extent)
            layers.append(Layer(stretch_name(label), "stenosis" if label.isdecimal() else LUMEN, planes))
    if marks.angio:
        layers.append(
            Layer("Artery mask", "vessel", [(marks.angio.frame, marks.angio.masks["vessel"].array())])
        )
    return layers


def _lumen_planes(
    scan: Scan, marks: Marks, vessels: Iterable[Vessel], extent: tuple[int, int] | None = None
) -> Iterator[tuple[int, Array]]:
    if marks.ct and marks.ct.kind != "views":
        from coronaria.reports.dicom.voxels import tube_planes

        yield from tube_planes(scan, marks.ct, vessels, extent)
        return
    planes: dict[int, Array] = {}
    for vessel in vessels:
        mask = lumen_mask(vessel, scan.frames[vessel.frame - 1].shape, extent)
        planes[vessel.frame] = np.logical_or(planes.get(vessel.frame, False), mask)
    yield from sorted(planes.items())


def _pullback_planes(marks: Marks, target: str) -> Iterator[tuple[int, Array]]:
    from coronaria.oct.corrections import corrected_frames
    from coronaria.oct.masks import target_masks

    assert marks.oct
    for number, frame in enumerate(corrected_frames(marks), 1):
        if target in frame.outlines():
            yield number, target_masks(frame, marks.oct.shape)[target]
