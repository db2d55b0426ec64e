"""One reader's work on one case: an action is checked, measured and on disk before it is answered."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from coronaria.errors import CoronariaError, InputError
from coronaria.pipeline.analysis import find_marks, measure_marks, remeasure
from coronaria.pipeline.case import MARKS_NAME, RESULT_NAME
from coronaria.pipeline.choice import model_for
from coronaria.reports.shown import Shown
from coronaria.results.case import Case
from coronaria.results.marks import Marks
from coronaria.results.result import Result
from coronaria.results.review import (
    Accept,
    Action,
    Base,
    ChooseFrame,
    ConfirmPlaque,
    Entry,
    Review,
    StartAgain,
    Undo,
    review_path,
    standing,
)
from coronaria.results.stored import read_record, write_record
from coronaria.review.checks import check_action
from coronaria.review.confirm import confirmed
from coronaria.scans.scan import Scan


class StaleError(CoronariaError):
    """The case changed on disk after the tab had loaded it."""


class Reading:
    """It opens the automatic result and this reader's own file, and so is blind to other readers."""

    def __init__(self, folder: Path, case: Case, scan: Scan, reader: str) -> None:
        self.folder, self.case, self.scan = folder, case, scan
        self._path = review_path(folder, reader, case.digest)
        self.revision = self._revision_on_disk()
        self.automatic = read_record(folder / RESULT_NAME, Result)
        self._automatic_marks = read_record(folder / MARKS_NAME, Marks)
        blank = Review(reader=reader, digest=case.digest, result=self.automatic)
        self._show(read_record(self._path, Review) if self._path.is_file() else blank)

    @property
    def is_current(self) -> bool:
        return self.revision == self._revision_on_disk()

    def warm(self) -> None:
        """Measure once and drop the answer. The fits are kept, which speeds the first edit."""
        if self.shown.is_measured:
            remeasure(self.scan, self.shown.marks, self.automatic)

    def act(self, action: Action, revision: str) -> None:
        """Apply an action to the state that `revision` names, or raise and leave all as it was."""
        self._require(revision)
        check_action(action, self.shown)
        review = self._logged(action)
        if not standing(review.entries):
            result = self.automatic
        elif isinstance(action, Accept | ConfirmPlaque):
            # The very figures that were on screen are confirmed, not a new measurement of them.
            result = confirmed(self.result, review.actions)
        else:
            base = review.bases[review.base]
            marks = replace(review.marks, options=replace(self.case.options, frame=base.marks.options.frame))
            result = confirmed(remeasure(self.scan, marks, base.origin), review.actions)
        review = replace(review, result=replace(result, source=self.case.source))
        with FileLock(self._path.with_name(".lock")):
            self._require(revision)
            write_record(self._path, review)
            self.revision = self._revision_on_disk()
        self._show(review)

    def _show(self, review: Review) -> None:
        self.review = review
        marks, self.result = (
            (review.marks, review.result) if review.state else (self._automatic_marks, self.automatic)
        )
        self.shown = Shown(self.scan, marks, self.result)

    def _logged(self, action: Action) -> Review:
        """Return the review with one more entry, and with the marks that the entry applies to."""
        review = self.review
        if isinstance(action, Undo) and not review.state:
            raise InputError("there is nothing to undo")
        if isinstance(action, ChooseFrame):
            model = model_for(self.result.modality, self.case.models)
            marks = find_marks(self.scan, model, replace(self.case.options, frame=action.frame))
            base = Base.of(marks, measure_marks(self.scan, marks, model))
        elif isinstance(action, StartAgain) or not review.state:
            base = Base.of(self._automatic_marks, self.automatic)
        else:
            base = review.bases[review.base]
        bases = review.bases if base in review.bases else (*review.bases, base)
        entry = Entry(time=datetime.now(UTC), action=action, base=bases.index(base))
        return replace(review, entries=(*review.entries, entry), bases=bases)

    def _require(self, revision: str) -> None:
        if revision != self.revision or not self.is_current:
            raise StaleError("this scan was changed in another tab or by a new analysis; nothing was saved")

    def _revision_on_disk(self) -> str:
        digest = hashlib.sha256()
        for path in (self.folder / RESULT_NAME, self._path):
            digest.update(path.read_bytes() if path.is_file() else b"")
        return digest.hexdigest()[:16]
