"""The readers' own figures: a row for each lesion and reader."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coronaria.cohort.manifest import EMPTY, HEADINGS, segment_named
from coronaria.errors import InputError
from coronaria.scans.spreadsheet import Row, column_key, parse_number, read_table, unify_spelling

STENOSIS, CALCIUM_SCORE, CALCIUM_PERCENT = "diameter_stenosis_percent", "calcium_score", "calcium_percent"

Figures = dict[str, float]
"""By the keys of `QUANTITIES`."""


class Quantity(NamedTuple):
    title: str
    most: float
    """Above any real value, so that a slip of unit or column is caught."""
    other_headings: tuple[str, ...] = ()


QUANTITIES = {
    STENOSIS: Quantity(
        "Diameter stenosis, %",
        100,
        ("stenosis_percent", "diameter_stenosis", "percent_stenosis", "stenosis", "ds_percent", "ds"),
    ),
    "minimal_diameter_mm": Quantity("Minimal diameter, mm", 15, ("minimal_diameter", "mld_mm", "mld")),
    "reference_diameter_mm": Quantity("Reference diameter, mm", 15, ("reference_diameter", "rvd_mm", "rvd")),
    "length_mm": Quantity("Length, mm", 250, ("lesion_length_mm", "lesion_length", "length")),
    "area_stenosis_percent": Quantity("Area stenosis, %", 100, ("area_stenosis",)),
    "minimal_area_mm2": Quantity("Minimal area, mm2", 100, ("minimal_lumen_area_mm2", "mla_mm2", "mla")),
    CALCIUM_PERCENT: Quantity("Calcium, %", 100),
    CALCIUM_SCORE: Quantity("Calcium score, 0-10", 10, ("calcium_score_0_10",)),
}
SCAN_KEYS = ("source", "case", "subject")
_KEYS = {
    **{name: HEADINGS[name] for name in ("source", "subject", "visit", "phase", "modality", "artery")},
    "case": ("case", "case_id", "scan"),
    "segment": ("segment", "syntax_segment", "target_segment"),
    "reader": ("reader", "rater", "observer"),
}


@dataclass(frozen=True, slots=True)
class Read:
    line: int
    reader: str
    keys: dict[str, str]
    """Those that the row fills in."""
    figures: Figures


def read_reads(path: Path) -> list[Read]:
    rows = read_table(path, [heading for key in ("subject", "case", "source") for heading in _KEYS[key]])
    if not rows:
        raise InputError(f"{path}: no rows below the headings; add one for each lesion that was read")
    present = {column_key(heading): heading for heading in rows[0]}
    spellings = _KEYS | {name: (name, *each.other_headings) for name, each in QUANTITIES.items()}
    columns = {
        name: heading
        for name, keys in spellings.items()
        if (heading := next((present[key] for key in keys if key in present), None))
    }
    if not columns.keys() & QUANTITIES:
        raise InputError(
            f"{path}: no column holds a figure to compare; name one {', '.join(QUANTITIES)}, "
            "and give several readers a row each, with a column reader"
        )
    if heading := columns.get("reader"):
        unify_spelling(rows, heading)
    reads = [_read(path, row, columns) for row in rows]
    percents = [read.figures[STENOSIS] for read in reads if STENOSIS in read.figures]
    if any(percents) and max(percents) <= 1:
        raise InputError(f"{path}: no stenosis is above 1, so these look like fractions; write 70 for 70 %")
    return reads


def _read(path: Path, row: Row, columns: dict[str, str]) -> Read:
    cells = {name: row[heading] for name, heading in columns.items() if row[heading].casefold() not in EMPTY}
    figures = {}
    for name in (name for name in QUANTITIES if name in cells):
        where = f"{path}, line {row.line}: under {columns[name]},"
        try:
            figures[name] = parse_number(cells[name].removesuffix("%").removesuffix("mm"))
        except ValueError as error:
            raise InputError(f"{where} {error}") from None
        if not 0 <= figures[name] <= QUANTITIES[name].most:
            raise InputError(
                f"{where} {cells[name]} is not from 0 to {QUANTITIES[name].most:g}; check its unit"
            )
    keys = {name: cell for name, cell in cells.items() if name in _KEYS}
    if "segment" in keys:
        keys["segment"] = segment_named(keys["segment"])
    return Read(row.line, keys.pop("reader", "reader"), keys, figures)
