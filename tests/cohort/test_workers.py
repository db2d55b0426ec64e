"""Real processes: kills, crashes, hangs, a full disk and a Dask cluster on loopback."""

import json
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from archives import archive, table, tables

from coronaria import analyze_cohort

SCANS = 6

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return archive(tmp_path_factory.mktemp("scans"), SCANS)


@pytest.fixture(scope="module")
def undisturbed(scans, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    assert not analyze_cohort(scans, out, workers=2).failed
    return tables(out)


def command(scans, out):
    return [sys.executable, "-m", "coronaria", "analyze", scans, "--out", out]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_after_kills_the_same_command_gives_the_same_tables(scans, undisturbed, tmp_path):
    draw = random.Random(0)
    for _ in range(6):
        before = set(tmp_path.rglob("*"))
        with subprocess.Popen(command(scans, tmp_path), stdout=subprocess.DEVNULL) as process:
            wait_until(lambda: process.poll() is not None or set(tmp_path.rglob("*")) != before)  # noqa: B023
            time.sleep(draw.uniform(0, 0.2))
            process.kill()
        for path in tmp_path.glob("*/*.json"):
            json.loads(path.read_bytes())
    subprocess.run(command(scans, tmp_path), check=True, stdout=subprocess.DEVNULL)
    assert tables(tmp_path) == undisturbed
    assert not list(tmp_path.rglob("*.partial"))


def test_a_full_disk_stops_the_run_and_the_same_command_goes_on(scans, undisturbed, tmp_path):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    said = subprocess.run(command(scans, tmp_path), capture_output=True, text=True, preexec_fn=little_room)
    assert (said.returncode, len(said.stderr.splitlines())) == (1, 1)
    assert "the same command goes on" in said.stderr
    analyze_cohort(scans, tmp_path)
    assert tables(tmp_path) == undisturbed


FAULTY_DECODER = """
import os, time
from coronaria.scans.dicom_file import DicomFile
sound = DicomFile.stored
def stored(file, index):
    if file.path.name == "run0.dcm":
        os._exit(139)
    if file.path.name == "run1.dcm":
        time.sleep(600)
    return sound(file, index)
DicomFile.stored = stored
"""


def test_a_crash_or_a_hang_costs_one_scan(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(FAULTY_DECODER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    analyze_cohort(archive(tmp_path / "in", 3), tmp_path / "out", workers=2, time_limit=15)
    crashed, hung, sound = table(tmp_path / "out/cases.csv")
    assert "its worker crashed" in crashed["reason"]
    assert "no result in 15 s" in hung["reason"]
    assert (crashed["status"], hung["status"]) == ("failed", "failed")
    assert sound["status"] != "failed"


def test_a_dask_cluster_gives_the_same_tables(scans, undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    found = tmp_path / "scheduler.json"
    shared = [
        "--scheduler-file",
        found,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with ExitStack() as stack:
        for role in ["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2:
            started = [sys.executable, "-m", "dask", *role, *shared]
            process = stack.enter_context(subprocess.Popen(started, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        wait_until(found.exists)
        client = stack.enter_context(distributed.Client(scheduler_file=str(found), set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        analyze_cohort(scans, tmp_path / "out", scheduler=client.scheduler.address)
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert tables(tmp_path / "out") == undisturbed
    assert sum(done.values()) == SCANS
    assert min(done.values()) > 0
