"""One YOLO run with the settings of the pseudo-label paper's section 4.2, in our loop."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from coronaria.arrays import ByteArray
from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.models.card import Category, Network
from coronaria.training.bank import Bank, Batch
from coronaria.training.device import DEVICE
from coronaria.training.draws import chance, uniform
from coronaria.training.geometry import warp
from coronaria.training.job import Budget, Job
from coronaria.training.loop import History, Optimiser, fit
from coronaria.training.networks.yolo import Yolo
from coronaria.training.stages import fill_bank
from coronaria.training.start import Start
from coronaria.training.weights import load_weights, save_weights

EPOCHS, BATCH_SIZE, AVERAGED_EPOCHS = 120, 16, 5
OPTIMISER = Optimiser(learning_rate=1e-2, weight_decay=5e-4, beta2=0.999, max_gradient=10, average=False)
BOX_GAIN, CLASS_GAIN, FOCAL_GAIN, MASK_GAIN = 7.5, 0.5, 2.0, 0.468
# The paper names its augmentations without their sizes, so these are Ultralytics' defaults.
VALUE_CHANGE, SHIFT, ZOOM, FLIP_CHANCE = 0.4, 0.1, 0.5, 0.5
MASK_STRIDE = 4
MAX_BLOBS = 32


@dataclass(frozen=True, slots=True)
class Trained:
    last: Yolo
    averaged: Yolo
    history: History


def train_yolo(job: Job, spec: Network, network: Yolo, samples: Sequence[Sample], budget: Budget) -> Trained:
    """Train `network` in place. Without a deadline or steps, it runs for the paper's epochs."""
    bank = _instance_bank(replace(job, budget=budget), spec, network, samples)
    if budget == Budget():
        budget = Budget(steps=EPOCHS * math.ceil(len(bank) / BATCH_SIZE))
    criterion = network.to(DEVICE).criterion(box=BOX_GAIN, cls=CLASS_GAIN, dfl=FOCAL_GAIN)
    target = spec.targets[0]

    def next_loss() -> Tensor:
        batch = augment(bank.batch(torch.randperm(len(bank))[:BATCH_SIZE]))
        objects = instances(batch.labels[target.name], len(target.classes))
        box, mask, *others = criterion(batch.images, objects)
        # The paper's gain is for a sum over its batch; Ultralytics now takes the mean, times the box gain.
        total: Tensor = box + mask * (MASK_GAIN * BATCH_SIZE / BOX_GAIN) + sum(others)
        return total

    kept = {
        1 - back / EPOCHS: job.checkpoint(f"{spec.name}-{back}").with_suffix(".safetensors")
        for back in range(AVERAGED_EPOCHS)
    }

    def keep_late_weights(history: History) -> None:
        for progress, path in kept.items():
            if history.progress >= progress and not path.exists():
                save_weights(network, path)

    history = fit(
        network,
        next_loss,
        budget=budget,
        checkpoint=job.checkpoint(spec.name),
        optimiser=OPTIMISER,
        seed=job.seed,
        after_step=keep_late_weights,
    )
    averaged, states = copy.deepcopy(network), []
    for path in kept.values():
        load_weights(averaged, path)
        states.append(copy.deepcopy(averaged.state_dict()))
    averaged.load_state_dict(average(states))
    return Trained(network, averaged, history)


def average(states: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {name: torch.stack([state[name].float() for state in states]).mean(0) for name in states[0]}


def augment(batch: Batch) -> Batch:
    """Shift, zoom, flip and brighten. Hue and saturation, which the paper also lists, leave grey as it is."""
    images = batch.images
    step = 1 / uniform(images, 1 - ZOOM, 1 + ZOOM)
    across, down = (torch.where(chance(images, FLIP_CHANCE), -step, step) for _ in range(2))
    right, below = (2 * step * uniform(images, -SHIFT, SHIFT) for _ in range(2))
    matrix = torch.cat([across, 0 * step, right, 0 * step, down, below], 1).view(-1, 2, 3)
    with torch.autocast(DEVICE.type, enabled=False):  # In bfloat16 the grid would be a pixel off.
        grid = functional.affine_grid(matrix, list(images.shape), align_corners=False)
    brighter = (images * uniform(images, 1 - VALUE_CHANGE, 1 + VALUE_CHANGE)).clamp(0, 1)
    return warp(replace(batch, images=brighter), grid.permute(0, 3, 1, 2))


def instances(labels: Tensor, classes: int) -> dict[str, Tensor]:
    """Turn each value of the label pictures into one of Ultralytics' objects."""
    values = torch.where(labels == UNKNOWN, 0, labels)[:, 0].long()
    count, rows, columns = values.shape
    corners, extents = [], []
    for lines, side in ((values.transpose(1, 2), columns), (values, rows)):
        seen = torch.zeros(count, side, 1 + (classes or MAX_BLOBS), device=values.device).scatter_(
            2, lines, 1.0
        )
        first, last = seen.argmax(1), side - seen.flip(1).argmax(1)
        corners.append((first + last) / (2 * side))
        extents.append((last - first) / side)
    present = seen.amax(1) > 0
    present[:, 0] = False
    picture, value = present.nonzero(as_tuple=True)
    small = values[:, MASK_STRIDE // 2 :: MASK_STRIDE, MASK_STRIDE // 2 :: MASK_STRIDE]
    return {
        "batch_idx": picture.float(),
        "cls": (value - 1 if classes else 0 * value).float(),
        "bboxes": torch.stack([*corners, *extents], 2)[picture, value],
        "masks": present.cumsum(1).gather(1, small.flatten(1)).view_as(small),
    }


def _instance_bank(job: Job, spec: Network, network: Yolo, samples: Sequence[Sample]) -> Bank:
    """Where a target has no classes, number its blobs and store those numbers in their place."""
    (target,) = spec.targets
    if not target.classes:
        numbers = tuple(Category(number, "") for number in range(1, MAX_BLOBS + 1))
        spec = msgspec.structs.replace(spec, targets=(msgspec.structs.replace(target, classes=numbers),))
        samples = [replace(each, read_labels=partial(_blobs, each, target.name)) for each in samples]
    return fill_bank(job, Start(spec, network), samples)


def _blobs(sample: Sample, name: str) -> dict[str, ByteArray]:
    _, blobs = cv2.connectedComponents((sample.read_labels()[name] == 1).astype(np.uint8))
    return {name: np.minimum(blobs, MAX_BLOBS).astype(np.uint8)}
