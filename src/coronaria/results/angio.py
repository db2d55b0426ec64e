"""What only an angiogram has."""

from coronaria.results.base import Point, Record
from coronaria.results.findings import Stretch
from coronaria.results.mask import Mask


class Course(Record, frozen=True, kw_only=True):
    """Where one vessel runs, from proximal to distal, and what the model says along it."""

    centreline_px: tuple[Point, ...]
    radius_px: tuple[float, ...]
    """Of the mask: a first guess, from which the edges are fitted."""
    stenosis: tuple[float, ...]
    """The model's probability of a lesion."""
    main: tuple[float, ...]
    """The model's probability that this is an artery that readers name."""
    artery: str | None = None
    parent: int | None = None
    forks: tuple[int, ...] = ()
    segments: tuple[Stretch, ...] = ()
    unmeasured: tuple[Stretch, ...] = ()
    bridged: tuple[tuple[int, int], ...] = ()
    """The first and last point of each gap in the mask."""
    free_end: bool = False
    """It ends by itself, and not against another vessel."""
    stray: bool = False
    """It is no part of the largest tree."""


class AngioMarks(Record, frozen=True, kw_only=True):
    frame: int
    masks: dict[str, Mask]
    """`vessel` and `stenosis`, at the input's size."""
    courses: tuple[Course, ...] = ()
    inverted: bool = False
    filling: tuple[float, ...] = ()
    damaged_frames: tuple[int, ...] = ()


class AngioFindings(Record, frozen=True, kw_only=True):
    filling: tuple[float, ...] = ()
    """For each frame, the contrast in the arteries as a share of the fullest frame's."""
    inverted: bool = False
    """The picture is a negative, with bright vessels."""
    measured_share: float = 0.0
    """Of the length of the arteries large enough to grade, the part where a diameter was read."""
    smallest_graded_px: float = 0.0
    """Vessels whose reference diameter is under this were not graded."""
