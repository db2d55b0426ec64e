"""ASCARIS's classifier: VGG-16 with spatial attention, and the three feature groups weighted by attention."""

import timm
import torch
from torch import Tensor, nn

from coronaria.filters.features import GROUPS, NAMES
from coronaria.models.card import Network

ENCODER = "vgg16.tv_in1k"
AFTER_FOURTH_POOL = 24
"""The index, among VGG-16's convolutional layers, at which the paper puts its attention."""

FROZEN_LAYERS = 10
"""The first two blocks find edges in any picture, and training them would cost a third more."""

CHANNELS, EMBEDDING = 512, 64
IMAGENET_MEAN, IMAGENET_DEVIATION = 0.45, 0.226


class VggAttention(nn.Module):
    feature_mean: Tensor
    feature_deviation: Tensor

    def __init__(self, output: str, encoder: nn.Sequential) -> None:
        super().__init__()
        self.output, self.encoder = output, encoder
        encoder[:FROZEN_LAYERS].requires_grad_(False)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)
        nn.init.zeros_(self.spatial.weight)  # Even attention at first keeps ImageNet's features as they are.
        self.pooled = nn.Sequential(
            nn.LayerNorm(2 * CHANNELS), nn.Linear(2 * CHANNELS, 4 * EMBEDDING), nn.ReLU()
        )
        self.groups = nn.ModuleList(
            nn.Sequential(nn.Linear(len(names), EMBEDDING), nn.Tanh()) for names in GROUPS.values()
        )
        self.query = nn.Linear(4 * EMBEDDING, EMBEDDING)
        self.dense = nn.Sequential(
            nn.Dropout(0.5), nn.Linear(5 * EMBEDDING, 2 * EMBEDDING), nn.ReLU(), nn.Linear(2 * EMBEDDING, 2)
        )
        self.register_buffer("feature_mean", torch.zeros(len(NAMES)))
        self.register_buffer("feature_deviation", torch.ones(len(NAMES)))

    def standardise_on(self, features: Tensor) -> None:
        """Take each feature's mean and spread from the training set."""
        self.feature_mean.copy_(features.nanmean(0).nan_to_num())
        spread = (features - features.nanmean(0)).square().nanmean(0).sqrt()
        self.feature_deviation.copy_(spread.nan_to_num(1).clamp(min=1e-3))

    def forward(self, regions: Tensor, features: Tensor) -> dict[str, Tensor]:
        """`regions` holds the picture and its vessel mask; `features` those of Table 2, NaN if undefined."""
        return self.late(self.early(regions), features)

    def early(self, regions: Tensor) -> Tensor:
        """Return the maps of the fourth pooling layer, which are nine tenths of the work."""
        grey, mask = regions.split(1, dim=1)
        colours = (torch.cat([grey * mask, grey, grey], 1) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        maps: Tensor = self.encoder[:AFTER_FOURTH_POOL](colours)
        return maps

    def late(self, maps: Tensor, features: Tensor) -> dict[str, Tensor]:
        pools = torch.cat([maps.mean(1, keepdim=True), maps.amax(1, keepdim=True) / 16], 1)
        maps = self.encoder[AFTER_FOURTH_POOL:](maps * 2 * self.spatial(pools).sigmoid())
        seen = self.pooled(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1))

        known = torch.where(features.isnan(), self.feature_mean, features)
        scores = ((known - self.feature_mean) / self.feature_deviation).clamp(-4, 4)
        parts = scores.split([len(names) for names in GROUPS.values()], 1)
        groups = torch.stack([embed(part) for embed, part in zip(self.groups, parts, strict=True)], 1)
        weights = (groups @ self.query(seen)[..., None] / EMBEDDING**0.5).softmax(1)
        normal, abnormal = self.dense(torch.cat([seen, (weights * groups).sum(1)], 1)).split(1, dim=1)
        # The contract's sigmoid of this difference is the softmax over the two classes.
        return {self.output: abnormal - normal}


def build(spec: Network, *, pretrained: bool) -> VggAttention:
    encoder = timm.create_model(ENCODER, pretrained=pretrained, features_only=True)
    return VggAttention(spec.picture_outputs[0], nn.Sequential(*encoder.children()))
