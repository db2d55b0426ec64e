"""Augmentation of polar OCT frames: other fields, lumens and colour maps, and disease on real tissue."""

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
from coronaria.training.geometry import warp
from coronaria.training.looks import Look, vary_look
from coronaria.training.oct_edges import columns_of, layer_of

_LOOK = Look(gamma=0.35, contrast=(0.65, 1.3), shading=0.12, noise=0.04)
_CORE_SHARE = 0.36
"""Of the radius: how deep added lipid is labelled, which is 0.9 mm in a 5 mm field."""


def augment(batch: Batch) -> Batch:
    """A labelled frame counts as a clear view of an artery, unless its picture labels say otherwise."""
    real = batch.picture["oct"].isnan().view(-1, 1, 1, 1)
    ordinary = {"oct": 1.0, "guide_catheter": 0.0, "blood": 0.0}
    picture = {
        name: each.masked_fill(real.view(-1, 1) & each.isnan(), ordinary[name])
        for name, each in batch.picture.items()
    }
    batch = replace(batch, picture=picture)
    artery = real & (picture["guide_catheter"] == 0).view_as(real)
    if {LUMEN, CAP, LIPID} <= batch.labels.keys():
        batch = _add_blood(_add_lipid(batch, artery & chance(real, 0.35)), real & chance(real, 0.08))
    batch = _reshape(batch, real)
    images = batch.images
    images = torch.lerp(images, _blurred(images, 1, 5), chance(images, 0.3) * uniform(images, 0, 1))
    # The orange map's luminance is about the signal to the power of 1.6; a grey map shows the signal.
    images = images.clamp(min=1e-4) ** torch.where(real & chance(images, 0.35), 0.65, 1)
    varied = vary_look(images * uniform(images, 0.8, 1.35), _LOOK)
    black = varied.amin((2, 3), keepdim=True) * chance(images, 0.8)
    return replace(batch, images=varied - black)


def _turns(like: Tensor) -> Tensor:
    """Each row's angle as a share of one turn, 1 x 1 x H x 1."""
    rows, extra = like.shape[2], overlap_rows(like.shape[2])
    return (torch.arange(rows, device=like.device).view(1, 1, -1, 1) + 0.5 - extra) / (rows - 2 * extra)


def _wave(like: Tensor, harmonics: int) -> Tensor:
    """A random periodic curve over the rows, of about unit size."""
    orders = torch.arange(1, harmonics + 1, device=like.device)
    sizes, phases = torch.randn(2, len(like), 1, 1, harmonics, device=like.device)
    waves = sizes / orders * torch.cos(2 * math.pi * orders * _turns(like) + 10 * phases)
    return torch.sum(waves, 3, keepdim=True)


def _blurred(images: Tensor, rows: int, columns: int) -> Tensor:
    return functional.avg_pool2d(
        images, (rows, columns), 1, (rows // 2, columns // 2), count_include_pad=False
    )


def _floor(images: Tensor) -> Tensor:
    return images.flatten(1)[:, ::37].quantile(0.15, dim=1).view(-1, 1, 1, 1)


def _reshape(batch: Batch, real: Tensor) -> Batch:
    """Turn and mirror, move the wall in or out with its layers unchanged, and change the field of view."""
    images = batch.images
    rows, columns = images.shape[2:]
    extra = overlap_rows(rows)
    turns = _turns(images) + 0.025 * uniform(images, 0, 1) * _wave(images, 3)
    turns = (turns * torch.where(chance(images, 0.5), -1, 1) + uniform(images, 0, 1)) % 1
    row = turns * (rows - 2 * extra) + extra

    zoom = torch.where(real, uniform(images, -0.75, 0.15), uniform(images, -0.18, 0.18)).exp()
    depth = (columns_of(images) + 0.5) / zoom + 1.2 * _wave(images, 1)
    if LUMEN in batch.labels:
        wall = _blurred(layer_of(batch.labels[LUMEN]).end, 9, 1).gather(2, row.long())
        sheath = wall.amin(2, keepdim=True).clamp(max=0.2 * columns)
        growth = uniform(images, -0.6, 0.45) + 0.3 * uniform(images, 0, 1) * _wave(images, 2)
        growth = (
            growth * torch.where(real, 1, 0.4) * (batch.picture["guide_catheter"] != 1).view_as(real)
        ).exp()
        crossed = ((depth - sheath) / ((wall - sheath) * growth + 1e-3)).clamp(0, 1)
        # The artery moves during one turn, which leaves a step where the turn begins.
        seam = 0.03 * columns * uniform(images, -1, 1) ** 3 * ((turns + uniform(images, 0, 1)) % 1 - 0.5)
        depth = depth - crossed * ((wall - sheath) * (growth - 1) + seam)

    grid = torch.cat([2 * depth.clamp(min=0.5) / columns - 1, (2 * row / rows - 1).expand_as(depth)], 1)
    moved = warp(batch, grid)
    # Beyond the frame's own field there is noise, into which the tissue fades, and then the disc's black rim.
    beyond = ((depth / columns - 0.95) / 0.12 + 1).clamp(0, 1) * (zoom < 0.9) * chance(images, 0.85)
    noise = _floor(images) * (1 + uniform(images, 0.2, 0.7) * torch.randn_like(images)).abs()
    filled = torch.lerp(moved.images, noise, beyond)
    return replace(moved, images=filled * (columns_of(images) < columns * uniform(images, 0.96, 1.02)))


def _add_lipid(batch: Batch, chosen: Tensor) -> Batch:
    """Dim the wall behind a cap of known thickness, keeping its own speckle."""
    images, columns = batch.images, batch.images.shape[3]
    lumen, lipid = layer_of(batch.labels[LUMEN]), layer_of(batch.labels[LIPID])
    depth = columns_of(images) + 0.5 - lumen.end
    across = ((_turns(images) - uniform(images, 0, 1) + 0.5) % 1 - 0.5).abs() / uniform(images, 0.05, 0.3)
    thinnest = uniform(images, math.log(0.016), math.log(0.16)).exp() * columns
    cap = (
        thinnest * (1 + 0.15 * _wave(images, 6).abs())
        + uniform(images, 0, 0.1) * columns * across.clamp(max=2) ** 4
    )

    smooth, floor = _blurred(images, 3, 7), _floor(images)
    surface = (depth > 3) & (depth < 20)
    level = _blurred((smooth * surface).sum(3, keepdim=True) / (surface.sum(3, keepdim=True) + 1e-3), 5, 1)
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


def _add_blood(batch: Batch, chosen: Tensor) -> Batch:
    """Fill the lumen with speckled haze, which dims the wall or not."""
    images, columns = batch.images, batch.images.shape[3]
    chosen = chosen & (batch.labels[LUMEN] == 1).flatten(1).any(1).view_as(chosen)
    inside = (batch.labels[LUMEN] == 1) & (columns_of(images) > uniform(images, -0.1, 0.2) * columns)
    haze = chosen * inside * (1 + uniform(images, 0, 0.6) * smooth_field(images, 8)).clamp(0, 1.3)
    light = (-haze.cumsum(3) * uniform(images, 0, 1) ** 2 * 8 / columns).exp()
    speckle = 1 + uniform(images, 0.05, 0.5) * _blurred(torch.randn_like(images), 1, 3) * 1.7
    images = torch.maximum(images, haze * speckle * uniform(images, 0.2, 0.75)) * light
    labels = {
        name: each if name == LUMEN else each.masked_fill(chosen, UNKNOWN)
        for name, each in batch.labels.items()
    }
    picture = batch.picture | {"blood": batch.picture["blood"].masked_fill(chosen.view(-1, 1), 1)}
    return replace(batch, images=images.clamp(max=1), labels=labels, picture=picture)
