"""Lines, progress and exit statuses."""

import re
import sys
import time
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Self, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

FAILED, WRONG_CALL = 1, 2

LOG_SECONDS = 30
"""Between lines of progress, where there is no terminal to draw a bar on."""


def say(line: str, *, aside: bool = False) -> None:
    """Print to standard output, or `aside` to standard error. A file's name may hold control characters."""
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line), file=sys.stderr if aside else sys.stdout, flush=True)


class Meter:
    """A bar with the time left, or a line now and then in a log. Short work shows neither."""

    def __init__(self, doing: str, total: int | None = None) -> None:
        self._doing, self._total, self._done = doing, total, 0
        self._bar: Progress | None = None
        self._started = self._logged = time.monotonic()
        if total and total > 1:
            self.advance(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        now, total = time.monotonic(), self._total
        if not sys.stderr.isatty():
            if now - self._logged > LOG_SECONDS:
                self._logged = now
                left = timedelta(seconds=round((now - self._started) * ((total or 0) / self._done - 1)))
                say(f"{self._doing}: {self._done}{f' of {total}, {left} left' if total else ''}", aside=True)
        elif total != 1 and (total or now - self._started > 1):
            self._bar = self._bar or self._start_bar()
            self._bar.update(self._bar.task_ids[0], completed=self._done)

    def _start_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            self._doing,
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            *((progress.TimeRemainingColumn(), "left") if self._total else ()),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            speed_estimate_period=600,
        )
        bar.add_task("", total=self._total)
        bar.start()
        return bar


def track(items: Collection[T], doing: str) -> Iterator[T]:
    with Meter(doing, len(items)) as meter:
        for item in items:
            yield item
            meter.advance()
