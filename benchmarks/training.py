"""`train` is given its time, so what counts is that it keeps to it, on a small set and a larger one."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import coronaria
from benchmarks.inputs import FEW, MANY, write_labelled_set
from benchmarks.timing import CORONARIA, Row, cost, seconds

MINUTES = 1


def run(data: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        few, many = (write_labelled_set(folder / str(count), count) for count in (FEW, MANY))
        options = ["--recipe", "angio", "--from", "angio", "--minutes", str(MINUTES)]
        command = [*CORONARIA, "train", few, "--out", folder / "command", *options]
        yield Row(f"--minutes {MINUTES} on {FEW} images, command", cost(command).seconds, "s")
        settings = {"recipe": "angio", "start": "angio", "minutes": MINUTES, "say": lambda _: None}
        call = partial(coronaria.train, many, out=folder / "api", **settings)
        taken_s = seconds(call, repeats=1, warm=False)
        yield Row(f"that on {MANY} images, API", taken_s, "s")
