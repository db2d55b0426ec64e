"""What a user says about one scan, on the command line or in a manifest."""

from typing import get_args

from coronaria.errors import UsageError
from coronaria.results.base import Modality, Record
from coronaria.results.ct import METHODS

PIXEL_SIZES_MM = (0.0005, 5.0)
FRAME_SPACINGS_MM = (0.005, 10.0)
"""Wider than any scanner's, so that only a slip of unit falls outside."""


class Options(Record, frozen=True, kw_only=True):
    modality: Modality | None = None
    pixel_size_mm: float | None = None
    frame_spacing_mm: float | None = None
    frame: int | None = None
    """Counted from 1."""
    artery: str | None = None
    target_segment: str | None = None
    """A stretch that is measured however mild it is."""
    agatston: float | None = None
    stent: bool = False
    graft: bool = False
    stented_frames: tuple[tuple[int, int], ...] = ()
    """First and last frame of each stented part of a pullback, counted from 1."""
    mask: str | None = None
    """The file of another tool's mask, which takes the place of the model's."""
    method: str | None = None
    """How a width is measured, where a modality has more than one way."""
    features: bool = False

    def __post_init__(self) -> None:
        if self.modality not in (None, *get_args(Modality)):
            raise UsageError(f"the modality is {self.modality!r}; give angio, oct or ct")
        if self.method not in (None, *METHODS):
            raise UsageError(f"the method is {self.method!r}; give {' or '.join(METHODS)}")
        for name, value, (low, high) in (
            ("pixel size", self.pixel_size_mm, PIXEL_SIZES_MM),
            ("frame spacing", self.frame_spacing_mm, FRAME_SPACINGS_MM),
        ):
            if value is not None and not low <= value <= high:
                raise UsageError(f"the {name} is {value:g}; give millimetres, from {low:g} to {high:g}")
        if self.frame is not None and self.frame < 1:
            raise UsageError(f"the frame is {self.frame}; frames count from 1")
        if self.agatston is not None and not self.agatston >= 0:
            raise UsageError(f"the Agatston score is {self.agatston:g}; give 0 or more")
        if not all(1 <= first <= last for first, last in self.stented_frames):
            raise UsageError("the stented frames must count from 1 and upwards, as in 40-95")
