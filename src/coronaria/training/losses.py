"""The loss of every segmenting network: labels where there are some, a teacher's maps elsewhere."""

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.datasets.samples import UNKNOWN
from coronaria.training.bank import Batch

NAMING_STRIDE = 4
"""Names are compared on every fourth pixel, which is as fine as they change."""


def segmentation_loss(logits: dict[str, Tensor], batch: Batch) -> Tensor:
    """Sum cross-entropy and Dice over the targets, their classes and the picture outputs."""
    total = batch.images.new_zeros(())
    for name, labels in batch.labels.items():
        known = labels != UNKNOWN
        truth, weight = ((labels > 0) & known).float(), known.float()
        if name in batch.trust:
            truth = torch.where(known, truth, _fitted(batch.taught[name], labels))
            weight = torch.maximum(weight, batch.trust[name].view(-1, 1, 1, 1))
        found = _fitted(logits[name].float(), labels)
        probability = found.sigmoid() * weight
        total = total + 2 * _cross_entropy(found, truth, weight) + _dice(probability, truth * weight).mean()
        if f"{name}_classes" in logits:
            total = total + _naming_loss(logits, batch, name, probability, truth * weight)
    for name, values in batch.picture.items():
        answered = values.isfinite().float()
        total = total + 0.2 * _cross_entropy(logits[name].float(), values.nan_to_num(), answered)
    return total


def _naming_loss(logits: dict[str, Tensor], batch: Batch, name: str, found: Tensor, truth: Tensor) -> Tensor:
    pick = (
        ...,
        slice(NAMING_STRIDE // 2, None, NAMING_STRIDE),
        slice(NAMING_STRIDE // 2, None, NAMING_STRIDE),
    )
    labels, found, truth = batch.labels[name][pick], found[pick], truth[pick]
    log_names = _fitted(logits[f"{name}_classes"].float(), labels).log_softmax(1)
    ids = torch.arange(1, log_names.shape[1] + 1, device=labels.device).view(1, -1, 1, 1)
    names = (labels == ids).float()
    present = names.amax((2, 3))
    # A class that a partly labelled picture lacks may lie in its unknown part.
    complete = (labels != UNKNOWN).flatten(1).all(1, keepdim=True).float()
    present_weight = torch.maximum(present, complete)
    if name in batch.trust:
        names = torch.where(labels == UNKNOWN, _fitted(batch.taught[f"{name}_classes"], labels), names)
        if (taught := batch.taught.get(f"{name}_present")) is not None:
            present = torch.where(present_weight > 0, present, taught)
            present_weight = torch.maximum(present_weight, batch.trust[name][:, None])
    names = names * truth
    loss = -(names * log_names).sum() / names.sum().clamp(min=1)
    # A Dice for each class of each picture makes a short side branch count as much as a main artery.
    counted = (names.sum((2, 3)) / 8).clamp(max=1)
    loss = 0.5 * loss + (_dice(log_names.exp() * found, names, (2, 3)) * counted).sum() / (counted.sum() + 1)
    if (listed := logits.get(f"{name}_present")) is not None:
        loss = loss + _cross_entropy(listed.float(), present, present_weight)
    return loss


def _cross_entropy(logits: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, truth, weight, reduction="sum")
    return losses / weight.sum().clamp(min=1)


def _dice(found: Tensor, truth: Tensor, axes: tuple[int, ...] = (0, 2, 3)) -> Tensor:
    """One minus Dice, in the form that is also least where a soft truth is matched (Wang et al., 2023)."""
    return (found - truth).abs().sum(axes) / ((found + truth).sum(axes) + 1)


def _fitted(maps: Tensor, like: Tensor) -> Tensor:
    if maps.shape[2:] == like.shape[2:]:
        return maps
    return functional.interpolate(maps, like.shape[2:], mode="bilinear")
