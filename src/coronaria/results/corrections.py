"""What a reader has fixed. `measure` applies these in order and never fits over them.

A correction names its vessel or lesion by a point on it, so it outlives a change in their numbering.
"""

from typing import Annotated, Literal

from msgspec import Meta

from coronaria.results.base import Point, Record


class _Correction(Record, frozen=True, kw_only=True, tag=True, tag_field="kind"):
    frame: int = 1
    """The frame or view on which it was drawn, counted from 1."""


class AddLesion(_Correction, frozen=True):
    start_px: Point
    end_px: Point


class RejectLesion(_Correction, frozen=True):
    """Rejects the lesion or possible occlusion at the point."""

    position_px: Point


class MoveContour(_Correction, frozen=True):
    """One edge of the vessel through `position_px` follows `edge_px` for as far as that reaches."""

    position_px: Point
    side: Literal["left", "right"]
    edge_px: tuple[Point, ...]


class SetLesionEnds(_Correction, frozen=True):
    position_px: Point
    start_px: Point
    end_px: Point


class SetReference(_Correction, frozen=True):
    position_px: Point
    proximal_px: Point
    distal_px: Point


class RenameSegment(_Correction, frozen=True):
    position_px: Point
    name: str


class CalibrateOnLength(_Correction, frozen=True):
    start_px: Point
    end_px: Point
    length_mm: Annotated[float, Meta(gt=0, le=1000)]


class CalibrateOnCatheter(_Correction, frozen=True):
    """Two points along the catheter, between which its width is measured."""

    start_px: Point
    end_px: Point
    french: Annotated[float, Meta(ge=1, le=30)]


class MarkStretch(_Correction, frozen=True):
    what: Literal["stent", "graft", "unreadable", "target"]
    start_px: Point
    end_px: Point


class MarkPoint(_Correction, frozen=True):
    what: Literal["occlusion", "napkin_ring", "no_plaque", "left_main_end"]
    position_px: Point


class DrawOutline(_Correction, frozen=True):
    """Replaces one target of one OCT frame; an empty outline removes it."""

    target: Literal["lumen", "fibrous_cap"]
    outline_px: tuple[Point, ...]
    part: Annotated[int, Meta(ge=0)] | None = None
    """Of a frame with several caps, the one that is replaced; by default all."""


class SetLipidArc(_Correction, frozen=True):
    """Clockwise on screen from three o'clock, about the lumen's centre; an arc of 0 removes the lipid."""

    start_deg: float
    arc_deg: Annotated[float, Meta(ge=0, le=360)]


class MarkFrames(_Correction, frozen=True):
    """From `frame` to `last_frame` of a pullback."""

    what: Literal["excluded", "stented", "target"]
    last_frame: int


class SetLesionFrames(_Correction, frozen=True):
    """Fixes the ends or the references of the pullback's lesion that covers `frame`."""

    what: Literal["ends", "references"]
    first_frame: int
    last_frame: int


Correction = (
    AddLesion
    | RejectLesion
    | MoveContour
    | SetLesionEnds
    | SetReference
    | RenameSegment
    | CalibrateOnLength
    | CalibrateOnCatheter
    | MarkStretch
    | MarkPoint
    | DrawOutline
    | SetLipidArc
    | MarkFrames
    | SetLesionFrames
)
