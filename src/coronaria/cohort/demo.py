"""A first report, from simulated scans of all three modalities."""

from importlib import import_module
from pathlib import Path
from typing import get_args

from coronaria.cohort.ownership import claim
from coronaria.cohort.run import Cohort, Watcher, analyze_cohort
from coronaria.results.base import Modality
from coronaria.scans.write import write_dicom


def demo(out: str | Path = "demo", *, watcher: Watcher | None = None) -> Cohort:
    """Write a phantom of each modality as DICOM under `out/phantoms`, and analyse them into `out`."""
    out = Path(out)
    claim(out)
    paths = []
    for modality in get_args(Modality):
        paths.append(out / "phantoms" / f"{modality}-phantom.dcm")
        if not paths[-1].exists():
            write_dicom(paths[-1], import_module(f"coronaria.phantoms.{modality}").demo_scan())
    return analyze_cohort(paths, out, watcher=watcher)
