"""The large networks that the shipped one learns from, and how their answers are pooled."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional

from coronaria.models.card import Network
from coronaria.training.bank import Teacher
from coronaria.training.recipes.angio import NETWORK
from coronaria.training.stages import teacher_of

STUDENT = msgspec.structs.replace(NETWORK, picture_outputs=("coronary", "inverted"), precision="int8")
WIDE = {"detail_width": 32, "width": 128, "attention_width": 256, "second_look": True, "drop_path": 0.2}
FOR_LESIONS = {"stenosis": 0.52, "syntax": 0.28, "ica_nj": 0.12, "dca1": 0.05, "phantom": 0.03}
FOR_NAMES = {"syntax": 0.75, "stenosis": 0.1, "ica_nj": 0.12, "dca1": 0.03}

View = tuple[float, float, bool]
"""Degrees turned, zoom, and whether mirrored."""
VIEWS: tuple[View, ...] = ((0, 1, False), (90, 1.1, True), (7, 1.12, False), (0, 1, True))
LARGEST_TURN_FOR_NAMES_DEG = 20


@dataclass(frozen=True)
class Design:
    settings: dict
    encoder_rate: float
    shares: dict[str, float]
    targets: tuple[str, ...]
    """What it is asked about."""
    views: tuple[View, ...]

    @property
    def spec(self) -> Network:
        return msgspec.structs.replace(STUDENT, settings=WIDE | self.settings)


EVERYTHING = ("vessel", "segments", "stenosis")
DESIGNS = {
    "convnext": Design(
        {"encoder": "convnext_tiny.fb_in22k", "context_scale": 1}, 0.2, FOR_LESIONS, EVERYTHING, VIEWS
    ),
    "convnext-close": Design(
        {"encoder": "convnext_tiny.fb_in22k", "context_scale": 1.25}, 0.2, FOR_LESIONS, EVERYTHING, VIEWS[:2]
    ),
    "dinov2": Design(
        {"encoder": "vit_base_patch14_dinov2.lvd142m", "context_scale": 448 / 512, "attention_layers": 2},
        0.04,
        FOR_NAMES,
        ("segments",),
        VIEWS[::2],
    ),
}


def viewed(network: nn.Module, spec: Network, targets: Collection[str], views: Sequence[View]) -> list:
    """Return a voter for each view. Names depend on orientation, so a much turned view gives none."""
    voters = []
    for view in views:
        upright = abs(view[0]) <= LARGEST_TURN_FOR_NAMES_DEG and not view[2]
        asked = [name for name in targets if upright or name != "segments"]
        voters.append((teacher_of(network, spec, asked), view))
    return voters


def pooled(voters: Sequence[tuple[Teacher, View]]) -> Teacher:
    """Return the mean of the voters, each where its view covers the picture."""

    def teach(images: Tensor) -> dict[str, Tensor]:
        sums, counts = {}, {}
        for teacher, (degrees, zoom, mirrored) in voters:
            cos, sin = math.cos(math.radians(degrees)) / zoom, math.sin(math.radians(degrees)) / zoom
            side = -1 if mirrored else 1
            there = torch.tensor([[side * cos, -sin, 0], [side * sin, cos, 0], [0, 0, 1]])
            for name, values in teacher(_moved(images, there)).items():
                covered = 1
                if values.ndim == 4:
                    covered = _moved(torch.ones_like(values[:, :1]), there.inverse())
                    values = _moved(values, there.inverse())
                sums[name], counts[name] = sums.get(name, 0) + values, counts.get(name, 0) + covered
        return {name: sums[name] / counts[name] for name in sums}

    return teach


def _moved(maps: Tensor, matrix: Tensor) -> Tensor:
    matrices = matrix[:2].to(maps.device).expand(len(maps), 2, 3)
    grid = functional.affine_grid(matrices, maps.shape, align_corners=False)
    return functional.grid_sample(maps, grid, align_corners=False)
