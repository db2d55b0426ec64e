"""The scale of a scan, and where it came from."""

from coronaria.results.base import Record


class Calibration(Record, frozen=True, kw_only=True):
    """Without a scale there are percentages and pixels, and no millimetres."""

    mm_per_pixel: float | None = None
    """Along a row, that is, between columns."""
    source: str = "none"
    pixel_aspect: float = 1.0
    """Row spacing over column spacing."""
    mm_per_frame: float | None = None
    """Along a pullback or a stack of cross-sections."""
    note: str | None = None
    """Why a spacing that the header has was not used."""

    def to_mm(self, length_px: float) -> float | None:
        return None if self.mm_per_pixel is None else length_px * self.mm_per_pixel
