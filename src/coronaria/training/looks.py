"""Augmentation that leaves things in place: the looks of other scanners and other centres."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.training.draws import chance, smooth_field, uniform


@dataclass(frozen=True, slots=True, kw_only=True)
class Look:
    gamma: float = 0.5
    """The largest logarithm of the exponent, either way."""
    contrast: tuple[float, float] = (0.5, 1.25)
    shading: float = 0.12
    sharpness: tuple[float, float] = (-1.0, 1.5)
    """From -1, wholly blurred, through 0 to edge enhancement."""
    noise: float = 0.05
    wire_chance: float = 0.0
    """Of thin dark curves, like guide wires, sutures and pacemaker leads."""
    shutter_chance: float = 0.0


def vary_look(images: Tensor, look: Look) -> Tensor:
    if look.wire_chance:
        images = images * (1 - chance(images, look.wire_chance) * uniform(images, 0.1, 0.6) * _wires(images))
    images = images.clamp(1e-4, 1) ** uniform(images, -look.gamma, look.gamma).exp()
    images = images * (uniform(images, 0, look.shading) * smooth_field(images, 6)).exp()
    detail = images - _blurred(_blurred(images))
    images = images + chance(images, 0.6) * uniform(images, *look.sharpness) * detail
    grain = torch.randn_like(images)
    grain = torch.where(chance(images, 0.5), grain, 2.5 * _blurred(grain))
    images = images + look.noise * uniform(images, 0, 1) ** 2 * grain
    mean = images.mean((1, 2, 3), keepdim=True)
    images = (images - mean) * uniform(images, *look.contrast) + mean + uniform(images, -0.12, 0.12)
    if look.shutter_chance:
        shut = chance(images, look.shutter_chance) & _margin(images)
        images = torch.where(shut, uniform(images, 0, 1) ** 4, images)
    return images.clamp(0, 1)


def _blurred(images: Tensor) -> Tensor:
    """A 3 x 3 binomial filter."""
    padded = functional.pad(images, (1, 1, 1, 1), mode="replicate")
    rows = padded[:, :, :-2] + 2 * padded[:, :, 1:-1] + padded[:, :, 2:]
    return (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16


def _wires(like: Tensor) -> Tensor:
    """The zero line of a smooth field is a smooth curve; dividing by the slope gives it an even width."""
    field = smooth_field(like, 3)
    slope = torch.hypot(*torch.gradient(field, dim=(2, 3))) + 1e-6
    return (-((field / slope / uniform(like, 0.6, 1.6)) ** 2).clamp(max=20)).exp()


def _margin(like: Tensor) -> Tensor:
    """Outside a slightly smaller square, or the corners outside an image intensifier's round field."""
    y = torch.linspace(-1, 1, like.shape[2], device=like.device).view(-1, 1)
    x = torch.linspace(-1, 1, like.shape[3], device=like.device)
    square = (x.abs() > uniform(like, 0.92, 1)) | (y.abs() > uniform(like, 0.92, 1))
    return torch.where(chance(like, 0.7), square, torch.hypot(x, y) > uniform(like, 1.05, 1.3))
