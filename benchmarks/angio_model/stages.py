"""The stages of the shipped angiography model's training, each on a bank of decoded pictures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.angio_model.drawn import draw_lesions
from benchmarks.angio_model.teachers import DESIGNS, STUDENT, VIEWS, pooled, viewed
from coronaria.datasets.samples import UNKNOWN
from coronaria.training.bank import Bank, Batch, Teacher
from coronaria.training.job import Budget
from coronaria.training.loop import Optimiser
from coronaria.training.losses import segmentation_loss
from coronaria.training.recipes.angio import PLAN
from coronaria.training.segmenter import Plan, train_segmenter
from coronaria.training.stages import teacher_of

SHARES = {
    "stenosis": 0.26,
    "drawn": 0.24,
    "syntax": 0.2,
    "ica_nj": 0.1,
    "dca1": 0.09,
    "phantom": 0.06,
    "other": 0.03,
    "boxes": 0.02,
}
VESSEL_TRUST = 0.25
"""A model's vessel maps count for less than labels, or their width would drown each set's own."""
SMALLEST_LESION_PX = 300
STUDENT_BATCH = 48


def lesion_loss(logits: dict[str, Tensor], batch: Batch) -> Tensor:
    """Add a Dice for each picture, as the challenge scores, and cross-entropy to keep it calibrated."""
    labels, found = batch.labels["stenosis"], logits["stenosis"].float()
    truth, weight = (labels == 1).float(), (labels != UNKNOWN).flatten(1).all(1).float()
    if "stenosis" in batch.trust:
        truth = torch.where(labels == UNKNOWN, batch.taught["stenosis"], truth)
        weight = weight.maximum(batch.trust["stenosis"])
    pixels = (1, 2, 3)
    entropy = functional.binary_cross_entropy_with_logits(found, truth, reduction="none").mean(pixels)
    dice = (found.sigmoid() - truth).abs().sum(pixels) / ((found.sigmoid() + truth).sum(pixels) + 1)
    dice = dice * (truth.sum(pixels) / SMALLEST_LESION_PX).clamp(max=1)
    return segmentation_loss(logits, batch) + ((20 * entropy + dice) * weight).sum() / (weight.sum() + 1)


def plan_of(shares: Mapping[str, float], encoder_rate: float, batch_size: int = 16) -> Plan:
    optimiser = Optimiser(learning_rate=1.2e-3, encoder_rate=encoder_rate)
    shares = defaultdict(float, shares)
    return replace(PLAN, loss=lesion_loss, optimiser=optimiser, shares=shares, batch_size=batch_size)


STUDENT_PLAN = plan_of(SHARES, 0.6, STUDENT_BATCH)


def teach(bank: Bank, teacher: Teacher) -> None:
    """Fill in whatever the real frames lack."""
    real = [index for index, each in enumerate(bank.samples) if each.source not in ("phantom", "other")]
    bank.teach(teacher, real)
    bank.trust["vessel"] *= VESSEL_TRUST


def draw_into_copies(bank: Bank, earlier: nn.Module) -> None:
    """Whether a pinch is a lesion, and where it ends, is left to the teachers."""
    vessels = teacher_of(earlier, STUDENT, ["vessel"])
    copies = [index for index, each in enumerate(bank.samples) if each.source == "drawn"]
    for indices in torch.tensor(copies).split(16):
        batch = bank.batch(indices)
        batch = draw_lesions(batch, vessels(batch.images)["vessel"])
        bank.images[indices] = (255 * batch.images).round().to(bank.images)
        for name in ("vessel", "segments"):
            bank.labels[name][indices] = batch.labels[name].to(bank.images)
        bank.labels["stenosis"][indices] = UNKNOWN


def train_teacher(
    name: str, network: nn.Module, bank: Bank, earlier: nn.Module, budget: Budget, work: Path
) -> int:
    """Return the number of pictures seen. Only vessels are borrowed, so its names and lesions are its own."""
    teach(bank, teacher_of(earlier, STUDENT, ["vessel"]))
    plan = plan_of(DESIGNS[name].shares, DESIGNS[name].encoder_rate)
    seed = [*DESIGNS].index(name)
    history = train_segmenter(network, bank, plan, budget=budget, checkpoint=work / f"{name}.pt", seed=seed)
    return history.steps * plan.batch_size


def committee(teachers: Mapping[str, nn.Module], earlier: nn.Module) -> Teacher:
    voters = viewed(earlier, STUDENT, ["vessel", "segments"], VIEWS[:1])
    for name, network in teachers.items():
        voters += viewed(network, DESIGNS[name].spec, DESIGNS[name].targets, DESIGNS[name].views)
    return pooled(voters)


def train_without(source: str, network: nn.Module, bank: Bank, budgets: Sequence[Budget], work: Path) -> None:
    """Train on labels, then also on the network's own vessel maps, and never draw from `source`."""
    shares = {name: share for name, share in SHARES.items() if name not in (source, "drawn", "other")}
    shares |= {name: 0.3 for name in ("ica_nj", "dca1") if name != source}
    for stage, budget in enumerate(budgets):
        if stage:
            teach(bank, teacher_of(network, STUDENT, ["vessel"]))
        checkpoint = work / f"without-{source}-{stage}.pt"
        train_segmenter(network, bank, plan_of(shares, 0.6), budget=budget, checkpoint=checkpoint, seed=stage)
