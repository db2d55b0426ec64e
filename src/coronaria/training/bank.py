"""Samples decoded once onto a network's grid, from which batches are drawn at almost no cost."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import nan

import numpy as np
import torch
from torch import Tensor

from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.models.card import Network
from coronaria.models.model import prepare
from coronaria.training.device import DEVICE

Teacher = Callable[[Tensor], dict[str, Tensor]]
"""From images to probabilities, under the output names of the model contract."""


@dataclass(frozen=True, slots=True)
class Batch:
    images: Tensor
    """B x C x H x W, from 0 to 1."""
    labels: dict[str, Tensor]
    """For each target, B x 1 x H x W bytes: 0, 1 + the class's index, or `UNKNOWN`."""
    picture: dict[str, Tensor]
    """For each picture output, B x 1, NaN where unknown."""
    taught: dict[str, Tensor] = field(default_factory=dict)
    """A teacher's probabilities by output name, which count where the labels are unknown."""
    trust: dict[str, Tensor] = field(default_factory=dict)
    """For each taught target, B weights from 0 to 1."""


class Bank:
    """Bytes in a temporary file, or on the GPU when they fit, so that a large set needs no more memory."""

    def __init__(self, samples: Sequence[Sample], spec: Network) -> None:
        self.samples, self.spec = samples, spec
        channels = len(prepare(samples[0].read_image(), spec)[1])
        self.images = _store((len(samples), channels, *spec.size))
        self.labels = {target.name: _store((len(samples), 1, *spec.size)) for target in spec.targets}
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(self._load, range(len(samples))))
        self.picture = {
            name: torch.tensor([[sample.picture_labels.get(name, nan)] for sample in samples], device=DEVICE)
            for name in spec.picture_outputs
        }
        self.taught: dict[str, Tensor] = {}
        self.trust: dict[str, Tensor] = {}

    def __len__(self) -> int:
        return len(self.samples)

    def _load(self, index: int) -> None:
        sample = self.samples[index]
        layout, grid = prepare(sample.read_image(), self.spec)
        self.images[index] = torch.from_numpy(np.rint(grid * 255).astype(np.uint8))
        labels = sample.read_labels() if sample.targets else {}
        for target in self.spec.targets:
            if target.name not in labels:
                self.labels[target.name][index] = UNKNOWN
                continue
            by_id = np.full(256, UNKNOWN if target.classes else 1, np.uint8)
            by_id[[0, UNKNOWN]] = 0, UNKNOWN
            by_id[[category.id for category in target.classes]] = range(1, len(target.classes) + 1)
            laid = layout.forward(labels[target.name], labels=True)
            self.labels[target.name][index] = torch.from_numpy(by_id[laid])

    def batch(self, indices: Tensor) -> Batch:
        def take(stored: Tensor) -> Tensor:
            return stored[indices.to(stored.device)].to(DEVICE)

        return Batch(
            take(self.images) / 255,
            {name: take(labels) for name, labels in self.labels.items()},
            {name: take(values) for name, values in self.picture.items()},
            {name: take(maps) / 255 for name, maps in self.taught.items()},
            {name: take(weights) for name, weights in self.trust.items()},
        )

    @torch.no_grad()
    def teach(self, teacher: Teacher, pupils: Sequence[int]) -> None:
        """Keep a teacher's probabilities for the samples at those indices."""
        for indices in torch.tensor(pupils).split(32 if DEVICE.type == "cuda" else 1):
            for name, values in teacher(self.images[indices].to(DEVICE) / 255).items():
                if name not in self.taught:
                    self.taught[name] = _store((len(self), *values.shape[1:]))
                stored = self.taught[name]
                stored[indices] = (values * 255).round().to(stored.device, torch.uint8)
                if name in self.labels:
                    self.trust.setdefault(name, torch.zeros(len(self), device=DEVICE))[indices] = 1


def _store(shape: tuple[int, ...]) -> Tensor:
    if DEVICE.type == "cuda" and np.prod(shape) < torch.cuda.mem_get_info()[0] / 8:
        return torch.zeros(shape, dtype=torch.uint8, device=DEVICE)
    with tempfile.TemporaryFile() as file:
        return torch.from_numpy(np.memmap(file, np.uint8, "w+", shape=shape))
