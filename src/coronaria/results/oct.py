"""What only an OCT pullback has."""

from typing import Literal

import msgspec

from coronaria.results.base import Point, Record

LUMEN, CAP, LIPID, VASA = TARGETS = ("lumen", "fibrous_cap", "lipid_core", "vasa_vasorum")
"""In the order of the channels of the public set's masks, and of the values 1 to 4 in ours."""

FLAG_OUTPUTS = ("oct", "guide_catheter", "blood")
"""What a model says about a whole frame."""

Outline = tuple[Point, ...]
"""A closed polygon."""

Flag = Literal["unreadable", "guide_catheter", "blood", "excluded", "side_branch", "beyond_field", "stented"]

FLAG_WORDS: dict[Flag, str] = {
    "unreadable": "unreadable",
    "guide_catheter": "in the guide catheter",
    "blood": "spoiled by blood",
    "excluded": "excluded by a reader",
    "side_branch": "at a side branch",
    "beyond_field": "partly beyond the field of view",
    "stented": "stented",
}

UNUSABLE: frozenset[Flag] = frozenset({"unreadable", "guide_catheter", "blood", "excluded"})
"""A frame with one of these counts in no figure of the pullback."""

NO_REFERENCE: frozenset[Flag] = UNUSABLE | {"side_branch"}

CAP_SECTORS = 72


class Disc(Record, frozen=True):
    """The cross-section within a frame. Its centre is the catheter's."""

    centre_px: Point
    radius_px: float


class FrameMarks(Record, frozen=True, kw_only=True):
    lumen: Outline = ()
    fibrous_cap: tuple[Outline, ...] = ()
    cap_edges: tuple[Outline, ...] = ()
    """For each cap, an open line along its far edge, to which its thickness is measured."""
    lipid_core: tuple[Outline, ...] = ()
    vasa_vasorum: tuple[Outline, ...] = ()
    flags: tuple[Flag, ...] = ()

    def outlines(self) -> dict[str, tuple[Outline, ...]]:
        """Return the polygons of each target that has any."""
        found = ((self.lumen,) if self.lumen else (), self.fibrous_cap, self.lipid_core, self.vasa_vasorum)
        return {target: outlines for target, outlines in zip(TARGETS, found, strict=True) if outlines}


class OctMarks(Record, frozen=True, kw_only=True):
    shape: tuple[int, int]
    """The rows and columns of a frame."""
    disc: Disc
    frames: tuple[FrameMarks, ...]


class Arc(Record, frozen=True):
    """Clockwise on screen from three o'clock, about the lumen's centre."""

    start_deg: float
    arc_deg: float


class OctFrame(Record, frozen=True, kw_only=True):
    frame: int
    lumen_area_mm2: float | None = None
    lumen_area_px2: float | None = None
    mean_diameter_mm: float | None = None
    """Of the circle with the lumen's area."""
    minimal_diameter_mm: float | None = None
    maximal_diameter_mm: float | None = None
    """Both through the lumen's centre."""
    lipid_arc_deg: float | None = None
    """The sum of `lipid_arcs`; null where plaque cannot be read."""
    minimal_cap_um: float | None = None
    vasa_vasorum_count: int | None = None
    vasa_vasorum_area_mm2: float | None = None
    thin_cap: bool = False
    flags: tuple[Flag, ...] = ()
    centre_px: Point | None = None
    lipid_arcs: tuple[Arc, ...] = ()
    cap_px: tuple[float | None, ...] = ()
    """The thinnest cap in each of `CAP_SECTORS` sectors, counted as an `Arc` is; empty without a cap."""
    outlines_px: dict[str, tuple[Outline, ...]] = msgspec.field(default_factory=dict)
    """Closed polygons for each target."""


class ThinCap(Record, frozen=True, kw_only=True):
    """Neighbouring frames with a cap under 65 um over a lipid arc of 90 degrees or more."""

    first_frame: int
    last_frame: int
    frame: int
    """Where the cap is thinnest."""
    minimal_cap_um: float
    maximal_lipid_arc_deg: float
    length_mm: float | None


class OctFindings(Record, frozen=True, kw_only=True):
    """The figures of a whole pullback, however mild, from its usable frames."""

    disc: Disc
    analysed_frames: int
    analysed_length_mm: float | None
    minimal_lumen_frame: int
    minimal_lumen_area_mm2: float | None
    minimal_lumen_area_px2: float
    reference_frames: tuple[int | None, int | None]
    """The largest lumen proximal and distal to the minimum."""
    reference_area_mm2: float | None
    reference_window_frames: int
    reference_window_mm: float | None
    area_stenosis_percent: float | None
    diameter_stenosis_percent: float | None
    """At the minimal lumen; null where no other frame can be its reference."""
    maximal_lipid_arc_deg: float | None
    maximal_lipid_frame: int | None
    mean_lipid_arc_deg: float | None
    """Over the frames that have lipid."""
    lipid_length_mm: float | None
    lipid_index_deg_mm: float | None
    minimal_cap_um: float | None
    minimal_cap_frame: int | None
    vasa_vasorum_frames: int
    thin_caps: tuple[ThinCap, ...] = ()
