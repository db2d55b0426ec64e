"""What only an angiogram has."""

from coronaria.results.base import Record
from coronaria.results.mask import Mask


class AngioMarks(Record, frozen=True, kw_only=True):
    frame: int
    masks: dict[str, Mask]


class AngioFindings(Record, frozen=True, kw_only=True):
    filling: tuple[float, ...] = ()
    """For each frame, the contrast in the arteries as a share of the fullest frame's."""
