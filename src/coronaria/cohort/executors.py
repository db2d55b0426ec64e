"""Tasks spread over this machine's cores or a Dask cluster, through the same worker."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from coronaria.cohort.worker import Reply, Task, end_idle_processes, failure, run_apart
from coronaria.errors import CoronariaError

CLUSTER_WINDOW = 1000
"""Tasks handed to the scheduler at a time: enough for any cluster, and flat in memory."""
CONNECT_SECONDS = 15


def threads_each(workers: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // workers)


def run_tasks(tasks: Iterable[Task], workers: int, scheduler: str | None) -> Iterator[Reply]:
    """Yield the replies as they come."""
    finished: SimpleQueue[Future[Reply]] = SimpleQueue()
    running: dict[Future[Reply], Task] = {}

    def next_reply() -> Reply:
        future = finished.get()
        task = running.pop(future)
        try:
            return future.result()
        except Exception as error:  # the scheduler's own errors, such as a worker that died three times
            return failure(task.case, f"its worker was lost ({type(error).__name__}); run the command again")

    with _cluster(scheduler) if scheduler else _machine(workers) as executor:
        for task in tasks:
            future = executor.submit(run_apart, task)
            running[future] = task
            future.add_done_callback(finished.put)
            if len(running) >= (CLUSTER_WINDOW if scheduler else 2 * workers):
                yield next_reply()
        while running:
            yield next_reply()


@contextmanager
def _machine(workers: int) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(workers)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)
        end_idle_processes()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise CoronariaError(f"{address}: no Dask scheduler answers; check the address") from None
    with client:
        yield client.get_executor(pure=False)
        with suppress(OSError):
            client.run(end_idle_processes, on_error="ignore")
