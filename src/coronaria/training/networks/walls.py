"""A network that places three edges on every A-line: the lumen's, the cap's and the lipid's far one.

Choosing one depth for each edge, rather than a class for each pixel, keeps the lumen whole across the guide
wire's shadow, keeps the layers in order, and places a thin cap's edges to a fraction of a pixel.
"""

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from coronaria.models.card import Network, Target
from coronaria.results.oct import CAP, LIPID, LUMEN, VASA
from coronaria.training.networks.lean import Lean

EDGES = ("wall", "cap_end", "core_end")
PLAQUE = "plaque"
_SMALLEST = 1e-5


class Walls(Lean):
    """Beside the targets of a polar picture it returns `EDGES`, as logits over the depth, and `PLAQUE`."""

    def __init__(self, spec: Network, *, pretrained: bool) -> None:
        further = [target for target in spec.targets if target.name not in (LUMEN, CAP, LIPID, VASA)]
        heads = (*(Target(name=name) for name in (*EDGES, PLAQUE, VASA)), *further)
        super().__init__(replace(spec, targets=heads), pretrained=pretrained)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = super().forward(image)
        with torch.autocast(image.device.type, enabled=False):
            chances = [outputs[name].float().softmax(3) for name in EDGES]
            # An edge at column k has k columns before it.
            wall, cap_end, core_end = (chance.cumsum(3) for chance in chances)
            outputs[PLAQUE] = (outputs[PLAQUE].float() * chances[1].detach()).sum(3, keepdim=True) + 2
            plaque = outputs[PLAQUE].sigmoid()
            layers = {
                LUMEN: 1 - wall,
                CAP: plaque * wall * (1 - cap_end),
                LIPID: plaque * cap_end * (1 - core_end),
            }
            return outputs | {name: _logit(layer) for name, layer in layers.items()}


def _logit(probability: Tensor) -> Tensor:
    kept = probability.clamp(_SMALLEST, 1 - _SMALLEST)
    return (kept / (1 - kept)).log()


def build(spec: Network, *, pretrained: bool) -> nn.Module:
    return Walls(spec, pretrained=pretrained).train()
