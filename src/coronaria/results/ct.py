"""What only a CT scan has."""

from typing import Literal

from coronaria.results.base import Point, Record
from coronaria.results.mask import Mask

PatientPoint = tuple[float, float, float]
"""Millimetres in DICOM's patient coordinates: to the left, to the back, to the head."""

CtInput = Literal["views", "sections", "volume"]

MAIN_ARTERIES = ("LAD", "LCX", "RCA")


class ViewMarks(Record, frozen=True, kw_only=True):
    """The artery in one reformat."""

    frame: int
    masks: dict[str, Mask]
    centreline_px: tuple[Point, ...] = ()
    """Empty where no artery was found."""
    radius_px: tuple[float, ...] = ()
    """The mask's, as a first guess."""


class Course(Record, frozen=True, kw_only=True):
    """One artery or branch through a volume or a stack of cross-sections, from its own origin."""

    points: tuple[PatientPoint, ...]
    """In a stack: column, row and frame, from 0."""
    radius: tuple[float, ...]
    """The mask's, as a first guess, in the unit of `points`."""
    artery: str | None = None
    parent: int | None = None
    is_branch: bool = False
    segments: tuple[tuple[int, str], ...] = ()
    """The first point of each named segment, with its name."""
    gaps: tuple[tuple[int, int], ...] = ()
    """First and last point of each stretch that the mask leaves out."""
    ends_early: bool = False


class CtMarks(Record, frozen=True, kw_only=True):
    kind: CtInput = "views"
    artery: str | None = None
    views: tuple[ViewMarks, ...] = ()
    """Of a volume or a stack: what the model found on our own reformats."""
    courses: tuple[Course, ...] = ()
    notes: tuple[str, ...] = ()


class Plaque(Record, frozen=True, kw_only=True):
    """A diseased stretch of wall. Figures that need Hounsfield units or a scale are None without them."""

    vessel: int
    extent: tuple[int, int]
    segment: str
    from_start_mm: float | None
    length_mm: float | None
    composition: Literal["non-calcified", "mixed", "calcified"] | None
    lowest_hu: float | None
    remodelling_index: float | None
    features: tuple[str, ...] = ()
    """Of `low attenuation`, `positive remodelling`, `spotty calcium` and `napkin ring`."""
    vulnerable: bool = False
    """It has two of the four features."""


class ArteryFindings(Record, frozen=True, kw_only=True):
    """One of LM, LAD, LCX and RCA with its branches, or an artery without a name."""

    artery: str | None
    measured_length_mm: float | None
    worst_stenosis_percent: float
    """0 where no narrowing was found."""
    calcium_percent: float | None
    """The share of the vessel's pixels above `calcium_threshold_hu`. It is no Agatston score."""
    calcium_threshold_hu: float | None
    plaques: tuple[Plaque, ...] = ()
    model_plaque: bool | None = None
    """Whether the model's `plaque` target marks vulnerable plaque here; None where no model was asked."""
    unreadable: bool = False
    """A stretch wide enough to grade could not be read."""
    may_be_left_main_percent: float = 0.0
    """The worst stenosis that could lie in the left main, whose end is unknown."""
    possible_occlusion: bool = False
    confirmed_occlusion: bool = False
    stent: bool = False
    graft: bool = False


class CadRads(Record, frozen=True, kw_only=True):
    category: Literal["0", "1", "2", "3", "4A", "4B", "5", "N"]
    modifiers: tuple[str, ...] = ()
    at_least: bool = False
    """A main artery was not seen, so the patient's category may be higher."""
    remarks: tuple[str, ...] = ()
    """What stands beside the category, such as a possible occlusion."""

    @property
    def code(self) -> str:
        """Such as `CAD-RADS 3/P2/HRP`."""
        return "/".join((f"CAD-RADS {self.category}", *self.modifiers))

    @property
    def text(self) -> str:
        return "; ".join((f"at least {self.code}" if self.at_least else self.code, *self.remarks))


class CtFindings(Record, frozen=True, kw_only=True):
    kind: CtInput
    method: str
    views: int
    """How many were joined into each lumen."""
    in_hounsfield: bool
    arteries: tuple[ArteryFindings, ...]
    cad_rads: CadRads
    lesion_positions_mm: tuple[PatientPoint, ...] = ()
    """Of a volume: the narrowest point of each of the result's lesions."""
    picture_mm_per_pixel: float | None = None
    """Of our own reformats, on which the vessels of a volume or a stack lie."""
