"""Where a reader found a case's source files after they had moved."""

from pathlib import Path

from msgspec.structs import replace

from coronaria.results.base import Record
from coronaria.results.case import Case
from coronaria.results.review import REVIEWS
from coronaria.results.stored import read_record, write_record

FORMAT_VERSION = 1
_NAME = "moved.json"


class Move(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    before: tuple[str, ...]
    after: tuple[str, ...]


def record_move(folder: Path, case: Case, files: tuple[str, ...]) -> None:
    write_record(folder / REVIEWS / _NAME, Move(before=case.files, after=files))


def located(folder: Path, case: Case) -> Case:
    """Return the case with its files where they are now, unless a later analysis knows better."""
    path = folder / REVIEWS / _NAME
    move = read_record(path, Move) if path.is_file() else None
    return replace(case, files=move.after) if move and move.before == case.files else case
