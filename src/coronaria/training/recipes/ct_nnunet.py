"""Recipe `ct-nnunet`: the paper's two models, vessel with stenosis and vessel with vulnerable plaque."""

import random
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from coronaria.datasets.ct import TARGETS
from coronaria.datasets.samples import Sample, Split
from coronaria.errors import UsageError
from coronaria.models.card import Network
from coronaria.training.curves import write_curves
from coronaria.training.device import DEVICE
from coronaria.training.export import export_network
from coronaria.training.job import CHECKPOINTS, Budget, Job
from coronaria.training.loop import Optimiser, fit
from coronaria.training.networks import build_network
from coronaria.training.nnunet_folders import prepare_trainer, rooted_in
from coronaria.training.recipes.ct import NETWORK
from coronaria.training.stages import EXPORT_S, TRAINING_SHARE, finish

LESIONS = ("stenosis", "plaque")
PAPER_STEPS = 1000 * 250
"""A thousand epochs as nnU-Net counts them."""
OPTIMISER = Optimiser(learning_rate=2e-3, weight_decay=3e-5, max_gradient=12)
PREPARING_SHARE = 0.12


def train(job: Job) -> None:
    if job.start or job.encoder:
        raise UsageError("nnU-Net plans its own network; leave out --from and --encoder, or take recipe ct")
    labelled = {
        name for sample in job.samples("train") if "lumen" in sample.targets for name in sample.targets
    }
    if not labelled:
        raise UsageError("the data labels no lumen; add lumen masks, and stenosis or plaque beside them")
    lesions = [name for name in LESIONS if name in labelled] or ["lumen"]
    networks = [
        _train_one(
            job, lesion, job.budget.share(TRAINING_SHARE / (len(lesions) - done), reserve_s=2 * EXPORT_S)
        )
        for done, lesion in enumerate(lesions)
    ]
    plan = (
        "a narrower network and smaller patches than its default"
        if DEVICE.type == "cpu"
        else "its default plan"
    )
    finish(job, modality="ct", recipe="ct-nnunet", networks=networks, notes=[f"nnU-Net 2D, with {plan}."])


def _train_one(job: Job, lesion: str, budget: Budget) -> Network:
    targets = tuple(target for target in TARGETS if target.name in ("lumen", lesion))
    spec = replace(NETWORK, name=lesion, architecture="nnunet", targets=targets)
    preparing = budget.share(PREPARING_SHARE)

    def samples(split: Split) -> Iterable[Sample]:
        own = [each for each in job.samples(split) if each.targets >= {"lumen", lesion}]
        return preparing.within(random.Random(job.seed).sample(own, len(own)))

    np.random.seed(job.seed)
    torch.manual_seed(job.seed)
    # The folders hold the users' pictures, so they go with the checkpoints when the run ends.
    with rooted_in(job.out / CHECKPOINTS / lesion):
        trainer = prepare_trainer(samples("train"), samples("val"), spec, job.size)
    spec = replace(spec, settings=trainer.configuration_manager.configuration["architecture"])
    network = build_network(spec, pretrained=False)

    def loss(batches: Iterator[dict[str, Tensor]]) -> Tensor:
        with torch.autocast(DEVICE.type, enabled=False):
            batch = next(batches)
        logits = network.get_submodule("unet")(batch["data"].to(DEVICE))
        found: Tensor = trainer.loss(
            [each.float() for each in logits], [each.to(DEVICE) for each in batch["target"]]
        )
        return found

    history = fit(
        network,
        lambda: loss(trainer.dataloader_train),
        budget=Budget(steps=PAPER_STEPS) if budget == Budget() else budget,
        checkpoint=job.checkpoint(lesion),
        optimiser=OPTIMISER,
        seed=job.seed,
        validate=lambda: -float(np.mean([loss(trainer.dataloader_val).item() for _ in range(4)])),
    )
    write_curves(job.out, lesion, history, trainer.batch_size)
    export_network(network, spec, job.out, [{"image": torch.rand(1, 1, *spec.size)}], free_axes=(2, 3))
    return spec
