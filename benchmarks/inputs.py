"""Folders of simulated angiograms for the benchmarks to read."""

from pathlib import Path

import numpy as np

from coronaria.phantoms.angio import simulate
from coronaria.scans.write import write_dicom, write_picture

FEW, MANY = 10, 100
RUNS_PER_STUDY = 5
DIFFERENT_PICTURES = 20


def write_archive(folder: Path, scans: int) -> Path:
    """One-frame angiograms of 512 px, each its own SOP instance."""
    pictures = [simulate(seed).scan() for seed in range(min(scans, DIFFERENT_PICTURES))]
    for index in range(scans):
        study, run = divmod(index, RUNS_PER_STUDY)
        tags = {"StudyInstanceUID": f"2.25.{study + 1}", "InstanceNumber": run + 1}
        write_dicom(folder / str(study) / f"IM{run}", pictures[index % len(pictures)], **tags)
    return folder


def write_labelled_set(folder: Path, count: int) -> Path:
    """The same few pictures with their vessel masks, each repeat moved by a pixel."""
    phantoms = [simulate(seed) for seed in range(FEW)]
    pairs = [(each.frame(), each.truth().lumen.astype(np.uint8) * 255) for each in phantoms]
    for index in range(count):
        for kind, picture in zip(("images", "masks"), pairs[index % FEW], strict=True):
            write_picture(folder / kind / f"{index}.png", np.roll(picture, index // FEW, 0))
    return folder
