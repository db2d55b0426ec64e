"""What only an OCT pullback has."""

from coronaria.results.base import Point, Record


class OctMarks(Record, frozen=True, kw_only=True):
    pass


class OctFrame(Record, frozen=True, kw_only=True):
    frame: int
    lumen_area_mm2: float | None
    lipid_arc_deg: float | None
    minimal_cap_um: float | None
    flags: tuple[str, ...] = ()
    outlines_px: dict[str, tuple[tuple[Point, ...], ...]] = {}  # noqa: RUF012
    """Closed polygons for each target."""


class OctFindings(Record, frozen=True, kw_only=True):
    minimal_lumen_area_mm2: float | None
