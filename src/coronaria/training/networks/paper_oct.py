"""The OCT paper's three architectures, as segmentation-models-pytorch builds them."""

import segmentation_models_pytorch as smp
from torch import Tensor, nn

from coronaria.models.card import Network

ARCHITECTURES = {"U-Net": smp.Unet, "MA-Net": smp.MAnet, "DeepLabV3+": smp.DeepLabV3Plus}


class PaperNetwork(nn.Module):
    def __init__(self, spec: Network, *, pretrained: bool) -> None:
        super().__init__()
        self.names = [target.name for target in spec.targets]
        self.body = ARCHITECTURES[spec.settings["decoder"]](
            encoder_name=f"tu-{spec.settings['encoder']}",
            encoder_weights=pretrained or None,
            in_channels=1,
            classes=len(self.names),
        )

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        return dict(zip(self.names, self.body(4 * image - 2).split(1, dim=1), strict=True))


def build(spec: Network, *, pretrained: bool) -> nn.Module:
    return PaperNetwork(spec, pretrained=pretrained).train()
