"""ASCARIS's segmenter: a nested U-Net (Zhou et al., 2018) with a gate on every skip connection."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from coronaria.filters.steps.ascaris import CHANNELS
from coronaria.models.card import Network

WIDTHS = (8, 16, 32, 64)

INPUTS = {"preprocessing": ("denoised", "curvature", "masked"), "angle": ("angle_cosine", "angle_sine")}
"""The channels that each setting adds to the original picture and its detail."""


class AttentionGate(nn.Module):
    """Weighs the skipped features, pixel by pixel, by what the coarser decoder sees there."""

    def __init__(self, skipped: int, gating: int, inner: int) -> None:
        super().__init__()
        self.skipped, self.gating = _normed(skipped, inner, 1), _normed(gating, inner, 1)
        self.coefficient = _normed(inner, 1, 1)
        # It starts open and even, so that the encoder's features come through until it has learnt better.
        for name, parameter in self.coefficient[1].named_parameters():
            nn.init.constant_(parameter, 0.1 if name == "weight" else 1.5)

    def forward(self, skipped: Tensor, gating: Tensor) -> Tensor:
        weight: Tensor = self.coefficient((self.skipped(skipped) + self.gating(gating)).relu()).sigmoid()
        return skipped * weight


class NestedUNet(nn.Module):
    """Node (level, step) joins all earlier nodes of its level with node (level + 1, step - 1)."""

    def __init__(self, target: str, channels: list[int], encoder: Any, *, gates: bool) -> None:
        super().__init__()
        self.target, self.channels, self.encoder = target, channels, encoder
        self.nodes, self.gates = nn.ModuleDict(), nn.ModuleDict()
        # Both entries start blind to all but the first channel. A network that is handed the curvature
        # at once learns to copy it, clutter and all, and is slow to do better.
        self.colours = nn.Conv2d(len(channels), 3, 1, bias=False)
        self.entry = nn.Conv2d(len(channels), WIDTHS[0], 3, padding=1)
        with torch.no_grad():
            self.colours.weight[:, 0] = 2
            self.colours.weight[:, 1:] = self.entry.weight[:, 1:] = 0
        for level, (width, encoded) in enumerate(
            zip(WIDTHS, [WIDTHS[0], *encoder.feature_info.channels()], strict=True)
        ):
            self.nodes[f"{level}_0"] = nn.Sequential(*_normed(encoded, width, 1), nn.ReLU(inplace=True))
            for step in range(1, len(WIDTHS) - level):
                self.nodes[f"{level}_{step}"] = _block(step * width + WIDTHS[level + 1], width)
                if gates:
                    self.gates[f"{level}_{step}"] = AttentionGate(step * width, WIDTHS[level + 1], width // 2)
        self.heads = nn.ModuleList(nn.Conv2d(WIDTHS[0], 1, 1) for _ in WIDTHS[1:])
        for name, parameter in self.heads.named_parameters():
            if name.endswith("bias"):
                nn.init.constant_(parameter, -2.5)  # Arteries fill about a twelfth of a frame.

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Return the target's logits, and those of the shallower decoders for deep supervision."""
        features = (4 * images[:, self.channels] - 2).contiguous(memory_format=torch.channels_last)
        encoded = [self.entry(features), *self.encoder(self.colours(features))]
        levels = [[self.nodes[f"{level}_0"](maps)] for level, maps in enumerate(encoded)]
        for step in range(1, len(WIDTHS)):
            for level in range(len(WIDTHS) - step):
                node, skipped = f"{level}_{step}", torch.cat(levels[level], 1)
                below = functional.interpolate(
                    levels[level + 1][step - 1], skipped.shape[2:], mode="bilinear"
                )
                if node in self.gates:
                    skipped = self.gates[node](skipped, below)
                levels[level].append(self.nodes[node](torch.cat([skipped, below], 1)))
        *shallow, deepest = (head(top) for head, top in zip(self.heads, levels[0][1:], strict=True))
        return {self.target: deepest} | {f"depth_{depth}": logits for depth, logits in enumerate(shallow, 1)}


def _normed(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def _block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *_normed(inputs, outputs, 3),
        nn.ReLU(inplace=True),
        *_normed(outputs, outputs, 3),
        nn.ReLU(inplace=True),
    )


def build(spec: Network, *, pretrained: bool) -> NestedUNet:
    """The settings `preprocessing`, `angle` and `gates` switch those parts."""
    names = [
        "original",
        "detail",
        *(name for part, names in INPUTS.items() if spec.settings[part] for name in names),
    ]
    channels = [CHANNELS.index(name) for name in names]
    encoder = timm.create_model(
        spec.settings["encoder"], pretrained=pretrained, features_only=True, out_indices=(0, 1, 2)
    )
    return NestedUNet(spec.targets[0].name, channels, encoder, gates=spec.settings["gates"])
