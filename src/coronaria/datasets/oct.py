"""The OCT set of Danilov et al.: as published, or with a folder for each patient and each target."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coronaria.arrays import ByteArray
from coronaria.datasets.folder import Folder, folded, refuse_unlabelled
from coronaria.datasets.patient_table import PatientTable
from coronaria.datasets.patients import name_patients
from coronaria.datasets.samples import LabelledSet, Sample
from coronaria.datasets.split_lists import with_listed_splits
from coronaria.errors import InputError
from coronaria.models.card import Target
from coronaria.results.oct import TARGETS
from coronaria.scans.labels import picture_size, read_label_picture

OCT_TARGETS = tuple(Target(name=name, category_id=value) for value, name in enumerate(TARGETS, 1))
PUBLIC_NAME = "Atherosclerotic plaque OCT"
_PUBLIC_FRAME = re.compile(r"\d{3}(_\d+)?_\d{3}")


def load(path: Path) -> LabelledSet | None:
    """Return the set if it has one of the two forms."""
    folder = Folder(path)
    samples = _published(folder)
    public = all(sample.path and _PUBLIC_FRAME.fullmatch(sample.path.stem) for sample in samples)
    if not (samples := samples or _by_patient(folder)):
        return None
    table = PatientTable.of(folder)
    found = with_listed_splits(folder, folder.labelled_set(samples, OCT_TARGETS))
    named = table.split_by_year(name_patients(table.with_patients(found.samples)))
    found = replace(found, samples=tuple(table.with_scales_and_centres(named)))
    if not public:
        return found
    return replace(
        found,
        name=PUBLIC_NAME,
        samples=tuple(replace(sample, source=PUBLIC_NAME) for sample in found.samples),
        labels="Danilov et al., Comput Biol Med 197:111061 (2025)",
        terms="MIT",
        public=True,
    )


def _published(folder: Folder) -> list[Sample]:
    """`img/<patient>_<frame>.png` beside `mask/<patient>_<frame>.tiff`, with a channel for each target."""
    masks = {
        (path.parents[1], folded(path.stem)): path
        for path in folder.with_suffix(".tif", ".tiff")
        if folded(path.parent.name) == "mask"
    }
    if not masks or read_label_picture(next(iter(masks.values()))).shape[2:] != (len(TARGETS),):
        return []
    images = [path for path in folder.images if folded(path.parent.name) == "img"]
    paired = {image: masks.get((image.parents[1], folded(image.stem))) for image in images}
    refuse_unlabelled([image for image, mask in paired.items() if mask is None], "add its TIFF to mask/")
    samples: dict[object, Sample] = {}
    for image, mask in paired.items():
        public = _PUBLIC_FRAME.fullmatch(image.stem)
        patient = f"patient {image.stem[:3]}" if public else None
        read = partial(_read_channels, image, mask or image)
        # Where the set is laid out in folds, each of them holds every frame again: the first one counts.
        sample = folder.sample(image, targets=frozenset(TARGETS), read_labels=read, patient=patient)
        samples.setdefault(image.stem if public else image, sample)
    return list(samples.values())


def _by_patient(folder: Folder) -> list[Sample]:
    """`<patient>/images/` beside a folder for each target. The generic reader takes a lab's own."""
    licences = [each / "LICENSE.txt" for each in (folder.root, folder.root.absolute().parent)]
    if not any(file.is_file() and b"Danilov" in file.read_bytes() for file in licences):
        return []
    samples = []
    for image in (path for path in folder.images if path.parent.name == "images"):
        masks = {target: image.parents[1] / target / f"{image.stem}.png" for target in TARGETS}
        if not all(mask.is_file() for mask in masks.values()):
            return []
        patient = f"patient {image.absolute().parents[1].name}"
        read = partial(_read_layers, image, masks)
        samples.append(folder.sample(image, targets=frozenset(TARGETS), read_labels=read, patient=patient))
    return samples


def _read_channels(image: Path, mask: Path) -> dict[str, ByteArray]:
    channels = read_label_picture(mask)
    if channels.shape != (*picture_size(image), len(TARGETS)):
        raise InputError(
            f"{mask}: not the size of {image} with four channels; save it as the public set does"
        )
    return {target: (channels[..., index] > 0).astype(np.uint8) for index, target in enumerate(TARGETS)}


def _read_layers(image: Path, masks: Mapping[str, Path]) -> dict[str, ByteArray]:
    layers = {target: (read_label_picture(mask) > 0).astype(np.uint8) for target, mask in masks.items()}
    for target, layer in layers.items():
        if layer.shape != picture_size(image):
            raise InputError(f"{masks[target]}: not a grey picture of the size of {image}; save both alike")
    return layers
