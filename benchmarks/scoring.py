"""`segment`, `evaluate` and `agree`, through the command and the API, on few images and ten times as many."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import coronaria
from benchmarks.inputs import FEW, MANY, write_labelled_set
from benchmarks.timing import CORONARIA, Row, cost, growth, seconds


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (_timed(Path(scratch, str(count)), count) for count in (FEW, MANY))
    yield from growth(few, many, f"{MANY} images")


def _timed(folder: Path, count: int) -> dict[str, float]:
    labelled, results, reads = folder / "set", folder / "results", folder / "reads.csv"
    write_labelled_set(labelled, count)
    rows = (f"images/{index}.png,{index % 90}" for index in range(count))
    reads.write_text("\n".join(["source,diameter_stenosis_percent", *rows]), encoding="utf-8")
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
