"""One reader at one results folder: the worklist, and the few scans that are open."""

import threading
from collections import OrderedDict
from pathlib import Path

from coronaria.cohort.store import read_cases
from coronaria.errors import InputError, UsageError
from coronaria.pipeline.case import RESULT_NAME
from coronaria.reports.triage import Glance, triage
from coronaria.results.base import Modality, Record
from coronaria.results.case import CASE_NAME, Case
from coronaria.results.confirmation import ReviewState
from coronaria.results.result import Result
from coronaria.results.review import FORMAT_VERSION, Action, review_path
from coronaria.results.stored import read_record
from coronaria.review.publishing import Publisher
from coronaria.review.reading import Reading
from coronaria.review.sources import Sources

_OPEN_SCANS = 3
"""The one on screen, the next and the one before."""


class Item(Record, frozen=True, kw_only=True):
    """A row of the worklist."""

    id: str
    name: str
    subject: str | None
    modality: Modality
    finding: str
    doubt: str
    state: ReviewState | None


class _ReviewGlance(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    result: Glance


class Desk:
    """Hold `lock` while using it: decoders and readings are not for two threads at once."""

    def __init__(self, out: Path, reader: str) -> None:
        self.out, self.reader = out.absolute(), reader
        self._cases = (
            {case.id: case for case in read_cases(self.out) if not case.error} if out.is_dir() else {}
        )
        if not self._cases:
            raise UsageError(f"{out}: no results here; give the folder that `coronaria analyze --out` wrote")
        self.lock = threading.Lock()
        self._sources = Sources()
        self._open: OrderedDict[str, Reading] = OrderedDict()
        ranked = sorted(map(self._listed, self._cases.values()), key=lambda pair: pair[0])
        self.items = {item.id: item for _, item in ranked}
        self.publisher = Publisher(self.out)

    def reading(self, case_id: str) -> Reading:
        """Return a case as it is on disk now."""
        folder, case = self._stored(case_id)
        reading = self._open.pop(case_id, None)
        if reading and (reading.case.digest, reading.case.options) != (case.digest, case.options):
            reading = None
        if not (reading and reading.is_current):
            scan = reading.scan if reading else self._sources.open(folder, case)
            reading = Reading(folder, case, scan, self.reader)
        self._open[case_id] = reading
        if len(self._open) > _OPEN_SCANS:
            self._open.popitem(last=False)
        self.items[case_id] = _item(case, reading.result)
        return reading

    def on_screen(self, case_id: str) -> Reading:
        """Return a case as it was last opened, without a look at the disk, for scrubbing."""
        return self._open.get(case_id) or self.reading(case_id)

    def act(self, case_id: str, action: Action, revision: str) -> Reading:
        reading = self.reading(case_id)
        with self.publisher.editing(reading.folder):
            reading.act(action, revision)
        self.items[case_id] = _item(reading.case, reading.result)
        return reading

    def point_to(self, case_id: str, path: str) -> Reading:
        folder, case = self._stored(case_id)
        with self.publisher.editing(folder):
            self._sources.point_to(folder, case, path)
        self._open.pop(case_id, None)
        return self.reading(case_id)

    def _stored(self, case_id: str) -> tuple[Path, Case]:
        folder = self.out / self._cases[case_id].name
        return folder, read_record(folder / CASE_NAME, Case)

    def _listed(self, case: Case) -> tuple[float, Item]:
        """The order comes from the automatic result, so it is the same for every reader and every day."""
        folder = self.out / case.name
        own = review_path(folder, self.reader, case.digest)
        try:
            automatic = read_record(folder / RESULT_NAME, Glance)
            latest = read_record(own, _ReviewGlance).result if own.is_file() else automatic
        except InputError as error:
            modality = case.analysis.modality if case.analysis else "angio"
            return -1, _item(case, Glance(modality=modality, status="damaged", reason=str(error)))
        return triage(automatic).rank, _item(case, latest if latest.review else automatic)


def _item(case: Case, result: Result | Glance) -> Item:
    triaged = triage(result)
    return Item(
        id=case.id,
        name=case.source,
        subject=case.subject if case.named else None,
        modality=result.modality,
        finding=triaged.finding,
        doubt=triaged.doubt,
        state=result.review.state if result.review else None,
    )
