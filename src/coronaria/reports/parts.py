"""What a modality adds to the shared report: `reports/<modality>.py` defines `PARTS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from coronaria.arrays import Array, BoolArray
from coronaria.reports.page import Section
from coronaria.reports.statement import Statement
from coronaria.reports.tables import Row
from coronaria.results.base import Modality
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.scans.scan import Scan

if TYPE_CHECKING:
    from coronaria.reports.shown import Shown

MODALITY_NAMES: dict[Modality, str] = {
    "angio": "Coronary angiogram",
    "oct": "Intravascular OCT",
    "ct": "Coronary CT",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Parts:
    pictures: Callable[[Scan, Marks], Sequence[Array]] = lambda scan, _: scan.frames
    """The pictures on which outlines and corrections lie."""
    as_shown: Callable[[Result], Result] = lambda result: result
    """Moves findings from the input's pixels onto `pictures`."""
    window: Callable[[Scan], tuple[float, float] | None] = lambda _: None
    """The values shown as black and white; by default the key frame's range."""
    visible: Callable[[Marks, tuple[int, int]], BoolArray] | None = None
    """The pixels that a report may show; by default those around the vessels."""
    key_frames: Callable[[Result], list[int]]
    """The pictures that a report holds. It opens on the first."""
    statements: Callable[[Result], list[Statement]] = lambda _: []
    """They follow those on occlusions and stenoses."""
    sections: Callable[["Shown"], list[Section]]
    case_columns: Callable[[Result], Row] = lambda _: {}
    lesion_columns: Callable[[Result, int], Row] = lambda _, __: {}


def parts_of(modality: Modality) -> Parts:
    """Import a modality's parts only when one of its scans is reported."""
    parts: Parts = import_module(f"coronaria.reports.{modality}").PARTS
    return parts
