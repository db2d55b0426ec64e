"""What a user says about one scan, on the command line or in a manifest."""

from coronaria.results.base import Modality, Record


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
