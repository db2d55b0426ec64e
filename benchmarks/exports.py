"""`analyze` with DICOM objects and ASCARIS's features, on few scans and ten times as many."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import coronaria
from benchmarks.inputs import FEW, MANY, write_archive
from benchmarks.timing import CORONARIA, Row, cost, growth, seconds


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (_timed(Path(scratch, str(count)), count) for count in (FEW, MANY))
    yield from growth(few, many, f"{MANY} scans")


def _timed(folder: Path, count: int) -> dict[str, float]:
    archive = write_archive(folder / "scans", count)
    command = [*CORONARIA, "analyze", archive, "--out", folder / "command", "--dicom", "--features"]
    call = partial(coronaria.analyze_cohort, archive, folder / "api", dicom=True, features=True)
    return {"command": cost(command).seconds, "API": seconds(call, repeats=1, warm=False)}
