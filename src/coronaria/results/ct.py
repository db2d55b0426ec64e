"""What only a CT scan has."""

from typing import Literal

from coronaria.results.base import Point, Record
from coronaria.results.mask import Mask

PatientPoint = tuple[float, float, float]
"""Millimetres in DICOM's patient coordinates: to the left, to the back, to the head."""

CtInput = Literal["views", "sections", "volume"]

Category = Literal["0", "1", "2", "3", "4A", "4B", "5", "N"]

MAIN_ARTERIES = ("LAD", "LCX", "RCA")
METHODS = ("fit", "half-maximum")
"""The default, and the paper's."""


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
    """In a stack they are pixels: across, down and along."""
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
    frame_step_px: float = 1.0
    """Between the frames of a stack; a guess where the spacing is unknown."""
    notes: tuple[str, ...] = ()


class Plaque(Record, frozen=True, kw_only=True):
    """A diseased stretch of wall. Figures that need Hounsfield units or a scale are None without them."""

    vessel: int
    extent: tuple[int, int]
    segment: str
    from_start_mm: float | None
    length_mm: float | None
    stenosis_percent: float
    """However mild; from 25 % it is among the result's lesions too."""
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
    category: Category
    modifiers: tuple[str, ...] = ()
    at_least: bool = False
    """A main artery was not seen or not read, so the patient's category may be higher."""
    unseen: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    """What stands beside the category, such as a possible occlusion."""

    @property
    def code(self) -> str:
        """Such as `CAD-RADS 3/P2/HRP`."""
        return "/".join((f"CAD-RADS {self.category}", *self.modifiers))

    @property
    def rests_on_plaque(self) -> bool:
        """As P, HRP and the step from 0 to 1 do. A reader confirms plaque apart from the lumen."""
        return self.category in ("0", "1") or any(each.startswith(("P", "HRP")) for each in self.modifiers)

    @property
    def text_alone(self) -> str:
        """For the arteries that were seen, whatever the others hold."""
        return "; ".join((self.code, *self.remarks))

    @property
    def text(self) -> str:
        """For the patient."""
        return "at least " * self.at_least + self.text_alone


class CtFindings(Record, frozen=True, kw_only=True):
    kind: CtInput
    artery: str | None = None
    """As the user or the series description names it."""
    method: str
    views: int = 0
    """How many were joined into each lumen."""
    in_hounsfield: bool
    arteries: tuple[ArteryFindings, ...] = ()
    cad_rads: CadRads | None = None
    lesion_positions_mm: tuple[PatientPoint, ...] = ()
    """Of a volume: the narrowest point of each of the result's lesions."""
    shown_at: tuple[tuple[int, Point], ...] = ()
    """Of a volume or a stack: for its lesions, targets and occlusions in turn, the place on our reformats."""
