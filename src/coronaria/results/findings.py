"""Vessels, lesions and occlusions: the findings that all modalities share."""

from coronaria.results.base import Evidence, Point, Record


class Stretch(Record, frozen=True):
    """A run of a vessel's points, both ends included."""

    first: int
    last: int
    label: str


class Vessel(Record, frozen=True, kw_only=True):
    """A lumen measured point by point, from proximal to distal."""

    frame: int = 1
    """The frame or view that shows it, counted from 1."""
    artery: str | None = None
    parent: int | None = None
    """The index of the vessel from which it branches."""
    centreline_px: tuple[Point, ...]
    left_edge_px: tuple[Point, ...]
    right_edge_px: tuple[Point, ...]
    distance_px: tuple[float, ...]
    diameter_px: tuple[float, ...]
    reference_px: tuple[float, ...]
    segments: tuple[Stretch, ...] = ()
    """Labelled with the segment's name."""
    unmeasured: tuple[Stretch, ...] = ()
    """Labelled with the reason; the widths there are not diameters."""
    marked: tuple[Stretch, ...] = ()
    """What a user marked: a stent, a graft or a target."""


class LesionEvidence(Record, frozen=True):
    finding: Evidence = "untested"
    sizing: Evidence = "untested"


class Lesion(Record, frozen=True, kw_only=True):
    diameter_stenosis_percent: float
    minimal_diameter_mm: float | None
    reference_diameter_mm: float | None
    length_mm: float | None
    minimal_diameter_px: float
    reference_diameter_px: float
    length_px: float | None
    position_px: Point | None
    """The narrowest point; an OCT lesion has only its `frame`."""
    frame: int
    segment: str
    """`unnamed` where the artery cannot be named with confidence."""
    artery: str | None = None
    grade: str
    score: float
    """From 0 to 1: how likely a reader is to mark a lesion here."""
    evidence: LesionEvidence = LesionEvidence()
    vessel: int | None = None
    """An index into the result's `vessels`."""
    extent: tuple[int, int]
    """The first and last point of that vessel; in a pullback, the first and last frame."""
    references: tuple[int | None, int | None] = (None, None)
    """Where the proximal and distal references were read, counted as `extent` is."""
    kinds: tuple[str, ...] = ()
    """Ostial, bifurcation, diffuse or tandem."""
    flags: tuple[str, ...] = ()
    """Reasons to doubt the figures. A flagged lesion never wins in a summary."""
    area_stenosis_percent: float | None = None
    minimal_area_mm2: float | None = None
    reference_area_mm2: float | None = None


class Occlusion(Record, frozen=True, kw_only=True):
    """A vessel that ends abruptly."""

    position_px: Point
    frame: int
    segment: str
    artery: str | None = None
    vessel: int | None = None
    stump_diameter_mm: float | None = None
    evidence: Evidence = "untested"
