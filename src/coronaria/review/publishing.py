"""Carrying saved edits into reports, tables and DICOM, without making the reader wait.

A large cohort's tables take minutes, so a child process writes them. A marker file beside the review
stands for each edit until that is done, and so the next start finishes whatever a kill cut short.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from coronaria.cohort.publish import publish
from coronaria.errors import CoronariaError
from coronaria.pipeline.case import open_scan, refresh_views
from coronaria.results.case import CASE_NAME, Case
from coronaria.results.moved import located
from coronaria.results.review import REVIEWS, current
from coronaria.results.stored import read_record

_MARKER = ".unpublished-"
_QUIET_S = 1.0
"""Edits come in bursts, so wait this long after the last."""


class Publisher:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._markers = set(out.glob(f"*/{REVIEWS}/{_MARKER}*"))
        self._changed = threading.Condition()
        self._is_closing = False
        self.fault: str | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def is_behind(self) -> bool:
        return bool(self._markers)

    @contextmanager
    def editing(self, folder: Path) -> Iterator[None]:
        """Publish the case after the block has saved an edit to it."""
        marker = folder / REVIEWS / f"{_MARKER}{uuid4().hex[:12]}"
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
        try:
            yield
        except BaseException:
            marker.unlink()
            raise
        with self._changed:
            self._markers.add(marker)
            self.fault = None
            self._changed.notify()

    def close(self) -> None:
        """Return when all is published, or one more attempt has failed."""
        with self._changed:
            self._is_closing, self.fault = True, None
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while markers := self._next_batch():
            names = "\0".join({marker.parents[1].name for marker in markers})
            child = subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(self._out)],
                input=os.fsencode(names),
                capture_output=True,
                check=False,
                # Ctrl+C in the terminal must not cut it short. The flag is Windows's way.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            with self._changed:
                if child.returncode:
                    lines = child.stderr.decode(errors="replace").strip().splitlines()
                    self.fault = lines[-1] if lines else "the writing was interrupted"
                    continue
                for marker in markers:
                    marker.unlink(missing_ok=True)
                self._markers -= markers

    def _next_batch(self) -> set[Path]:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closing or (self._markers and not self.fault))
            while not self._is_closing and self._changed.wait(_QUIET_S):
                pass
            return set() if self.fault else set(self._markers)


def publish_edits(out: Path, names: list[str]) -> None:
    """Rewrite these cases' own files, and then the tables, even where a case's scan is missing."""
    faults = []
    for folder in (out / name for name in names):
        try:
            case = read_record(folder / CASE_NAME, Case)
            refresh_views(folder, case, open_scan(located(folder, case)), *current(folder, case.digest))
        except CoronariaError as fault:
            faults.append(fault)
    publish(out)
    if faults:
        raise faults[0]


if __name__ == "__main__":
    try:
        # Without turns, a second reader's slower rewriting could replace newer tables with older ones.
        with FileLock(Path(sys.argv[1], ".publishing.lock")):
            publish_edits(Path(sys.argv[1]), os.fsdecode(sys.stdin.buffer.read()).split("\0"))
    except (CoronariaError, OSError) as error:
        sys.exit(str(error))
