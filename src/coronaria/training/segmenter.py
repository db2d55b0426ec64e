"""Training one segmenting network on samples."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.training.bank import Bank, Batch
from coronaria.training.device import DEVICE
from coronaria.training.job import Budget
from coronaria.training.loop import History, Optimiser, fit
from coronaria.training.losses import segmentation_loss

CURVE_PICTURES = 128 if DEVICE.type == "cuda" else 8
"""Validation pictures behind each point of the learning curve."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """How a network is trained."""

    augment: Callable[[Batch], Batch]
    optimiser: Optimiser = field(default_factory=Optimiser)
    batch_size: int = 16 if DEVICE.type == "cuda" else 4
    loss: Callable[[dict[str, Tensor], Batch], Tensor] = segmentation_loss
    shares: Mapping[str, float] | None = None
    """Of the draws, for each `Sample.source`. Without it, every sample is as likely as any other."""
    epochs: int = 60
    """The length of a run that has no budget."""


def train_segmenter(
    network: nn.Module,
    bank: Bank,
    plan: Plan,
    *,
    budget: Budget,
    checkpoint: Path,
    seed: int = 0,
    validation: Sequence[Sample] = (),
) -> History:
    """Train `network` in place. The curve of validation Dice is for the eye; nothing is chosen on it."""
    counts = Counter(sample.source for sample in bank.samples)
    shares = plan.shares or counts
    odds = torch.tensor([shares[sample.source] / counts[sample.source] for sample in bank.samples])
    odds = odds.to(bank.images.device)
    if budget == Budget():
        budget = Budget(steps=max(300, plan.epochs * len(bank) // plan.batch_size))

    def next_loss() -> Tensor:
        with torch.autocast(DEVICE.type, enabled=False):
            batch = plan.augment(bank.batch(odds.multinomial(plan.batch_size, replacement=True)))
        return plan.loss(network(batch.images), batch)

    spread = validation[:: max(1, len(validation) // CURVE_PICTURES)][:CURVE_PICTURES]
    held_out = Bank(spread, bank.spec) if spread else None
    return fit(
        network,
        next_loss,
        budget=budget,
        checkpoint=checkpoint,
        optimiser=plan.optimiser,
        seed=seed,
        validate=None if held_out is None else lambda: _mean_dice(network, held_out),
    )


def _mean_dice(network: nn.Module, bank: Bank) -> float:
    overlap, total = torch.zeros(2, len(bank.labels), device=DEVICE)
    for indices in torch.arange(len(bank)).split(8):
        batch = bank.batch(indices)
        logits = network(batch.images)
        for index, (name, labels) in enumerate(batch.labels.items()):
            known = labels != UNKNOWN
            found = (nn.functional.interpolate(logits[name].float(), labels.shape[2:]) > 0) & known
            true = (labels > 0) & known
            overlap[index] += (found & true).sum()
            total[index] += found.sum() + true.sum()
    return float((2 * overlap / total)[total > 0].mean().nan_to_num())
