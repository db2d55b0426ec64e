"""CT: one view against nnU-Net's network, an artery in 13 views, and a volume."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.peers import nnunet_seconds
from benchmarks.timing import Row, seconds
from coronaria.ct.detect import detect
from coronaria.ct.measure import measure
from coronaria.models.model import load_model
from coronaria.phantoms.ct import demo_scan, drawn_patient
from coronaria.phantoms.ct_volume import render_volume
from coronaria.results.options import Options
from coronaria.scans.scan import Scan
from coronaria.scans.write import write_volume


def run(data: Path | None) -> Iterator[Row]:
    views = demo_scan()
    view = np.pad(views.frames[0], (0, 512), constant_values=-1000)[:512, :512]
    view_s = _analysis_s(replace(views, frames=[view]), repeats=15)
    yield Row("one view of 512 px, masks and measurement", 1000 * view_s, "ms")
    yield Row("nnU-Net 2D's network", 1000 * nnunet_seconds(), "ms")
    yield Row("nnU-Net 2D's network against one view", nnunet_seconds() / view_s, "x", at_least=10)
    yield Row("an artery in 13 views", _analysis_s(views, repeats=3), "s")

    volume, mask = render_volume(np.random.default_rng(0), drawn_patient({"LAD": [65.0], "RCA": [40.0]}))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mask.nii"
        write_volume(path, mask.astype(np.uint8), volume.affine_mm)
        yield Row("a volume with its mask", _analysis_s(volume, repeats=3, mask=str(path)), "s")


def _analysis_s(scan: Scan, *, repeats: int, mask: str | None = None) -> float:
    model = load_model("ct")

    def analyse() -> None:
        fresh = replace(scan)  # `measure` remembers a scan that it has seen.
        assert measure(fresh, detect(fresh, model, Options(mask=mask))).lesions

    return seconds(analyse, repeats=repeats)
