"""Network architectures: one module for each, with a function `build(spec, *, pretrained)`.

A network takes images from 0 to 1 and returns logits under the output names of the model contract.
"""

from importlib import import_module

from torch import Tensor, nn

from coronaria.models.card import Network


def build_network(spec: Network, *, pretrained: bool) -> nn.Module:
    network: nn.Module = import_module(f"{__name__}.{spec.architecture}").build(spec, pretrained=pretrained)
    return network


class Probabilities(nn.Module):
    """A network as the model contract has it: only the declared outputs, as probabilities."""

    def __init__(self, network: nn.Module, spec: Network) -> None:
        super().__init__()
        self.network = network
        suffixes = ("", "_classes", "_present")
        self.declared = {target.name + suffix for target in spec.targets for suffix in suffixes}
        self.declared.update(spec.picture_outputs)

    def forward(self, *inputs: Tensor) -> dict[str, Tensor]:
        return {
            name: logits.float().softmax(1) if name.endswith("_classes") else logits.float().sigmoid()
            for name, logits in self.network(*inputs).items()
            if name in self.declared
        }
