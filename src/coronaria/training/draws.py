"""Random numbers for augmentation, one draw for each picture of a batch."""

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """B x 1 x 1 x 1."""
    return torch.empty(len(like), 1, 1, 1, device=like.device).uniform_(low, high)


def chance(like: Tensor, probability: float) -> Tensor:
    """B x 1 x 1 x 1 booleans."""
    return uniform(like, 0, 1) < probability


def smooth_field(like: Tensor, knots: int, channels: int = 1) -> Tensor:
    """Noise of about unit size that changes `knots` times across the picture."""
    coarse = torch.randn(len(like), channels, knots, knots, device=like.device)
    # Cubic up to a small grid and linear from there looks the same, at a fraction of the cost.
    rounded = functional.interpolate(coarse, (64, 64), mode="bicubic", align_corners=True)
    return functional.interpolate(rounded, like.shape[2:], mode="bilinear", align_corners=True)
