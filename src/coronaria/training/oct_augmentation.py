"""Augmentation of polar OCT frames: other fields of view, lumens and colour maps."""

from dataclasses import replace

import torch
from torch import Tensor

from coronaria.filters.layouts.polar import overlap_rows
from coronaria.results.oct import CAP, LIPID, LUMEN
from coronaria.training.bank import Batch
from coronaria.training.draws import chance, uniform
from coronaria.training.geometry import warp
from coronaria.training.looks import Look, vary_look
from coronaria.training.oct_additions import (
    add_blood,
    add_guide,
    add_lipid,
    blurred,
    noise_floor,
    row_turns,
    wave,
)
from coronaria.training.oct_edges import columns_of, layer_of

_LOOK = Look(gamma=0.35, contrast=(0.65, 1.3), shading=0.12, noise=0.04)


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
        batch = add_lipid(batch, artery & chance(real, 0.4))
        batch = add_blood(add_guide(batch, artery & chance(real, 0.1)), real & chance(real, 0.08))
    batch = _reshape(batch, real)
    images = batch.images
    images = torch.lerp(images, blurred(images, 1, 5), chance(images, 0.3) * uniform(images, 0, 1))
    # The orange map's luminance is about the signal to the power of 1.6; a grey map shows the signal.
    images = images.clamp(min=1e-4) ** torch.where(real & chance(images, 0.35), 0.65, 1)
    varied = vary_look(images * uniform(images, 0.8, 1.35), _LOOK)
    black = varied.amin((2, 3), keepdim=True) * chance(images, 0.8)
    return replace(batch, images=varied - black)


def _reshape(batch: Batch, real: Tensor) -> Batch:
    """Turn and mirror, move the wall in or out with its layers unchanged, and change the field of view."""
    images = batch.images
    rows, columns = images.shape[2:]
    extra = overlap_rows(rows)
    turns = row_turns(images) + 0.025 * uniform(images, 0, 1) * wave(images, 3)
    turns = (turns * torch.where(chance(images, 0.5), -1, 1) + uniform(images, 0, 1)) % 1
    row = turns * (rows - 2 * extra) + extra

    zoom = torch.where(real, uniform(images, -0.75, 0.15), uniform(images, -0.18, 0.18)).exp()
    depth = (columns_of(images) + 0.5) / zoom + 1.2 * wave(images, 1)
    if LUMEN in batch.labels:
        wall = blurred(layer_of(batch.labels[LUMEN]).end, 9, 1).gather(2, row.long())
        sheath = wall.amin(2, keepdim=True).clamp(max=0.2 * columns)
        growth = uniform(images, -0.6, 0.45) + 0.3 * uniform(images, 0, 1) * wave(images, 2)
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
    noise = noise_floor(images) * (1 + uniform(images, 0.2, 0.7) * torch.randn_like(images)).abs()
    filled = torch.lerp(moved.images, noise, beyond)
    return replace(moved, images=filled * (columns_of(images) < columns * uniform(images, 0.96, 1.02)))
