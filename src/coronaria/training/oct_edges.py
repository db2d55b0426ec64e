"""Labels as edges on each A-line, and the loss of a network that places such edges."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.datasets.samples import UNKNOWN
from coronaria.results.oct import LIPID, LUMEN
from coronaria.training.bank import Batch
from coronaria.training.losses import segmentation_loss
from coronaria.training.networks.walls import EDGES, PLAQUE

_SPREADS = (0.8, 1.2, 8.0)
"""In columns: how sharply each of `EDGES` is taken to be labelled."""
_WEIGHTS = (0.5, 0.5, 0.1)


class Layer(NamedTuple):
    """One target along each A-line, as B x 1 x H x 1."""

    known: Tensor
    present: Tensor
    start: Tensor
    end: Tensor
    """The column after its last."""


def layer_of(labels: Tensor) -> Layer:
    inside, columns = labels == 1, columns_of(labels)
    known = (labels != UNKNOWN).all(3, keepdim=True)
    start = torch.where(inside, columns, labels.shape[3]).amin(3, keepdim=True)
    end = (inside * (columns + 1)).amax(3, keepdim=True)
    return Layer(known, known & (end > 0), start, end)


def columns_of(maps: Tensor) -> Tensor:
    return torch.arange(maps.shape[3], device=maps.device, dtype=torch.float32)


def edge_loss(logits: dict[str, Tensor], batch: Batch) -> Tensor:
    """Add to the usual loss the cross-entropy of each edge's depth, and of lipid on each A-line."""
    total = segmentation_loss(logits, batch)
    unknown = torch.full_like(batch.images[:, :1], UNKNOWN)
    lumen, lipid = (layer_of(batch.labels.get(name, unknown)) for name in (LUMEN, LIPID))
    truths = ((lumen.end, lumen.present), (lipid.start, lipid.present), (lipid.end, lipid.present))
    for name, (depth, counts), spread, weight in zip(EDGES, truths, _SPREADS, _WEIGHTS, strict=True):
        wanted = (-(((columns_of(unknown) - depth) / spread) ** 2) / 2).softmax(3)
        entropy = -(wanted * logits[name].float().log_softmax(3)).sum(3, keepdim=True)
        total = total + weight * (entropy * counts).sum() / (counts.sum() + 1)
    plaque = functional.binary_cross_entropy_with_logits(
        logits[PLAQUE], lipid.present.float(), lipid.known.float()
    )
    return total + 2 * plaque
