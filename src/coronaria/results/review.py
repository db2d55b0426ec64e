"""The record of a review: who changed what and when, beside the automatic result.

Each reader has one file in the case's `reviews` folder. It holds the log and the result that follows
from it, so that one atomic write saves both.
"""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from coronaria.results.base import Record
from coronaria.results.confirmation import ReviewState
from coronaria.results.corrections import CalibrateOnCatheter, CalibrateOnLength, Correction
from coronaria.results.marks import Marks
from coronaria.results.options import Options
from coronaria.results.result import Result
from coronaria.results.stored import read_record

FORMAT_VERSION = 1
REVIEWS = "reviews"


class _Decision(Record, frozen=True, kw_only=True, tag=True, tag_field="kind"):
    pass


class ChooseFrame(_Decision, frozen=True):
    """Measures another frame of a cine. Of the corrections so far, only calibration is kept."""

    frame: int


class StartAgain(_Decision, frozen=True):
    """Returns to the latest automatic result."""


class MeasureAgain(_Decision, frozen=True):
    """Keeps the corrections, under the options of the latest analysis."""


class RejectScan(_Decision, frozen=True):
    """The reader finds that nothing in the scan can be measured. Only calibration is kept."""


class Accept(_Decision, frozen=True):
    frames: tuple[int, ...]
    """Those that had been on screen with their outlines."""


class ConfirmPlaque(_Decision, frozen=True):
    frames: tuple[int, ...]


class Undo(_Decision, frozen=True):
    """Takes back the latest action that still stands. Both stay in the log."""


Action = Correction | ChooseFrame | StartAgain | MeasureAgain | RejectScan | Accept | ConfirmPlaque | Undo


class Entry(Record, frozen=True, kw_only=True):
    time: datetime
    action: Action
    base: int = 0
    """The index, in the review's `bases`, of the marks that it applies to."""


class Base(Record, frozen=True):
    """Automatic marks that corrections apply to."""

    marks: Marks
    origin: Result
    """Their result, less its findings: the evidence and the models behind them."""

    @classmethod
    def of(cls, marks: Marks, result: Result) -> Self:
        empty = replace(
            result, lesions=(), possible_occlusions=(), targets=(), vessels=(), frames=(), features=()
        )
        return cls(marks, replace(empty, source=""))


class Review(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    reader: str
    digest: str
    """Of the scan's bytes. A review never applies to other bytes."""
    entries: tuple[Entry, ...] = ()
    bases: tuple[Base, ...] = ()
    """The first, and one more for each other frame or fresh start."""
    result: Result

    @property
    def state(self) -> ReviewState | None:
        """None when every action was undone."""
        return self.result.review.state if self.result.review else None

    @property
    def actions(self) -> list[Action]:
        """What still applies, in order."""
        actions: list[Action] = []
        for action in (entry.action for entry in standing(self.entries)):
            if isinstance(action, ChooseFrame | RejectScan):
                actions = [a for a in actions if isinstance(a, CalibrateOnLength | CalibrateOnCatheter)]
            actions = [] if isinstance(action, StartAgain) else [*actions, action]
        return actions

    @property
    def base(self) -> int:
        entries = standing(self.entries)
        return entries[-1].base if entries else 0

    @property
    def marks(self) -> Marks:
        actions, base = self.actions, self.bases[self.base].marks
        if any(isinstance(action, RejectScan) for action in actions):
            # An angiogram keeps its frame, on which two clicks can still trace a vessel.
            base = replace(base, reason="a reader found the scan unreadable", oct=None, ct=None)
        return replace(
            base,
            options=self.result.options,
            corrections=tuple(action for action in actions if isinstance(action, Correction)),
        )


def standing(entries: Iterable[Entry]) -> list[Entry]:
    """Return the entries that were not undone."""
    kept: list[Entry] = []
    for entry in entries:
        if isinstance(entry.action, Undo):
            del kept[-1:]
        else:
            kept.append(entry)
    return kept


def is_outdated(result: Result, options: Options) -> bool:
    """Whether a reviewed result was measured under other options than the latest analysis was given."""
    return (
        result.review is not None
        and replace(result.options, frame=options.frame, modality=options.modality) != options
    )


def review_path(folder: Path, reader: str, digest: str) -> Path:
    """A hash names the file, so any reader's name will do, and a review of other bytes is never replaced."""
    key = hashlib.sha256(reader.casefold().encode()).hexdigest()[:10]
    return folder / REVIEWS / f"{digest[:12]}-{key}.json"


def read_reviews(folder: Path, digest: str) -> list[Review]:
    """Return each reader's review of a case: in the order they were accepted, then begun."""
    reviews = (read_record(path, Review) for path in (folder / REVIEWS).glob(f"{digest[:12]}-*.json"))
    begun = [review for review in reviews if review.state]
    return sorted(begun, key=_precedence)


def leading_review(folder: Path, digest: str) -> Review | None:
    """Return the review that reports and tables show. A second read never displaces an accepted first."""
    return next(iter(read_reviews(folder, digest)), None)


def current_result(folder: Path, digest: str) -> Result:
    """Return a case's reviewed result, or its automatic one where it has no review."""
    review = leading_review(folder, digest)
    return review.result if review else read_record(folder / "result.json", Result)


def current(folder: Path, digest: str) -> tuple[Marks, Result]:
    """Return `current_result` with the marks from which it was measured."""
    if review := leading_review(folder, digest):
        return review.marks, review.result
    return read_record(folder / "marks.json", Marks), read_record(folder / "result.json", Result)


def _precedence(review: Review) -> tuple[bool, datetime]:
    accepted = [entry.time for entry in standing(review.entries) if isinstance(entry.action, Accept)]
    return not accepted, min(accepted, default=review.entries[0].time)
