"""What `analyze` and `demo` print: progress, each fault on one line, and a short summary."""

import sys
from collections.abc import Callable

from coronaria.cli.terminal import FAILED, Meter, say
from coronaria.cohort.run import Cohort, Watcher
from coronaria.errors import InputError
from coronaria.reports.summary import summary
from coronaria.results.case import Case

SUMMARISED_SCANS = 10
"""Of more scans than this, only the counts are printed."""


class _Progress(Watcher):
    def __init__(self) -> None:
        self.meter = Meter("Reading headers")

    def saw_file(self) -> None:
        self.meter.advance()

    def starting(self, scans: int) -> None:
        self.meter.stop()
        self.meter = Meter("Analysing", scans)

    def finished(self, case: Case) -> None:
        for fault in filter(None, (case.error, case.dicom_fault)):
            say(fault, aside=True)
        self.meter.advance()


def watch(work: Callable[[Watcher], Cohort]) -> None:
    """Show `work` as it goes, sum it up, and set the exit status."""
    progress = _Progress()
    try:
        cohort = work(progress)
    finally:
        progress.meter.stop()
    done = [case for case in cohort.cases if not case.error]
    for case in done if len(done) <= SUMMARISED_SCANS else ():
        if result := cohort.result(case):
            say(case.source)
            for line in summary(result).splitlines():
                say(f"  {line}")
    for path in cohort.set_aside:
        say(f"An edited file was kept as {path}")
    if not cohort.cases:
        hint = f"see {cohort.out / 'skipped.csv'}" if cohort.skipped else "check the path"
        raise InputError(f"no scan was found in the input; {hint}")
    counts = {
        "analysed": len(done) - cohort.unchanged,
        "unchanged": cohort.unchanged,
        "failed": len(cohort.failed),
        "skipped": len(cohort.skipped),
    }
    page = cohort.out / (
        f"{done[0].name}/report.html" if len(cohort.cases) == len(done) == 1 else "index.html"
    )
    say(f"{', '.join(f'{count} {what}' for what, count in counts.items() if count)}. Open {page}")
    if cohort.failed:
        sys.exit(FAILED)
