"""How angiograms are varied during training."""

from dataclasses import replace

import torch

from coronaria.datasets.samples import UNKNOWN
from coronaria.training.bank import Batch
from coronaria.training.draws import chance
from coronaria.training.geometry import Geometry, move
from coronaria.training.looks import Look, vary_look

GEOMETRY = Geometry(rotation_deg=18, zoom=(0.78, 1.35), elastic=0.025, turn_chance=0.3)
LOOK = Look(wire_chance=0.15, shutter_chance=0.25)
NEGATIVE_CHANCE = 0.03


def augment_angiograms(batch: Batch, geometry: Geometry = GEOMETRY) -> Batch:
    batch = move(batch, geometry, named=("segments",) if "segments" in batch.labels else ())
    batch = replace(batch, images=vary_look(batch.images, LOOK))
    return _some_negatives(batch) if "inverted" in batch.picture else batch


def _some_negatives(batch: Batch) -> Batch:
    """Invert a few angiograms, of which only that is asked, and half of the other pictures."""
    other = batch.picture["coronary"] == 0
    negative = torch.where(
        other[..., None, None], chance(batch.images, 0.5), chance(batch.images, NEGATIVE_CHANCE)
    )
    flat = negative.flatten(1)
    return replace(
        batch,
        images=torch.where(negative, 1 - batch.images, batch.images),
        labels={name: labels.masked_fill(negative, UNKNOWN) for name, labels in batch.labels.items()},
        trust={name: weights * ~flat[:, 0] for name, weights in batch.trust.items()},
        picture={
            "coronary": (~other).float().masked_fill(flat & ~other, torch.nan),
            "inverted": flat.float().masked_fill(other, torch.nan),
        },
    )
