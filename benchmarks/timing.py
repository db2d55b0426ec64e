"""What every benchmark module shares: a row of the table, and clocks."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

CORONARIA = (sys.executable, "-c", "from coronaria.cli import main; main()")
"""The command, in this environment."""


class Row(NamedTuple):
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def growth(few: Mapping[str, float], many: Mapping[str, float], size: str) -> Iterator[Row]:
    """Yield each named time on the larger input, and its ratio to that on a tenth of it."""
    for name, large_s in many.items():
        yield Row(f"{name}, {size}", large_s, "s")
        yield Row("that against a tenth as many", large_s / few[name], "x", at_most=11)


def seconds(work: Callable[[], object], *, repeats: int = 5, warm: bool = True) -> float:
    """Return the median wall time of a call."""
    times = []
    for _ in range(warm + repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times[warm:])


def cost(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Cost:
    """Run a command once, and return its wall time and the peak memory of its largest process."""
    # A child's peak starts from its parent's, so a small process in between does the starting.
    script = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-c", script, *command]
    wall_s, peak = subprocess.check_output(arguments, env={**os.environ, **(env or {})}).split()
    return Cost(float(wall_s), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
