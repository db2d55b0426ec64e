"""Augmentation that moves things: the picture, its labels and a teacher's maps together."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.training.bank import Batch
from coronaria.training.draws import chance, smooth_field, uniform


@dataclass(frozen=True, slots=True, kw_only=True)
class Geometry:
    rotation_deg: float = 15
    zoom: tuple[float, float] = (0.8, 1.3)
    stretch: float = 0.12
    shift: float = 0.08
    """As a share of the picture's side, like `elastic`."""
    elastic: float = 0.02
    turn_chance: float = 0.0
    """Of any rotation, mirrored or not. Names depend on orientation, so named pictures are never turned."""
    padding: str = "zeros"


def move(batch: Batch, geometry: Geometry, named: tuple[str, ...] = ()) -> Batch:
    """Rotate, zoom and bend each picture its own way. `named` are the targets that have classes."""
    images = batch.images
    turned = chance(images, geometry.turn_chance)
    for name in named:
        labels = batch.labels[name].flatten(1)
        turned &= (labels + 1 < 2).all(1).view_as(turned)  # Bytes wrap, so this is background or unknown.
    angle = uniform(images, -1, 1) * torch.where(turned, math.pi, math.radians(geometry.rotation_deg))
    mirror = torch.where(turned & chance(images, 0.5), -1, 1)
    zoom = uniform(images, *map(math.log, geometry.zoom)).exp()
    stretch, shear = (uniform(images, -geometry.stretch, geometry.stretch) for _ in range(2))

    rows, columns = images.shape[2:]
    x = _centres(columns, images).view(1, 1, 1, -1) * columns * mirror * stretch.exp() / zoom
    y = _centres(rows, images).view(1, 1, -1, 1) * rows * (-stretch).exp() / zoom
    cos, sin = angle.cos(), angle.sin()
    across = (x * cos + y * (shear * cos - sin)) / columns + 2 * geometry.shift * uniform(images, -1, 1)
    down = (x * sin + y * (shear * sin + cos)) / rows + 2 * geometry.shift * uniform(images, -1, 1)
    grid = torch.cat([across, down], 1)
    if geometry.elastic:
        bend = smooth_field(images, 5, 2) + 0.25 * smooth_field(images, 12, 2)
        grid += 2 * geometry.elastic * uniform(images, 0, 1) * bend

    kept = ~turned.flatten()
    trust = {name: weight * kept if name in named else weight for name, weight in batch.trust.items()}
    return warp(replace(batch, trust=trust), grid, geometry.padding)


def warp(batch: Batch, grid: Tensor, padding: str = "zeros") -> Batch:
    """Resample a batch where `grid` says: B x 2 x H x W of x and y, from -1 to 1."""

    def sample(maps: Tensor, mode: str, padding: str) -> Tensor:
        fitted = grid
        if maps.shape[2:] != batch.images.shape[2:]:
            fitted = functional.interpolate(grid, maps.shape[2:], mode="bilinear")
        return functional.grid_sample(maps, fitted.permute(0, 2, 3, 1), mode, padding, align_corners=False)

    # An unknown label must not turn into background outside the picture: that would count as labelled.
    labels = {
        name: torch.where(
            values.amin((2, 3), keepdim=True) == 255, 255, sample(values.float(), "nearest", padding).byte()
        )
        for name, values in batch.labels.items()
    }
    taught = {
        name: sample(maps, "bilinear", padding) if maps.ndim == 4 else maps
        for name, maps in batch.taught.items()
    }
    return replace(batch, images=sample(batch.images, "bilinear", padding), labels=labels, taught=taught)


def _centres(count: int, like: Tensor) -> Tensor:
    return (2 * torch.arange(count, device=like.device) + 1) / count - 1
