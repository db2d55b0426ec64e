"""A results folder of phantoms, and the review server running on it."""

import csv
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import coronaria
from coronaria.cohort.store import read_cases
from coronaria.phantoms import ct, oct
from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.scans.write import write_dicom

COMMAND = (sys.executable, "-c", "from coronaria.cli import main; main()")


@cache
def angio_phantom():
    return simulate(2, mm_per_pixel=0.27, side="left", lesions=[LesionPlan(65)])


def analyse_phantoms(folder):
    """Write `scans` and their results, `out`, under `folder`."""
    still = angio_phantom().scan()
    scans = {
        "angio": replace(still, frames=[still.frames[0], angio_phantom().frame(0.03)], frame_times_s=None),
        "oct": oct.demo_pullback(frames=20).scan(),
        "ct": ct.demo_scan(),
    }
    for name, scan in scans.items():
        write_dicom(folder / "scans" / f"{name}.dcm", scan)
    coronaria.analyze_cohort(folder / "scans" / "angio.dcm", folder / "out", frame=1, workers=1)
    coronaria.analyze_cohort(
        [folder / "scans" / f"{name}.dcm" for name in ("oct", "ct")], folder / "out", workers=1
    )
    return folder / "out"


def copy_of(out, folder):
    return shutil.copytree(out, folder / "out")


def case_of(out, modality):
    return next(case for case in read_cases(out) if case.analysis.modality == modality)


def act(desk, case, *actions):
    for action in actions:
        desk.act(case.id, action, desk.reading(case.id).revision)
    return desk.reading(case.id).result


def table(out, name, case):
    with (out / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["case"] == case.id]


@contextmanager
def serving(out, *options):
    """Run `coronaria review`; yield its address and its process."""
    command = [*COMMAND, "review", str(out), "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()
            process.wait(120)
