"""What `analyze` and `demo` print: progress, each fault on one line, and a short summary."""

import re
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

import typer

from coronaria.cohort.run import Cohort, Watcher
from coronaria.errors import InputError
from coronaria.reports.summary import summary
from coronaria.results.case import Case

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

SUMMARISED_SCANS = 10
"""Of more scans than this, only the counts are printed."""
LOG_SECONDS = 30
"""Between lines of progress, where there is no terminal to draw a bar on."""


class Terminal(Watcher):
    def __init__(self) -> None:
        self._bar: tuple[Progress, TaskID] | None = None
        self._done, self._total = 0, 0
        self._started = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar[0].stop()

    def saw_file(self) -> None:
        self._done += 1
        self._show("Reading headers", None)

    def starting(self, scans: int) -> None:
        self._done, self._total, self._started = 0, scans, time.monotonic()
        if scans > 1:
            self._show("Analysing", scans)

    def finished(self, case: Case) -> None:
        for fault in filter(None, (case.error, case.dicom_fault)):
            _say(fault, aside=True)
        if self._total > 1:
            self._done += 1
            self._show("Analysing", self._total)

    def conclude(self, cohort: Cohort) -> None:
        """Print the summary, and set the exit status."""
        done = [case for case in cohort.cases if not case.error]
        for case in done if len(done) <= SUMMARISED_SCANS else ():
            if result := cohort.result(case):
                for line in (case.source, *(f"  {line}" for line in summary(result).splitlines())):
                    _say(line)
        for path in cohort.set_aside:
            _say(f"An edited file was kept as {path}")
        if not cohort.cases:
            hint = f"see {cohort.out / 'skipped.csv'}" if cohort.skipped else "check the path"
            raise InputError(f"no scan was found in the input; {hint}")
        counts = {
            "analysed": len(done) - cohort.unchanged,
            "unchanged": cohort.unchanged,
            "failed": len(cohort.failed),
            "skipped": len(cohort.skipped),
        }
        told = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        alone = len(cohort.cases) == len(done) == 1
        page = cohort.out / (f"{done[0].name}/report.html" if alone else "index.html")
        _say(f"{told}. Open {page}")
        if cohort.failed:
            raise typer.Exit(1)

    def _show(self, doing: str, total: int | None) -> None:
        now = time.monotonic()
        if not sys.stderr.isatty():
            if now - self._logged > LOG_SECONDS:
                self._logged = now
                left_s = (now - self._started) * ((total or 0) / max(self._done, 1) - 1)
                rest = f" of {total}, {timedelta(seconds=round(left_s))} left" if total else ""
                _say(f"{doing}: {self._done}{rest}", aside=True)
        elif self._bar or total or now - self._started > 1:
            self._bar = self._bar or _start_bar()
            self._bar[0].update(self._bar[1], description=doing, completed=self._done, total=total)


def _start_bar() -> "tuple[Progress, TaskID]":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=600,
    )
    bar.start()
    return bar, bar.add_task("", total=None)


def _say(line: str, *, aside: bool = False) -> None:
    """A file's name may hold control characters, which must not reach the terminal."""
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line), file=sys.stderr if aside else sys.stdout, flush=True)
