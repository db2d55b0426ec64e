"""Angiograms: the network, one frame, a cine through the command, and growth with frames and lesions."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import coronaria
from benchmarks.peers import nnunet_seconds, yolo_seconds
from benchmarks.timing import CORONARIA, Row, cost, seconds
from coronaria.models.model import open_folder
from coronaria.models.runtime import run_graph
from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.scans.read import read_scan

READ_PIXELS = "import sys, pydicom; pydicom.dcmread(sys.argv[1]).pixel_array"


def run(data: Path | None) -> Iterator[Row]:
    folder = open_folder("angio")
    (network,) = folder.card.networks
    image = {"image": np.random.default_rng(0).random((1, 1, *network.size), np.float32)}
    network_s = seconds(lambda: run_graph(folder.graph(network), image), repeats=15)
    yield Row("our network", 1000 * network_s, "ms")
    yield Row("YOLOv8s-seg's network", 1000 * yolo_seconds(), "ms")
    yield Row("our network against YOLOv8s-seg's", network_s / yolo_seconds(), "x", at_most=0.5)

    if data:
        files = sorted((data / "arcade/stenosis/test/images").iterdir())[:20]
        frames = [read_scan(file).frames[0] for file in files]
    else:
        frames = [simulate(seed).frame() for seed in range(20)]
    coronaria.analyze(simulate(99).frame(), modality="angio")
    frame_s = statistics.median(_analysis_s(frame) for frame in frames)
    yield Row("one frame through the API, masks and measurement", 1000 * frame_s, "ms")
    yield Row("nnU-Net 2D's network", 1000 * nnunet_seconds(), "ms")
    yield Row("one frame against nnU-Net 2D's network", frame_s / nnunet_seconds(), "x", at_most=0.25)

    short, long = (np.stack(simulate(7).scan(count).frames) for count in (30, 300))
    yield Row("300 frames against 30, API", _analysis_s(long) / _analysis_s(short), "x", at_most=11)
    one, ten = (simulate(7, lesions=[LesionPlan(60)] * count).frame() for count in (1, 10))
    yield Row("ten lesions against one, API", _analysis_s(ten) / _analysis_s(one), "x", at_most=11)
    if data:
        yield from _whole_command(data / "cines/0002.DCM")


def _analysis_s(pixels: np.ndarray) -> float:
    return seconds(lambda: coronaria.analyze(pixels, modality="angio"), repeats=1, warm=False)


def _whole_command(cine: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as out:
        runs = [cost([*CORONARIA, "analyze", cine, "--out", Path(out, str(each))]) for each in range(5)]
    command_s = statistics.median(each.seconds for each in runs)
    reading_s = statistics.median(cost([sys.executable, "-c", READ_PIXELS, cine]).seconds for _ in range(5))
    yield Row("a 96-frame cine through the command, cold", command_s, "s")
    yield Row("that against only reading its pixels", command_s / reading_s, "x", at_most=5)
    yield Row("its peak memory", max(each.peak_mb for each in runs), "MB", at_most=500)
