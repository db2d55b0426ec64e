"""Scans analysed in a process that can crash, hang or run out of memory at the cost of one scan.

The process is a plain `python -m`, so it needs no `__main__` guard in a user's script, and a Dask worker,
which may not start `multiprocessing` children, can start one too.
"""

import os
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import msgspec
from msgspec.structs import replace

from coronaria.errors import CoronariaError
from coronaria.results.base import Record
from coronaria.results.case import Case, Skipped
from coronaria.scans.opening import is_disk_full

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class Task(Record, frozen=True, kw_only=True):
    folder: str
    case: Case
    earlier: Case | None
    may_skip: bool
    seconds: float
    threads: int


class Reply(Record, frozen=True, kw_only=True):
    case: Case
    skipped: Skipped | None = None
    fatal: str | None = None
    """A full disk, which every other scan would meet too."""


def failure(case: Case, fault: str) -> Reply:
    return Reply(case=replace(case, error=fault if case.source in fault else f"{case.source}: {fault}"))


def run_here(task: Task) -> Reply:
    from coronaria.pipeline.case import update_case

    case = task.case
    try:
        done = update_case(Path(task.folder), case, task.earlier, may_skip=task.may_skip)
    except CoronariaError as error:
        # A message about a file names it as the user did.
        return failure(case, str(error).replace(case.location, case.source))
    except OSError as error:
        if is_disk_full(error):
            return Reply(case=case, fatal=error.strerror)
        return failure(case, f"its results cannot be written ({error.strerror}); check {task.folder}")
    except MemoryError:
        return failure(case, "it needs more memory than there is; use fewer workers")
    except Exception as error:
        # The message could quote the header, so only the place is given.
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        return failure(case, f"a fault in coronaria ({where}); please report it")
    return Reply(case=case, skipped=done) if isinstance(done, Skipped) else Reply(case=done)


_idle: SimpleQueue["subprocess.Popen[bytes]"] = SimpleQueue()


def run_apart(task: Task) -> Reply:
    """Run a task in a process of its own, which is kept for the next task if it survives."""
    process = _take_process(task.threads)
    assert process.stdin is not None
    assert process.stdout is not None
    overdue = threading.Event()

    def stop() -> None:
        overdue.set()
        process.kill()

    timer = threading.Timer(task.seconds, stop)
    timer.daemon = True
    timer.start()
    line = b""
    try:
        with suppress(OSError):
            process.stdin.write(msgspec.json.encode(task) + b"\n")
            process.stdin.flush()
            line = process.stdout.readline()
    finally:
        timer.cancel()
    if line.endswith(b"\n") and not overdue.is_set():
        _idle.put(process)
        return msgspec.json.decode(line, type=Reply)
    _end(process)
    if overdue.is_set():
        return failure(task.case, f"no result in {task.seconds:.0f} s; export it again or raise --time-limit")
    return failure(task.case, "its worker crashed or ran out of memory; export it again or use fewer workers")


def end_idle_processes() -> None:
    with suppress(Empty):
        while True:
            _end(_idle.get_nowait())


def _take_process(threads: int) -> "subprocess.Popen[bytes]":
    with suppress(Empty):
        while (process := _idle.get_nowait()).poll() is not None:
            _end(process)
        return process
    limit = os.environ.get("OMP_NUM_THREADS") or str(threads)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Decoders write to standard error, and can quote the header there.
        stderr=subprocess.DEVNULL,
        env={**dict.fromkeys(_THREAD_LIMITS, limit), **os.environ},
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError):
        process.communicate()


def serve() -> None:
    """Answer each line of standard input with one, and end at once when the parent has gone."""
    # The pipes leave the standard streams, where a library could print into one or block on the other.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    tasks: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        for line in requests:
            tasks.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        replies.write(msgspec.json.encode(run_here(msgspec.json.decode(tasks.get(), type=Task))) + b"\n")
        replies.flush()


if __name__ == "__main__":
    serve()
