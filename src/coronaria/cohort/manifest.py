"""What a manifest says about each file or folder."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from msgspec.structs import replace

from coronaria.errors import CoronariaError, UsageError
from coronaria.reports.parts import parts_of
from coronaria.reports.rows import CASE_COLUMNS
from coronaria.results.base import Modality
from coronaria.results.calibration import Calibration
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.results.segments import SEGMENTS
from coronaria.scans.opening import absolute, exists
from coronaria.scans.spreadsheet import (
    SOURCE_COLUMNS,
    SUBJECT_COLUMNS,
    Row,
    column_key,
    parse_number,
    read_table,
    unify_spelling,
)

HEADINGS = {
    "source": SOURCE_COLUMNS,
    "subject": SUBJECT_COLUMNS,
    "visit": ("visit", "timepoint", "time_point"),
    "phase": ("phase",),
    "stack": ("stack",),
    "stent_or_graft": ("stent_or_graft", "stent_graft"),
    "artery": ("artery", "vessel"),
    "target_segment": ("target_segment", "target", "segment"),
    "pixel_size_mm": ("pixel_size_mm", "pixel_size", "pixel_spacing", "pixel_spacing_mm", "mm_per_pixel"),
    "frame_spacing_mm": ("frame_spacing_mm", "frame_spacing", "mm_per_frame"),
    "agatston": ("agatston", "agatston_score"),
    **{name: (name,) for name in ("modality", "frame", "stent", "graft", "stented_frames", "mask", "method")},
}
"""Each meaning, and the headings that have it. Of several in one table, the first named here counts."""
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "none")
EMPTY = ("", "na", "n/a", "#n/a", "nan", "null", "-")
_VARYING_RESULT = re.compile(r"classifier_\w+|([a-z]+_)?(calcium_percent|vulnerable_plaques|model_plaque)")
_MODALITIES = {"xa": "angio", "angiography": "angio", "ivoct": "oct", "cta": "ct", "ccta": "ct"}
_SEGMENTS = {key.casefold(): each.name for each in SEGMENTS for key in (each.name, each.description)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One row; without a manifest, the options of the call."""

    options: Options
    source: str = ""
    path: Path | None = None
    """Absolute."""
    line: int = field(default=0, compare=False)
    subject: str | None = None
    visit: str | None = None
    phase: str | None = None
    stack: bool | None = None
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Manifest:
    default: Entry
    entries: dict[Path, Entry] = field(default_factory=dict)

    def entry_for(self, path: Path) -> Entry:
        """Return the row of the file itself, or else that of the nearest folder above it."""
        if not self.entries:
            return self.default
        path = absolute(path)
        return next(
            (self.entries[each] for each in (path, *path.parents) if each in self.entries), self.default
        )


def read_manifest(path: Path, options: Options, inputs: Sequence[Path]) -> Manifest:
    """Read every row before any work starts. A row's values take the place of `options`."""
    roots = [
        path.parent,
        Path(),
        *(each for each in inputs if each.is_dir() or each.suffix.lower() == ".zip"),
    ]
    try:
        rows = read_table(
            path, SOURCE_COLUMNS, is_name=lambda name: any(exists(root / name) for root in roots)
        )
    except CoronariaError as error:
        raise UsageError(str(error)) from None
    if not rows:
        raise UsageError(f"{path}: no rows below the headings; add one for each file or folder")
    meanings, others = _headings(rows[0])
    given = {absolute(each) for each in inputs}
    entries: dict[Path, Entry] = {}
    if heading := meanings.get("visit"):
        unify_spelling(rows, heading)
    for row in rows:
        try:
            entry = _entry(row, meanings, others, options, lambda name: _locate(name, roots, given))
        except (ValueError, CoronariaError) as error:
            raise UsageError(f"{path}, line {row.line}: {error}") from None
        assert entry.path is not None
        if (first := entries.setdefault(entry.path, entry)) != entry:
            raise UsageError(f"{path}: lines {first.line} and {row.line} both name {entry.source}; keep one")
    return Manifest(Entry(options=options), _with_shared_targets(entries))


def _headings(row: Row) -> tuple[dict[str, str], list[str]]:
    """Return the heading of each meaning, and the other headings."""
    keys = {column_key(heading) or heading: heading for heading in row}
    meanings = {
        meaning: keys[found[0]]
        for meaning, spellings in HEADINGS.items()
        if (found := [key for key in spellings if key in keys])
    }
    others = [heading for heading in keys.values() if heading not in meanings.values()]
    return meanings, _without_results(others) if "calibration_source" in keys else others


def _without_results(headings: list[str]) -> list[str]:
    """A manifest that was edited from `cases.csv` holds old results, which must not be carried along."""
    ours = {*CASE_COLUMNS, "dicom"}
    for modality in get_args(Modality):
        blank = Result(modality=modality, status="measured", calibration=Calibration())
        ours |= parts_of(modality).case_columns(blank).keys()
    return [heading for heading in headings if heading not in ours and not _VARYING_RESULT.fullmatch(heading)]


def _entry(
    row: Row, meanings: dict[str, str], others: list[str], options: Options, locate: Callable[[str], Path]
) -> Entry:
    cells = {meaning: row[heading] for meaning, heading in meanings.items() if row[heading]}
    if "source" not in cells:
        raise ValueError(f"the cell under {meanings['source']} is empty; name a file or folder")
    if row.get("calibration_source") == "none" and row.get("mm_per_pixel"):
        cells.setdefault("pixel_size_mm", row["mm_per_pixel"])  # typed into the gap that cases.csv showed
    changes: dict[str, Any] = {}
    for meaning, cell in cells.items():
        if meaning not in ("source", "subject", "visit", "phase") and cell.casefold() not in EMPTY:
            try:
                changes |= _options(meaning, cell, locate)
            except ValueError as error:
                raise ValueError(f"under {meanings.get(meaning, meaning)}, {error}") from None
    return Entry(
        source=cells["source"],
        path=locate(cells["source"]),
        line=row.line,
        subject=cells.get("subject"),
        visit=cells.get("visit"),
        phase=cells.get("phase"),
        stack=changes.pop("stack", None),
        options=replace(options, **changes),
        columns={heading: row[heading] for heading in others},
    )


def _options(meaning: str, cell: str, locate: Callable[[str], Path]) -> dict[str, Any]:
    word = cell.casefold()
    value: Any = cell
    match meaning:
        case "stent_or_graft":
            found = {name: name in word for name in ("stent", "graft")}
            if not any(found.values()) and word not in _NO:
                raise ValueError(f"{cell!r} does not say which; write stent, graft or no")
            return found
        case "stent" | "graft" | "stack":
            if word not in (*_YES, *_NO):
                raise ValueError(f"{cell!r} is neither yes nor no; write one of them")
            value = word in _YES
        case "pixel_size_mm" | "frame_spacing_mm":
            value = parse_number(word.removesuffix("mm"))
        case "agatston":
            if re.fullmatch(r"[1-9]\d?\.\d{3}", cell):
                raise ValueError(f"{cell} could have a thousands separator; write it without one")
            value = parse_number(cell)
        case "frame":
            if not (value := parse_number(cell)).is_integer():
                raise ValueError(f"{cell} is not a whole number; frames count from 1")
            value = int(value)
        case "stented_frames":
            value = _frame_ranges(cell)
        case "target_segment":
            value = segment_named(cell)
        case "modality":
            value = _MODALITIES.get(word, word)
        case "mask":
            value = str(locate(cell))
    return {meaning: value}


def segment_named(text: str) -> str:
    """Return the SYNTAX name for `Segment 6` or `proximal LAD`; any other text stays as it is."""
    return _SEGMENTS.get(re.sub(r"^seg(ment)?\.?\s*|[.,]0+$", "", text.casefold()), text)


def _frame_ranges(text: str) -> tuple[tuple[int, int], ...]:
    """Read `40-95; 120-130`."""
    found = [re.fullmatch(r"\s*(\d+)\s*[-\N{EN DASH}]\s*(\d+)\s*", part) for part in re.split("[;,]", text)]
    if not all(found):
        raise ValueError(f"{text!r} is no range of frames; write one such as 40-95")
    return tuple((int(each[1]), int(each[2])) for each in found if each)


def _locate(name: str, roots: Iterable[Path], inputs: set[Path]) -> Path:
    """A relative path may start from the manifest's folder, the working folder or an input."""
    spellings = dict.fromkeys((name, name.replace("\\", "/")))
    places = list(dict.fromkeys(absolute(root / spelling) for root in roots for spelling in spellings))
    found = [place for place in places if exists(place)]
    found = [place for place in found if inputs & {place, *place.parents}] or found
    if len(found) > 1:
        raise ValueError(f"{name} could be {found[0]} or {found[1]}; give more of its path")
    return found[0] if found else places[0]


def _with_shared_targets(entries: dict[Path, Entry]) -> dict[Path, Entry]:
    """A subject's one target is measured in all their scans, though only one row names it."""
    targets: dict[str | None, set[str]] = {}
    for entry in entries.values():
        if entry.subject and entry.options.target_segment:
            targets.setdefault(entry.subject, set()).add(entry.options.target_segment)
    for path, entry in entries.items():
        if len(named := targets.get(entry.subject, set())) == 1:
            options = replace(entry.options, target_segment=min(named))
            entries[path] = dataclasses.replace(entry, options=options)
    return entries
