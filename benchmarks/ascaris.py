"""ASCARIS's preprocessing."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, seconds
from coronaria.filters.stages import find_stages
from coronaria.phantoms.angio import simulate


def run(data: Path | None) -> Iterator[Row]:
    frame = simulate(0).frame()
    yield Row(
        "Preprocessing of a 512 px frame", 1000 * seconds(lambda: find_stages(frame).masked), "ms", at_most=50
    )
