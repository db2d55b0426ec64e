"""ASCARIS's segmenter: a nested U-Net (Zhou et al., 2018) with a gate on every skip connection."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from coronaria.filters.steps.ascaris import CHANNELS
from coronaria.models.card import Network

WIDTHS = (16, 32, 64, 128)

INPUTS = {"preprocessing": ("denoised", "curvature", "masked"), "angle": ("angle_cosine", "angle_sine")}
"""The channels that each setting adds to the original picture."""


class AttentionGate(nn.Module):
    """Weighs the skipped features, pixel by pixel, by what the coarser decoder sees there."""

    def __init__(self, skipped: int, gating: int, inner: int) -> None:
        super().__init__()
        self.skipped, self.gating = _normed(skipped, inner, 1), _normed(gating, inner, 1)
        self.coefficient = _normed(inner, 1, 1)

    def forward(self, skipped: Tensor, gating: Tensor) -> Tensor:
        weight: Tensor = self.coefficient((self.skipped(skipped) + self.gating(gating)).relu()).sigmoid()
        return skipped * weight


class NestedUNet(nn.Module):
    """Node (level, step) joins all earlier nodes of its level with node (level + 1, step - 1)."""

    def __init__(self, target: str, channels: list[int], *, gates: bool) -> None:
        super().__init__()
        self.target, self.channels = target, channels
        self.nodes, self.gates = nn.ModuleDict(), nn.ModuleDict()
        for level, width in enumerate(WIDTHS):
            self.nodes[f"{level}_0"] = _block(WIDTHS[level - 1] if level else len(channels), width)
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
        levels: list[list[Tensor]] = []
        for level in range(len(WIDTHS)):
            features = self.nodes[f"{level}_0"](functional.max_pool2d(features, 2) if level else features)
            levels.append([features])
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
    """It has no pretrained weights. The settings `preprocessing`, `angle` and `gates` switch those parts."""
    names = ["original", *(name for part, names in INPUTS.items() if spec.settings[part] for name in names)]
    channels = [CHANNELS.index(name) for name in names]
    return NestedUNet(spec.targets[0].name, channels, gates=spec.settings["gates"])
