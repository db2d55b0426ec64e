"""A network that looks twice: broadly with a pretrained encoder, and closely with a few thin layers.

Naming an artery takes the whole tree but few pixels; outlining it takes every pixel but few channels.
Keeping the two apart is what makes the network fast on a CPU.
"""

from dataclasses import dataclass
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from coronaria.models.card import Network


@dataclass(frozen=True, slots=True)
class Settings:
    """The card's `settings`."""

    encoder: str = "resnet18.a1_in1k"
    stages: int = 4
    """How many of the encoder's stages are kept."""
    context_scale: float = 0.75
    """The size at which the encoder sees the picture, relative to the input."""
    channels: int = 1
    detail_width: int = 16
    width: int = 64
    attention_width: int = 192
    attention_layers: int = 3
    """With none, the network is wholly convolutional, takes any size and cannot name classes."""
    drop_path: float = 0.0


def _convolution(inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _resized(features: Tensor, like: Tensor, mode: str = "bilinear") -> Tensor:
    if features.shape[2:] == like.shape[2:]:
        return features
    # Autocast would resize in float32, which doubles the memory traffic of the largest maps.
    with torch.autocast(features.device.type, enabled=False):
        return functional.interpolate(features, like.shape[2:], mode=mode)


class _Attention(nn.Module):
    """Lets every place see every other, and one token for each class see them all."""

    def __init__(self, inputs: int, grid: torch.Size, settings: Settings) -> None:
        super().__init__()
        width = settings.attention_width
        self.project = _convolution(inputs, width, kernel=1)
        self.position = nn.Parameter(0.2 * torch.randn(1, width, *grid))
        self.blocks = nn.Sequential(
            *(
                timm.models.vision_transformer.Block(width, width // 32, mlp_ratio=3, drop_path=0.1)
                for _ in range(settings.attention_layers)
            ),
            nn.LayerNorm(width),
        )

    def forward(self, features: Tensor, queries: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        places = self.project(features) + self.position
        parts = [places.flatten(2).transpose(1, 2), *(each.expand(len(places), -1, -1) for each in queries)]
        seen, *answers = self.blocks(torch.cat(parts, 1)).split([part.shape[1] for part in parts], 1)
        return seen.transpose(1, 2).reshape(places.shape), answers


class _Naming(nn.Module):
    """Each class's token says whether the class is there, and becomes the filter that finds its pixels."""

    def __init__(self, classes: int, settings: Settings) -> None:
        super().__init__()
        self.queries = nn.Parameter(0.5 * torch.randn(classes, settings.attention_width))
        self.filters = nn.Linear(settings.attention_width, settings.width)
        self.pixels = nn.Conv2d(settings.width, settings.width, 1)
        self.present = nn.Linear(settings.attention_width, 1)

    def forward(self, features: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        pixels = self.pixels(features)
        names = self.filters(tokens) @ pixels.flatten(2) * pixels.shape[1] ** -0.5
        return names.unflatten(2, pixels.shape[2:]), self.present(tokens)[..., 0]


class Lean(nn.Module):
    def __init__(self, spec: Network, *, pretrained: bool) -> None:
        super().__init__()
        settings = Settings(**spec.settings)
        thin, width = settings.detail_width, settings.width
        self.context_scale = settings.context_scale
        self.encoder = _encoder(spec, settings, pretrained=pretrained)
        with torch.no_grad():
            *skips, top = self._context(torch.zeros(2, settings.channels, *spec.size), probing=True)
        top_width = settings.attention_width if settings.attention_layers else top.shape[1]
        self.attention = (
            _Attention(top.shape[1], top.shape[2:], settings) if settings.attention_layers else None
        )
        self.top = _convolution(top_width, width, kernel=1)
        self.lateral = nn.ModuleList(_convolution(skip.shape[1], width, kernel=1) for skip in skips)
        self.merge = nn.ModuleList(_convolution(width, width) for _ in skips[1:])

        self.down2 = _convolution(4 * settings.channels, thin)
        self.down4 = nn.Sequential(_convolution(thin, 2 * thin, stride=2), _convolution(2 * thin, 2 * thin))
        self.down8 = _convolution(2 * thin, width, stride=2)
        self.up8 = nn.Sequential(_convolution(width, width), _convolution(width, width))
        self.narrow8 = _convolution(width, 2 * thin, kernel=1)
        self.up4 = nn.Sequential(_convolution(2 * thin, 2 * thin), _convolution(2 * thin, 2 * thin))
        self.narrow4 = _convolution(2 * thin, thin, kernel=1)
        self.up2 = _convolution(thin, thin)

        self.heads = nn.ModuleDict({target.name: _head(thin) for target in spec.targets})
        self.naming = nn.ModuleDict(
            {target.name: _Naming(len(target.classes), settings) for target in spec.targets if target.classes}
        )
        self.picture = nn.ModuleDict({name: nn.Linear(top.shape[1], 1) for name in spec.picture_outputs})

    def _context(self, image: Tensor, *, probing: bool = False) -> list[Tensor]:
        self.encoder.train(self.encoder.training and not probing)
        if self.context_scale != 1:
            image = functional.interpolate(image, scale_factor=self.context_scale, mode="bilinear")
        return list(self.encoder(image))

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        image = 4 * image - 2
        *skips, context = self._context(image)
        outputs = {name: head(context.mean((2, 3))) for name, head in self.picture.items()}
        tokens: list[Tensor] = []
        if self.attention is not None:
            queries = [head.get_parameter("queries") for head in self.naming.values()]
            context, tokens = self.attention(context, queries)
        context = self.top(context)
        for index in reversed(range(len(skips))):
            context = self.lateral[index](skips[index]) + _resized(context, skips[index])
            if index:
                context = self.merge[index - 1](context)

        half = self.down2(functional.pixel_unshuffle(image, 2).contiguous(memory_format=torch.channels_last))
        quarter = self.down4(half)
        eighth = self.down8(quarter)
        eighth = self.up8(eighth + _resized(context, eighth))
        quarter = self.up4(quarter + _resized(self.narrow8(eighth), quarter, "nearest"))
        half = self.up2(half + _resized(self.narrow4(quarter), half, "nearest"))

        outputs |= {name: head(half) for name, head in self.heads.items()}
        for (name, naming), own in zip(self.naming.items(), tokens, strict=True):
            outputs[f"{name}_classes"], outputs[f"{name}_present"] = naming(eighth, own)
        return outputs


def _head(inputs: int) -> nn.Sequential:
    pixels = nn.Conv2d(inputs, 4, 1)
    assert pixels.bias is not None
    nn.init.constant_(pixels.bias, -3)  # Most of a picture is background.
    return nn.Sequential(pixels, nn.PixelShuffle(2))


def _encoder(spec: Network, settings: Settings, *, pretrained: bool) -> nn.Module:
    """Return the encoder's three deepest kept stages, or three evenly spaced blocks of a transformer."""
    options: dict[str, Any] = {"in_chans": settings.channels, "drop_path_rate": settings.drop_path}
    if settings.encoder.startswith("vit_"):
        options["img_size"] = tuple(int(side * settings.context_scale) for side in spec.size)
        depth = 3 * settings.stages
        indices = (depth // 3 - 1, 2 * depth // 3 - 1, depth - 1)
    else:
        # ConvNeXt has no stage at half size, so its stages are numbered one lower.
        last = settings.stages - settings.encoder.startswith("convnext")
        indices = (last - 2, last - 1, last)
    encoder: nn.Module = timm.create_model(
        settings.encoder, pretrained=pretrained, features_only=True, out_indices=indices, **options
    )
    if settings.encoder.startswith("vit_"):
        setattr(encoder, "norm", True)  # noqa: B010  Raw block outputs have a few huge values.
    return encoder


def build(spec: Network, *, pretrained: bool) -> nn.Module:
    return Lean(spec, pretrained=pretrained).train()
