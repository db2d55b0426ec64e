"""The U-Net that nnU-Net planned, with its normalisation, under the model contract."""

from math import prod

from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
from torch import Tensor, nn
from torch.nn import functional

from coronaria.models.card import Network


class Planned(nn.Module):
    """`settings` is the `architecture` of nnU-Net's plans."""

    def __init__(self, spec: Network) -> None:
        super().__init__()
        plan = spec.settings
        self.targets = [target.name for target in spec.targets]
        self.multiples = [prod(strides) for strides in zip(*plan["arch_kwargs"]["strides"], strict=True)]
        self.unet = get_network_from_plans(
            plan["network_class_name"],
            plan["arch_kwargs"],
            plan["_kw_requires_import"],
            input_channels=1,
            output_channels=len(self.targets),
            deep_supervision=True,
        )

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        rows, columns = image.shape[2:]
        centred = image - image.mean((2, 3), keepdim=True)
        scaled = centred / (centred.square().mean((2, 3), keepdim=True).sqrt() + 1e-6)
        below, beside = (
            step - side % step for side, step in zip((rows, columns), self.multiples, strict=True)
        )
        logits = self.unet(functional.pad(scaled, (0, beside, 0, below)))[0][:, :, :rows, :columns]
        return {name: logits[:, index : index + 1] for index, name in enumerate(self.targets)}


def build(spec: Network, *, pretrained: bool) -> nn.Module:
    return Planned(spec)
