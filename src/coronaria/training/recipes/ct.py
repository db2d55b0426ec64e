"""Recipe `ct`: one small network for the lumen, stenoses and vulnerable plaque in a reformat."""

import zlib
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.ct import TARGETS
from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.datasets.splits import regroup
from coronaria.errors import UsageError
from coronaria.filters.layouts import fit_layout
from coronaria.models.card import Network
from coronaria.training.bank import Batch
from coronaria.training.geometry import Geometry, move
from coronaria.training.job import Job
from coronaria.training.looks import Look, vary_look
from coronaria.training.loop import Optimiser
from coronaria.training.segmenter import Plan
from coronaria.training.stages import fill_bank, finish, train_and_export
from coronaria.training.start import begin

NETWORK = Network(
    name="ct",
    architecture="lean",
    settings={"encoder": "resnet18.a1_in1k", "stages": 3, "attention_layers": 0, "context_scale": 0.5},
    size=(320, 320),
    layout="strip",
    targets=TARGETS,
)
GEOMETRY = Geometry(
    rotation_deg=3, zoom=(0.6, 1.8), stretch=0.18, shift=0.12, elastic=0.012, turn_chance=0.65
)
LOOK = Look(gamma=0.35, contrast=(0.45, 1.2), shading=0.1, sharpness=(-0.8, 2.0), noise=0.06)


def augment(batch: Batch) -> Batch:
    moved = move(batch, GEOMETRY)
    return replace(moved, images=vary_look(moved.images, LOOK))


PLAN = Plan(augment=augment, optimiser=Optimiser(learning_rate=2.5e-3, encoder_rate=0.4), epochs=25)


def train(job: Job) -> None:
    start = begin(job, NETWORK)
    if "lumen" not in {target.name for target in start.spec.targets}:
        raise UsageError("the data labels no lumen; add lumen masks, or go on --from ct")
    tiles = [as_tile(sample, start.spec) for each in job.sets for sample in each.samples]
    tiled = replace(job, sets=regroup(job.sets, tiles))
    bank = fill_bank(tiled, start, tiled.samples("train"))
    train_and_export(tiled, start, PLAN, bank, free_axes=(2, 3))
    finish(job, modality="ct", recipe="ct", networks=[start.spec])


def as_tile(sample: Sample, spec: Network) -> Sample:
    """Return a piece of the network's size, at the scale at which it will see the whole picture."""
    cut = lru_cache(maxsize=1)(
        lambda: tile(sample.read_image(), dict(sample.read_labels()), spec, sample.name)
    )

    def labels() -> dict[str, ByteArray]:
        found = cut()[1]
        cut.cache_clear()
        return found

    return replace(sample, read_image=lambda: cut()[0], read_labels=labels, annotations={})


def tile(
    image: Array, labels: dict[str, ByteArray], spec: Network, name: str
) -> tuple[Array, dict[str, ByteArray]]:
    """Cut around a labelled pixel, which the name chooses."""
    layout = fit_layout(spec.layout, image, spec.size)
    image = layout.forward(image)
    labels = {target: layout.forward(each, labels=True) for target, each in labels.items()}
    marked = np.argwhere(np.any([(each > 0) & (each != UNKNOWN) for each in labels.values()], axis=0))
    shape, size = np.array(image.shape[:2]), np.array(spec.size)
    middle = marked[zlib.crc32(ascii(name).encode()) % len(marked)] if len(marked) else shape // 2
    top, left = np.where(
        shape < size, (shape - size) // 2, np.clip(middle - size // 2, 0, shape - size)
    ).tolist()
    shift = np.array([[1.0, 0, -left], [0, 1, -top]])

    def cut(picture: Array, fill: float) -> Array:
        return cv2.warpAffine(
            picture, shift, spec.size[::-1], flags=cv2.INTER_NEAREST, borderValue=[fill] * 3
        )

    padding = {target: UNKNOWN * int((each == UNKNOWN).all()) for target, each in labels.items()}
    return cut(image, float(image.min())), {
        target: cut(each, padding[target]) for target, each in labels.items()
    }
