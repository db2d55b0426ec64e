"""Lipid, blood and the guide catheter, painted onto real polar frames.

Were these seen in phantoms alone, a network would learn that a frame which looks real has none.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.datasets.samples import UNKNOWN
from coronaria.filters.layouts.polar import overlap_rows
from coronaria.results.oct import CAP, LIPID, LUMEN, VASA
from coronaria.training.bank import Batch
from coronaria.training.draws import chance, smooth_field, uniform
from coronaria.training.oct_edges import columns_of, layer_of

_CORE_SHARE = 0.36
"""Of the radius: how deep added lipid is labelled, which is 0.9 mm in a 5 mm field."""


def row_turns(like: Tensor) -> Tensor:
    """Each row's angle as a share of one turn, 1 x 1 x H x 1."""
    rows, extra = like.shape[2], overlap_rows(like.shape[2])
    return (torch.arange(rows, device=like.device).view(1, 1, -1, 1) + 0.5 - extra) / (rows - 2 * extra)


def wave(like: Tensor, harmonics: int) -> Tensor:
    """A random periodic curve over the rows, of about unit size."""
    orders = torch.arange(1, harmonics + 1, device=like.device)
    sizes, phases = torch.randn(2, len(like), 1, 1, harmonics, device=like.device)
    waves = sizes / orders * torch.cos(2 * math.pi * orders * row_turns(like) + 10 * phases)
    return torch.sum(waves, 3, keepdim=True)


def blurred(images: Tensor, rows: int, columns: int) -> Tensor:
    return functional.avg_pool2d(
        images, (rows, columns), 1, (rows // 2, columns // 2), count_include_pad=False
    )


def noise_floor(images: Tensor) -> Tensor:
    return images.flatten(1)[:, ::37].quantile(0.15, dim=1).view(-1, 1, 1, 1)


def add_lipid(batch: Batch, chosen: Tensor) -> Batch:
    """Dim the wall behind a cap of known thickness, keeping its own speckle."""
    images, columns = batch.images, batch.images.shape[3]
    lumen, lipid = layer_of(batch.labels[LUMEN]), layer_of(batch.labels[LIPID])
    depth = columns_of(images) + 0.5 - lumen.end
    across = ((row_turns(images) - uniform(images, 0, 1) + 0.5) % 1 - 0.5).abs() / uniform(images, 0.05, 0.3)
    thinnest = uniform(images, math.log(0.016), math.log(0.16)).exp() * columns
    cap = (
        thinnest * (1 + 0.15 * wave(images, 6).abs())
        + uniform(images, 0, 0.1) * columns * across.clamp(max=2) ** 4
    )

    smooth, floor = blurred(images, 3, 7), noise_floor(images)
    surface = (depth > 3) & (depth < 20)
    level = blurred((smooth * surface).sum(3, keepdim=True) / (surface.sum(3, keepdim=True) + 1e-3), 5, 1)
    reach = uniform(images, 0.04, 0.12) * columns
    dimmed = (
        floor + (level - floor) * uniform(images, 0.45, 0.85) * ((cap - depth).clamp(max=0) / reach).exp()
    )
    share = ((depth - cap) / (thinnest * uniform(images, 0.15, 0.8)) + 0.5).clamp(0, 1)
    # Lipid is added only to frames that have none near the new arc.
    chosen = chosen & ~((lipid.present | ~lipid.known | ~lumen.present) & (across < 1.2)).any(2, keepdim=True)
    share = share * ((1 - across) / uniform(images, 0.1, 0.4) + 0.5).clamp(0, 1) * chosen
    images = images * torch.lerp(torch.ones_like(images), (dimmed / (smooth + 1e-3)).clamp(max=1.15), share)

    lit = level > 0.3 * level.amax(2, keepdim=True)
    lines = chosen & (across < 1) & lit & (lumen.end + cap < 0.93 * columns)
    added = {
        CAP: lines & (depth > 0) & (depth < cap),
        LIPID: lines & (depth >= cap) & (depth < cap + _CORE_SHARE * columns),
    }
    labels = batch.labels | {name: batch.labels[name].masked_fill(mask, 1) for name, mask in added.items()}
    if VASA in labels:
        labels[VASA] = labels[VASA].masked_fill(share > 0.5, 0)
    return replace(batch, images=images, labels=labels)


def add_blood(batch: Batch, chosen: Tensor) -> Batch:
    """Fill the lumen with speckled haze, which dims the wall or not."""
    images, columns = batch.images, batch.images.shape[3]
    chosen = chosen & (batch.labels[LUMEN] == 1).flatten(1).any(1).view_as(chosen)
    inside = (batch.labels[LUMEN] == 1) & (columns_of(images) > uniform(images, -0.1, 0.2) * columns)
    haze = chosen * inside * (1 + uniform(images, 0, 0.6) * smooth_field(images, 8)).clamp(0, 1.3)
    light = (-haze.cumsum(3) * uniform(images, 0, 1) ** 2 * 8 / columns).exp()
    speckle = 1 + uniform(images, 0.05, 0.5) * blurred(torch.randn_like(images), 1, 3) * 1.7
    images = torch.maximum(images, haze * speckle * uniform(images, 0.2, 0.75)) * light
    labels = {
        name: each if name == LUMEN else each.masked_fill(chosen, UNKNOWN)
        for name, each in batch.labels.items()
    }
    picture = batch.picture | {"blood": batch.picture["blood"].masked_fill(chosen.view(-1, 1), 1)}
    return replace(batch, images=images.clamp(max=1), labels=labels, picture=picture)


def add_guide(batch: Batch, chosen: Tensor) -> Batch:
    """Put a tube around the catheter: all round, or on some A-lines only, as at its tip."""
    images, columns = batch.images, batch.images.shape[3]
    lumen, reach = layer_of(batch.labels[LUMEN]), columns_of(images) + 0.5
    chosen = chosen & lumen.present.all(2, keepdim=True)
    turns = (row_turns(images) + uniform(images, 0, 1)) % 1
    radius = uniform(images, 0.28, 0.46) * columns
    offset = (radius - 0.19 * columns) * uniform(images, 0.3, 1)
    angle = 2 * math.pi * (turns + uniform(images, 0, 1))
    wall = offset * angle.cos() + (radius**2 - (offset * angle.sin()) ** 2).sqrt()
    covered = chosen & (chance(images, 0.75) | ((turns < uniform(images, 0.4, 0.9)) & (wall < lumen.end)))

    depth = (reach - wall) / columns
    smooth, floor = blurred(images, 3, 7), noise_floor(images)
    level = (smooth * (reach > lumen.end)).amax(3, keepdim=True)
    white = level.mean(2, keepdim=True)
    liner = uniform(images, 1, 2) * (-((depth / uniform(images, 0.006, 0.016) - 1) ** 2).clamp(max=20)).exp()
    body = uniform(images, 0.4, 1.1) * (-depth.clamp(min=0) / uniform(images, 0.04, 0.18)).exp()
    body = body * torch.where(chance(images, 0.4) & (depth > uniform(images, 0.05, 0.14)), 0.3, 1)
    strands = (angle * uniform(images, 8, 24).round()).cos() > uniform(images, -0.2, 0.7)
    braid, behind = chance(images, 0.5) & strands, depth - uniform(images, 0.02, 0.06)
    body = torch.where(braid & (behind > 0), torch.where(behind < 0.012, 1, 0.15 * body), body)
    lit = (level / white / 0.5).clamp(max=1) ** 2  # The guide wire's shadow stays.
    tube = floor + white * lit * torch.maximum(liner, body) * (depth > 0)
    painted = tube * (1 + uniform(images, 0.15, 0.45) * blurred(torch.randn_like(images), 1, 3))
    images = torch.where(covered & (reach > torch.minimum(wall, lumen.end - 3)), painted, images)
    labels = {
        name: torch.where(covered, (depth < 0) & (name == LUMEN), each) for name, each in batch.labels.items()
    }
    is_guide = covered.float().mean((1, 2, 3))[:, None] > 0.1
    picture = batch.picture | {"guide_catheter": batch.picture["guide_catheter"].masked_fill(is_guide, 1)}
    return replace(batch, images=images.clamp(max=1), labels=labels, picture=picture)
