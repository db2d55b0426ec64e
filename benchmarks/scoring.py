"""`segment`, `evaluate` and `agree`, through the command and the API, on few images and ten times as many."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import coronaria
from benchmarks.timing import CORONARIA, Row, cost, seconds
from coronaria.phantoms.angio import simulate
from coronaria.scans.write import write_picture

FEW, MANY = 10, 100


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (_timed(Path(scratch, str(count)), count) for count in (FEW, MANY))
    for name, large_s in many.items():
        yield Row(f"{name}, {MANY} images", large_s, "s")
        yield Row(f"that against {FEW}", large_s / few[name], "x", at_most=11)


def _timed(folder: Path, count: int) -> dict[str, float]:
    labelled, results, reads = folder / "set", folder / "results", folder / "reads.csv"
    rows = ["source,diameter_stenosis_percent"]
    for seed in range(count):
        phantom = simulate(seed % FEW)
        write_picture(labelled / f"images/{seed}.png", np.roll(phantom.frame(), seed // FEW, 0))
        mask = np.roll(phantom.truth().lumen, seed // FEW, 0).astype(np.uint8) * 255
        write_picture(labelled / f"masks/{seed}.png", mask)
        rows.append(f"images/{seed}.png,{seed % 90}")
    reads.write_text("\n".join(rows), encoding="utf-8")
    images = sorted((labelled / "images").iterdir())
    cost([*CORONARIA, "analyze", labelled / "images", "--out", results])
    features = {
        "segment": (
            [*images, "--model", "angio", "--out", folder / "masks"],
            partial(coronaria.segment, images, model="angio", out=folder / "masks"),
        ),
        "evaluate": (
            [labelled, "--model", "angio", "--out", folder / "scores"],
            partial(coronaria.evaluate, labelled, model="angio"),
        ),
        "agree": ([results, reads], partial(coronaria.agree, results, reads)),
    }
    times = {}
    for name, (arguments, call) in features.items():
        times[f"{name}, command"] = cost([*CORONARIA, name, *arguments]).seconds
        times[f"{name}, API"] = seconds(call, repeats=1, warm=count == FEW)
    return times
