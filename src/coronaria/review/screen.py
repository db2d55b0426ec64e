"""All that the browser shows of one case, worded and drawn here so that it computes nothing."""

import re
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from coronaria.reports.conclusion import conclusions
from coronaria.reports.curves import all_curves
from coronaria.reports.details import labelled_lesions, lesion_cells, scale, statement_blocks
from coronaria.reports.viewer.scene import Scene, scene_of
from coronaria.reports.wording import is_doubted, occasion, place
from coronaria.results.base import Point, Record
from coronaria.results.confirmation import Confirmation
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.review import Action, is_outdated, standing
from coronaria.review.confirm import measured_frames
from coronaria.review.reading import Reading

_CURVE_SIZE = (760, 132)


class Finding(Record, frozen=True, kw_only=True):
    """A lesion, a target stretch or an occlusion, as a card and as handles."""

    label: str
    figure: str
    place: str
    details: str = ""
    remarks: str = ""
    is_doubted: bool = False
    is_confirmed: bool
    frame: int
    position_px: Point | None
    vessel: int | None
    extent: tuple[int, int] | None = None
    """None for an occlusion."""
    references: tuple[int | None, int | None] = (None, None)


class Line(Record, frozen=True):
    time: datetime
    text: str
    stands: bool


class Screen(Record, frozen=True, kw_only=True):
    revision: str
    modality: str
    title: str
    subtitle: str
    is_measured: bool
    is_outdated: bool
    review: Confirmation | None
    statements: str
    doubts: tuple[str, ...]
    findings: list[Finding]
    history: list[Line]
    scene: Scene
    start: int
    measured_frame: int | None
    frames_to_see: list[int]


def screen_of(reading: Reading) -> Screen:
    shown, case = reading.shown, reading.case
    result, entries = shown.result, reading.review.entries
    curves = all_curves(result, _CURVE_SIZE)
    who = occasion(case.subject if case.named else None, case.visit, case.phase)
    kept = set(map(id, standing(entries)))
    return Screen(
        revision=reading.revision,
        modality=result.modality,
        title=case.source,
        subtitle=" · ".join(filter(None, [who, f"Scale: {scale(reading.result.calibration)}"])),
        is_measured=shown.is_measured,
        is_outdated=is_outdated(result, case.options),
        review=result.review,
        statements=str(statement_blocks(conclusions(reading.result, brief=True))),
        doubts=reading.result.doubts,
        findings=[
            *map(_occlusion, result.possible_occlusions),
            *(_lesion(label, lesion) for label, lesion in labelled_lesions(result)),
        ],
        history=[Line(entry.time, describe(entry.action), id(entry) in kept) for entry in entries],
        scene=scene_of(shown, list(range(1, len(shown.pictures) + 1)), curves),
        start=shown.key_frames[0],
        measured_frame=result.frame if result.modality == "angio" else None,
        frames_to_see=sorted(measured_frames(result)),
    )


def frame_of(reading: Reading, frame: int) -> dict[str, Any]:
    """Return one frame for the stage, with the outlines that can be dragged on it."""
    markup, box = reading.shown.layer(frame, whole=True)
    sections = reading.result.frames
    return {"markup": str(markup), "box": box, "section": sections[frame - 1] if sections else None}


def describe(action: Action) -> str:
    """Such as `Mark stretch: stent`."""
    words = re.sub(r"(?<=.)[A-Z]", lambda capital: f" {capital[0].lower()}", type(action).__name__)
    forms = {"what": "{}", "name": "{}", "target": "{}", "french": "{:g} F", "length_mm": "{:g} mm"}
    forms |= {"arc_deg": "{:.0f}°", "frame": "frame {}", "first_frame": "from {}", "last_frame": "to {}"}
    fields = asdict(action)
    details = ", ".join(form.format(fields[name]) for name, form in forms.items() if name in fields)
    return f"{words}: {details.replace('_', ' ')}" if details else words


def _lesion(label: str, lesion: Lesion) -> Finding:
    where, figure, minimal, reference, length, _, remarks = lesion_cells(lesion)
    return Finding(
        label=label,
        figure=figure,
        place=where,
        details=f"min {minimal} · ref {reference} · length {length}",
        remarks=remarks,
        is_doubted=is_doubted(lesion),
        is_confirmed=lesion.evidence.sizing == "confirmed",
        frame=lesion.frame,
        position_px=lesion.position_px,
        vessel=lesion.vessel,
        extent=lesion.extent,
        references=lesion.references,
    )


def _occlusion(occlusion: Occlusion) -> Finding:
    is_confirmed = occlusion.evidence == "confirmed"
    return Finding(
        label="O",
        figure="100 % occluded" if is_confirmed else "Possible occlusion",
        place=place(occlusion.segment, occlusion.artery),
        is_confirmed=is_confirmed,
        frame=occlusion.frame,
        position_px=occlusion.position_px,
        vessel=occlusion.vessel,
    )
