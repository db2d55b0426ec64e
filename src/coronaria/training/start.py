"""The network with which a run begins: a recipe's own, or the one that `--from` names."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from msgspec.structs import replace
from torch import nn

from coronaria.errors import UsageError
from coronaria.models.card import Network, Target
from coronaria.models.model import ModelFolder
from coronaria.training.job import Job
from coronaria.training.networks import build_network
from coronaria.training.weights import load_weights


@dataclass(frozen=True, slots=True)
class Start:
    spec: Network
    network: nn.Module
    inherited: tuple[str, ...] = ()
    """The targets that it knows already."""


def begin(job: Job, spec: Network) -> Start:
    """Build `spec` for the job's targets, size and encoder, or go on from the job's model."""
    if not job.targets and not (job.start and job.unlabelled):
        raise UsageError("this recipe learns outlines, and the data has none; give masks or polygons")
    torch.manual_seed(job.seed)
    if isinstance(job.start, Path):
        raise UsageError(f"--from {job.start}: this recipe goes on from a model folder, not from a file")
    if job.start:
        return _go_on(job, job.start, spec)
    own = {target.name: target for target in spec.targets}
    spec = replace(
        spec,
        size=(job.size, job.size) if job.size else spec.size,
        settings=spec.settings | ({"encoder": job.encoder} if job.encoder else {}),
        targets=_joined({name: own[name] for name in own if name in job.targets}, job.targets),
    )
    return Start(spec, pretrained(spec))


def pretrained(spec: Network) -> nn.Module:
    """Build a network whose encoder has its published weights."""
    try:
        return build_network(spec, pretrained=True)
    except (HfHubHTTPError, LocalEntryNotFoundError, RuntimeError) as error:
        raise UsageError(
            f"no pretrained weights for the encoder {spec.settings.get('encoder', '')} ({error!s:.80}); "
            "check its name in timm and the connection to huggingface.co, or go on --from a model"
        ) from error


def reopen(folder: ModelFolder, spec: Network) -> nn.Module:
    """Build a network and fill it from a model folder."""
    network = build_network(spec, pretrained=False)
    load_weights(network, folder.path / f"{spec.name}.safetensors")
    return network.eval()


def _go_on(job: Job, folder: ModelFolder, wanted: Network) -> Start:
    alike = [each for each in folder.card.networks if each.architecture == wanted.architecture]
    if not alike:
        raise UsageError(f"--from {folder.card.name}: made by recipe {folder.card.recipe}; use that recipe")
    old = next((each for each in alike if each.name == wanted.name), alike[0])
    if job.encoder and job.encoder != old.settings.get("encoder"):
        raise UsageError(f"--encoder {job.encoder}: a model keeps its encoder; leave out --encoder or --from")
    known = {target.name: target for target in old.targets}
    spec = replace(old, targets=_joined(known, job.targets), precision="float32")
    if job.size:
        spec = replace(spec, size=(job.size, job.size))
    return Start(spec, reopen(folder, spec), tuple(known))


def _joined(known: Mapping[str, Target], labelled: Mapping[str, Target]) -> tuple[Target, ...]:
    """Known targets and classes keep their places, since the weights depend on them."""
    targets = {**labelled, **known}
    for name in known.keys() & labelled.keys():
        ids = {category.id for category in known[name].classes}
        added = (category for category in labelled[name].classes if category.id not in ids)
        targets[name] = replace(known[name], classes=(*known[name].classes, *added))
    return tuple(targets[name] for name in dict.fromkeys([*known, *labelled]))
