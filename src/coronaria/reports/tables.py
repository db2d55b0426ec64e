"""CSV files that are streamed, safe to open in a spreadsheet, and written whole or not at all."""

import csv
import io
import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from types import TracebackType
from typing import NamedTuple, Self

from coronaria.files import write_whole

Row = Mapping[str, object]

_DECIMALS = 4
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def cell(value: object) -> object:
    """Return a value as it is written. An apostrophe keeps text from being run as a formula."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return round(value, _DECIMALS) if math.isfinite(value) else None
        case tuple() | list():
            return cell("; ".join(map(str, value)))
        case str() if _FORMULA.match(value) and not _NUMBER.fullmatch(value):
            return f"'{value}"
    return value


class _Carried(NamedTuple):
    """A manifest's column. It is kept apart, since a later row may bring one of ours with its name."""

    name: str


class Table:
    """Rows go to disk as they come. A column that a later row brings follows ours, before the manifest's."""

    def __init__(self, path: Path, columns: Sequence[str] = (), *, keep_empty: bool = True) -> None:
        """Without `keep_empty`, a table with no rows is written only to empty an earlier one."""
        self.path, self._keep_empty = path, keep_empty
        self._columns: dict[str | _Carried, None] = dict.fromkeys(columns)
        self._has_short_rows = False
        self.rows = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self._spool = TemporaryFile(  # noqa: SIM115
            "w+", encoding="utf-8", errors="replace", newline="", dir=path.parent
        )
        self._writer = csv.writer(self._spool)

    def add(self, row: Row, carried: Row | None = None) -> None:
        """Add our cells, and those that are `carried` from a manifest."""
        cells = dict[str | _Carried, object](row.items())
        cells |= {_Carried(name): value for name, value in (carried or {}).items()}
        if not cells.keys() <= self._columns.keys():
            self._has_short_rows |= self.rows > 0
            self._columns |= dict.fromkeys(cells)
        self._writer.writerow([cell(cells.get(column)) for column in self._columns])
        self.rows += 1

    def add_plain(self, rows: Iterable[Sequence[object]]) -> None:
        """Add many rows that have every column in order, and have been through `cell` or hold no text."""
        self._writer.writerows(rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, _: object, __: TracebackType | None) -> None:
        with self._spool:
            if kind is None and (self.rows or self._keep_empty or self.path.exists()):
                write_whole(self.path, (text.encode() for text in self._text()))

    def _text(self) -> Iterator[str]:
        self._spool.seek(0)
        order = sorted(self._columns, key=lambda column: isinstance(column, _Carried))
        yield _line([cell(self._heading(column)) for column in order])
        if self._has_short_rows:
            for row in csv.reader(self._spool):
                cells = dict(zip(self._columns, row, strict=False))
                yield _line([cells.get(column) for column in order])
        else:
            yield from iter(lambda: self._spool.read(1 << 20), "")

    def _heading(self, column: str | _Carried) -> str:
        return column if isinstance(column, str) else carried_name(column.name, self._columns)


def carried_name(name: str, ours: Container[object]) -> str:
    return f"manifest_{name}" if name in ours else name


def write_table(path: Path, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    with Table(path, columns) as table:
        for row in rows:
            table.add(row)


def _line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
