"""OCT: a frame against the paper's cascade, a pullback through the command, and memory at two lengths."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import coronaria
from benchmarks.peers import cascade_seconds
from benchmarks.timing import CORONARIA, Cost, Row, cost, seconds
from coronaria.phantoms.oct import demo_pullback
from coronaria.scans.write import write_picture

PAPER_FRAMES, PAPER_S = 270, 9.86


def run(data: Path | None) -> Iterator[Row]:
    frames = np.stack(list(demo_pullback(frames=54, size=704).scan().frames))
    frame_s = seconds(lambda: coronaria.analyze(frames, pixel_size=0.01), repeats=3) / len(frames)
    yield Row("a frame, found and measured", 1000 * frame_s, "ms")
    yield Row("the paper's cascade, networks alone", 1000 * cascade_seconds(), "ms")
    yield Row("the cascade against a frame of ours", cascade_seconds() / frame_s, "x", at_least=100)
    whole = _command(frames, PAPER_FRAMES)
    yield Row(
        f"{PAPER_FRAMES} frames through the command, cold (the paper's A100: {PAPER_S} s)", whole.seconds, "s"
    )
    for count in (540, 5400):
        yield Row(f"peak memory, {count} frames", _command(frames, count).peak_mb, "MB", at_most=1000)


def _command(frames: np.ndarray, count: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "frames", f"{number}.jpg") for number in range(count)]
        for number, file in enumerate(files):
            if number < len(frames):
                write_picture(file, frames[number])
            else:
                file.hardlink_to(files[number % len(frames)])
        options = ("--stack", "--pixel-size", "0.01", "--out", Path(folder, "out"))
        return cost([*CORONARIA, "analyze", Path(folder, "frames"), *options])
