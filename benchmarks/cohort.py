"""Cohorts: two workers against one, growth from 200 to 2,000 scans, kills, and refusing a giant."""

import random
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.inputs import write_archive
from benchmarks.timing import CORONARIA, Cost, Row, cost, seconds
from coronaria.phantoms.angio import simulate
from coronaria.scans.write import write_dicom

SCANS = 200
KILLS = 20
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def run(data: Path | None, scans: int = SCANS) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large = (write_archive(folder / str(count), count) for count in (scans, 10 * scans))
        one, two = (_analyse(small, folder / f"out-{workers}", workers) for workers in (1, 2))
        yield Row("one single-threaded worker", 60 * scans / one.seconds, "scans a minute")
        yield Row("two workers", 60 * scans / two.seconds, "scans a minute")
        yield Row("two workers against one", one.seconds / two.seconds, "x", at_least=1.7)
        many = _analyse(large, folder / "out-large", 2)
        yield Row(f"{10 * scans} scans against {scans}, time", many.seconds / two.seconds, "x", at_most=11)
        yield Row(f"peak memory of a process at {scans} scans", two.peak_mb, "MB")
        yield Row(f"at {10 * scans} scans", many.peak_mb, "MB", at_most=round(1.15 * two.peak_mb))
        again = _analyse(large, folder / "out-large", 2)
        yield Row(f"the same command again on {10 * scans} finished scans", again.seconds, "s")
        yield Row("its peak memory, which is the coordinating process's", again.peak_mb, "MB")
        yield Row(f"tables that differ after {KILLS} kills", tables_changed_by_kills(folder), "", at_most=0)
        write_dicom(folder / "giant.dcm", simulate(0).scan(), Rows=60000, Columns=60000)
        refuse = [*CORONARIA, "analyze", folder / "giant.dcm", "--out", folder / "out-giant"]
        refusing_s = seconds(lambda: subprocess.run(refuse, capture_output=True), repeats=3)
        yield Row("the whole command on a file past the limits", refusing_s, "s", at_most=1)


def tables_changed_by_kills(folder: Path) -> int:
    """Kill the command at random moments, let it finish, and compare with an undisturbed run."""
    archive = write_archive(folder / "for-kills", KILLS)
    calm, killed = folder / "out-calm", folder / "out-killed"
    longest_s, draw = 0.4 * _analyse(archive, calm, 2).seconds, random.Random(0)
    for _ in range(KILLS):
        command = [*CORONARIA, "analyze", archive, "--out", killed, "--workers", "2"]
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(command, capture_output=True, timeout=draw.uniform(0, longest_s))
    _analyse(archive, killed, 2)
    one, other = ({(path.name, path.read_bytes()) for path in out.glob("*.csv")} for out in (calm, killed))
    return len({name for name, _ in one ^ other})


def _analyse(archive: Path, out: Path, workers: int) -> Cost:
    return cost([*CORONARIA, "analyze", archive, "--out", out, "--workers", str(workers)], ONE_THREAD)
