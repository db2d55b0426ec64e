"""A trained network into a model folder."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from coronaria.files import write_whole
from coronaria.models.card import Network
from coronaria.training.networks import Probabilities
from coronaria.training.weights import save_weights


def export_network(
    network: nn.Module,
    spec: Network,
    out: Path,
    examples: Sequence[Mapping[str, Tensor]],
    *,
    free_axes: Sequence[int] = (),
) -> None:
    """Write the graph and the weights.

    Each example is one input by name, with a batch of 1; the first shapes the graph, and all calibrate it
    when `spec.precision` is int8. `free_axes` of the image may have any length.
    """
    save_weights(network, out / f"{spec.name}.safetensors")
    inputs = {name: value.cpu() for name, value in examples[0].items()}
    module = Probabilities(network, spec).cpu().eval()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"), torch.no_grad():
        graph = Path(folder) / "graph.onnx"
        # The tracing exporter takes seconds where the other takes a minute, and records no source paths.
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            graph,
            input_names=list(inputs),
            output_names=list(module(*inputs.values())),
            dynamic_axes={"image": {axis: f"axis{axis}" for axis in free_axes}},
            opset_version=18,
            dynamo=False,
        )
        if spec.precision == "int8":
            _quantise(graph, examples)
        write_whole(out / f"{spec.name}.onnx", graph.read_bytes())


def _quantise(graph: Path, examples: Sequence[Mapping[str, Tensor]]) -> None:
    """Quantise the convolutions, but for those that give an output, where a rounding would show."""
    import coronaria.models.runtime  # noqa: F401  Turns the runtime's usage reports off before it loads.

    # isort: split
    import onnx
    from onnxruntime import quantization

    class Examples:
        def __init__(self) -> None:
            self.remaining: Iterator[Mapping[str, Tensor]] = iter(examples)

        def get_next(self) -> dict[str, Any] | None:
            return {name: value.cpu().numpy() for name, value in next(self.remaining, {}).items()} or None

    quantization.quant_pre_process(graph, graph, skip_symbolic_shape=True)
    exact = ("heads.", "naming.", "/blocks/")
    nodes = onnx.load(graph).graph.node
    logging.disable(logging.WARNING)
    try:
        quantization.quantize_static(
            graph,
            graph,
            Examples(),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Resize"],
            nodes_to_exclude=[node.name for node in nodes if any(part in node.name for part in exact)],
            per_channel=True,
            reduce_range=True,  # Full-range weights overflow on processors without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
    finally:
        logging.disable(logging.NOTSET)
