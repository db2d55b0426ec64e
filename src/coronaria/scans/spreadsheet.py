"""A CSV file as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from coronaria.errors import InputError
from coronaria.scans.limits import MAX_TABLE_BYTES
from coronaria.scans.opening import open_file

SOURCE_COLUMNS = (
    "source",
    "file",
    "path",
    "folder",
    "filename",
    "file_name",
    "file_path",
    "file_or_folder",
    "input",
)
SUBJECT_COLUMNS = ("subject", "subject_id", "patient", "patient_id")

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3}(?!\1)[.,]\d+|([ '])\d{3}(?:[.,]\d+)?)")
"""Thousands whose separator cannot be the decimal mark."""
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_ESCAPED_FORMULA = re.compile(r"^'(?=\s*[=+\-@])")


class Row(dict[str, str]):
    """Cells by their column's heading."""

    line: int


def column_key(heading: str) -> str:
    """Spell `Pixel size (mm)` as `pixel_size_mm`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(
    path: Path, known: Collection[str], *, is_name: Callable[[str], bool] = lambda _: False
) -> list[Row]:
    """Read the rows below the first line that has a `known` column.

    Titles and empty rows are passed over, as is a last row of totals, unless its word `is_name` of something.
    """
    text = _text(path)
    readings = [found for mark in ",;\t" if (found := _below_headings(path, text, mark, known))]
    if not readings:
        raise InputError(f"{path}: no line has a column named {' or '.join([*known][:3])}; add the headings")
    (_, headings), *lines = max(readings, key=lambda lines: len(lines[0][1]))
    keys = [column_key(heading) or heading for heading in headings if heading]
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise InputError(f"{path}: two columns are named {twice}; rename or remove one")
    rows = []
    for line, cells in lines:
        cells += [""] * (len(headings) - len(cells))
        if any(cells[len(headings) :]):
            raise InputError(
                f"{path}, line {line}: more cells than headings; put cells with commas in quotes"
            )
        if any(cells) and cells[: len(headings)] != headings:
            rows.append(Row((name, cell) for name, cell in zip(headings, cells, strict=False) if name))
            rows[-1].line = line
    return rows[:-1] if rows and _holds_totals(rows[-1], is_name) else rows


def unify_spelling(rows: Iterable[Row], heading: str) -> None:
    """Give cells that differ only in case, such as `Baseline` and `baseline`, the spelling of the first."""
    first: dict[str, str] = {}
    for row in rows:
        row[heading] = first.setdefault(unicodedata.normalize("NFC", row[heading]).casefold(), row[heading])


def parse_number(text: str) -> float:
    """Read a number with a decimal point or comma; raise `ValueError` with the cause when it is none."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"{text} could have a decimal comma or a thousands separator; write it with neither")
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{text!r} is not a number; write one such as 0.25")
    return float(text.replace(",", "."))


def _holds_totals(row: Row, is_name: Callable[[str], bool]) -> bool:
    first, *others = [cell for cell in row.values() if cell] or [""]
    return bool(_TOTAL.fullmatch(first)) and not any(map(str.isalpha, "".join(others))) and not is_name(first)


def _text(path: Path) -> str:
    from charset_normalizer import from_bytes

    with open_file(path) as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{path}: past the limit of {MAX_TABLE_BYTES // 2**20} MiB for a table; split it")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: this is a workbook; save it as CSV UTF-8")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100).best()
    if text is None:
        raise InputError(f"{path}: its text cannot be read; save it as CSV UTF-8")
    return str(text)


def _below_headings(path: Path, text: str, mark: str, known: Collection[str]) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=mark, skipinitialspace=True, strict=True)
    lines: list[tuple[int, list[str]]] = []
    try:
        for cells in reader:
            if lines or any(column_key(cell) in known for cell in cells):
                lines.append((reader.line_num, [_ESCAPED_FORMULA.sub("", cell.strip()) for cell in cells]))
    except csv.Error:
        if lines:
            raise InputError(
                f"{path}, line {lines[-1][0] + 1}: a quote is misplaced or never closed; mend it"
            ) from None
    return lines
