"""A network's weights as float16 safetensors, which load without running a pickle."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from coronaria.errors import InputError
from coronaria.files import write_whole


def save_weights(network: nn.Module, path: Path) -> None:
    # One tensor may go by several names, and is stored under the first.
    distinct = {value.data_ptr(): (name, value) for name, value in reversed(network.state_dict().items())}
    # Vectors are few, and a normalisation's variance can lie outside float16's range.
    tensors = {
        name: (value.half() if value.ndim > 1 and value.is_floating_point() else value).cpu().contiguous()
        for name, value in distinct.values()
    }
    write_whole(path, safetensors.torch.save(tensors))


@torch.no_grad()
def load_weights(network: nn.Module, path: Path) -> None:
    """Fill what the file has. New targets stay as they were built, and so do the rows of new classes."""
    try:
        saved = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: no readable weights to go on from; copy the whole model folder") from error
    for name, value in network.state_dict().items():
        if (old := saved.get(name)) is None:
            continue
        if old.shape == value.shape:
            value.copy_(old)
        elif old.shape[1:] == value.shape[1:]:
            value[: len(old)] = old[: len(value)]
        else:  # The positions of a network that now runs at another size.
            value.copy_(torch.nn.functional.interpolate(old.float(), value.shape[2:], mode="bicubic"))
