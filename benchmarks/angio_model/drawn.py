"""Lesions drawn into real arteries, by pinching the picture towards the vessel's middle."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2.functional import gaussian_blur

from coronaria.training.bank import Batch
from coronaria.training.draws import chance, uniform
from coronaria.training.geometry import warp

REACH_PX, LARGEST_SHIFT_PX, WIDEST_VESSEL_PX = 6, 9, 31


def draw_lesions(batch: Batch, vessel: Tensor) -> Batch:
    """Narrow one or two stretches of each picture's vessels, and its labels with them."""
    images, body = batch.images, _blurred(vessel, 3)
    # Well inside a vessel, but not in a knot of them, where a pinch would hardly show.
    odds = body**6 * (1 - _blurred(vessel, 10)) ** 5
    pinch = _window(odds) * uniform(images, 0.8, 4)
    pinch = pinch.maximum(_window(odds) * uniform(images, 0.8, 4) * chance(images, 0.4))

    # A narrower lumen also holds less contrast.
    fading = pinch / (1 + pinch) * uniform(images, 0.1, 0.9) * (2 * body).clamp(max=1)
    images = images + fading * (_blurred(_closed(_blurred(images, 1.5)), 2) - _blurred(images, 1))

    # Across a blurred tube, the slope of the logarithm grows with the distance from the axis.
    down, across = torch.gradient((_blurred(vessel, REACH_PX) + 0.05).log(), dim=(2, 3))
    shift = -pinch * REACH_PX**2 * torch.cat([across, down], 1)
    shift = shift / (shift.norm(dim=1, keepdim=True) / LARGEST_SHIFT_PX).clamp(min=1)
    unmoved = torch.eye(2, 3, device=images.device).expand(len(images), 2, 3)
    grid = functional.affine_grid(unmoved, images.shape, align_corners=False).permute(0, 3, 1, 2)
    return warp(replace(batch, images=images.clamp(0, 1)), grid + 2 * shift / images.shape[3], "border")


def _window(odds: Tensor) -> Tensor:
    """A round bump at a random place."""
    place = (odds.flatten(1) + 1e-12).multinomial(1).view(-1, 1, 1, 1)
    pixels, side = torch.arange(odds.shape[3], device=odds.device), odds.shape[3]
    distance = (pixels - place % side) ** 2 + (pixels[:, None] - place // side) ** 2
    return (-((distance / (2 * uniform(odds, 8, 20) ** 2)) ** 1.5)).exp()


def _blurred(maps: Tensor, sigma: float) -> Tensor:
    side = 2 * round(3 * sigma) + 1
    return gaussian_blur(gaussian_blur(maps, [side, 1], sigma), [1, side], sigma)


def _closed(images: Tensor) -> Tensor:
    side, margin = WIDEST_VESSEL_PX, WIDEST_VESSEL_PX // 2
    for _ in range(2):
        images = functional.max_pool2d(images, (side, 1), 1, (margin, 0))
        images = -functional.max_pool2d(images, (1, side), 1, (0, margin))
    return images
