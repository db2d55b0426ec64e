"""The pictures on which a result's vessels lie: the given views, or our reformats of a volume or a stack."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array, FloatArray
from coronaria.ct.lumens import measured_lumens
from coronaria.ct.straightening import VIEWS, Block, placement_of
from coronaria.results.ct import METHODS, CtMarks
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.frames import Frames
from coronaria.scans.scan import Scan

WINDOW_HU = (-200.0, 900.0)
Finding = TypeVar("Finding", Lesion, Occlusion)


def pictures(scan: Scan, marks: Marks) -> Sequence[Array]:
    if marks.ct is None or (block := _block(scan, marks)) is None:
        return scan.frames
    courses = marks.ct.courses
    return Frames(
        scan.source, VIEWS * len(courses), lambda index: block.view(courses[index // VIEWS], index % VIEWS)
    )


def cross_section(scan: Scan, marks: Marks, lesion: Lesion) -> FloatArray | None:
    """Return the section at a lesion's narrowest point; the lesion is one of `as_shown`."""
    if marks.ct is None or lesion.position_px is None or (block := _block(scan, marks)) is None:
        return None
    return block.cross_section(marks.ct.courses[lesion.vessel or 0], round(lesion.position_px[1]))


def _block(scan: Scan, marks: Marks) -> Block | None:
    if marks.ct is None or not marks.ct.courses:
        return None
    return measured_lumens(scan, marks.ct, marks.options.method or METHODS[0]).block


def into_input(result: Result, scan: Scan, marks: CtMarks, block: Block) -> Result:
    """Move findings from our reformats to the input's own columns, rows and frames."""
    findings = _findings(result)
    inverse = np.linalg.inv(placement_of(scan, marks))
    points = []
    for each in findings:
        axis = block.axis(marks.courses[(each.frame - 1) // VIEWS])
        points.append(axis[np.clip(round((each.position_px or (0, 0))[1]), 0, len(axis) - 1)])
    cells = (np.reshape(points, (-1, 3)) @ inverse[:3, :3].T + inverse[:3, 3]).round(2).tolist()
    in_patient = [tuple(point.round(1).tolist()) for point in points[: len(result.lesions)]]
    ct = result.ct and replace(
        result.ct,
        shown_at=tuple((each.frame, each.position_px) for each in findings),
        lesion_positions_mm=tuple(in_patient) if marks.kind == "volume" else (),
    )
    return _moved(replace(result, ct=ct), [(round(frame) + 1, (column, row)) for frame, row, column in cells])


def as_shown(result: Result) -> Result:
    """The inverse of `into_input`, for drawing."""
    if result.ct is None or result.ct.kind == "views":
        return result
    return _moved(
        replace(result, calibration=replace(result.calibration, pixel_aspect=1.0)), result.ct.shown_at
    )


def _findings(result: Result) -> list[Lesion | Occlusion]:
    return [*result.lesions, *result.targets, *result.possible_occlusions]


def _moved(result: Result, places: Sequence[tuple[int, tuple[float, float]]]) -> Result:
    remaining = iter(places)

    def move(findings: Sequence[Finding]) -> tuple[Finding, ...]:
        pairs = zip(findings, remaining, strict=False)
        return tuple(replace(each, frame=frame, position_px=point) for each, (frame, point) in pairs)

    return replace(
        result,
        lesions=move(result.lesions),
        targets=move(result.targets),
        possible_occlusions=move(result.possible_occlusions),
    )
