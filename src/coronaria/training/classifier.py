"""Training the VGG-16 classifier: its top on maps that are computed once, then all of it if time allows."""

import time
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from coronaria.pipeline.classifier import ABNORMAL
from coronaria.training.bank import Bank
from coronaria.training.curves import write_curves
from coronaria.training.device import DEVICE, mixed_precision
from coronaria.training.geometry import Geometry, move
from coronaria.training.job import Budget, Job
from coronaria.training.looks import Look, vary_look
from coronaria.training.loop import Optimiser, fit
from coronaria.training.networks.vgg_attention import VggAttention

GEOMETRY = Geometry(
    zoom=(0.85, 1.2), stretch=0.08, shift=0.06, elastic=0, turn_chance=1, padding="reflection"
)
LOOK = Look(gamma=0.4, contrast=(0.7, 1.15), shading=0.08, noise=0.02)
OPTIMISER = Optimiser(learning_rate=5e-4, encoder_rate=0.1)
BATCH_SIZE = 32 if DEVICE.type == "cuda" else 16
TOP_EPOCHS, WHOLE_EPOCHS = 4, 12
FEWEST_STEPS = 100
MOST_KEPT_MAPS = 5000
KEEPING_SHARE = 0.55
WHOLE_COST = 3
"""The time of one example in training all of the network, in times that of computing its maps."""


def fit_classifier(network: VggAttention, bank: Bank, features: Tensor, job: Job, budget: Budget) -> None:
    """Train in place. The second stage needs time for one pass over the examples, or it is left out."""
    network.to(DEVICE).eval()
    abnormal, started = bank.picture[ABNORMAL], time.monotonic()
    batches = torch.arange(min(len(bank), MOST_KEPT_MAPS)).split(BATCH_SIZE)
    with torch.no_grad(), mixed_precision():
        timely = budget.share(KEEPING_SHARE).within(batches, at_least=1)
        maps = torch.cat([network.early(bank.batch(each).images).half().cpu() for each in timely])
    whole_pass_s = WHOLE_COST * (time.monotonic() - started) * len(bank) / len(maps)

    def top(chosen: Tensor) -> dict[str, Tensor]:
        return network.late(maps[chosen].to(DEVICE).float(), features[chosen])

    def whole(chosen: Tensor) -> dict[str, Tensor]:
        with torch.autocast(DEVICE.type, enabled=False):
            grey, mask = move(bank.batch(chosen), GEOMETRY).images.split(1, dim=1)
            images = torch.cat([vary_look(grey, LOOK), mask], 1)
        return network.forward(images, features[chosen])

    def stage(name: str, predict: Callable[[Tensor], dict[str, Tensor]], count: int, epochs: int) -> None:
        # Both classes are drawn equally often, so that a probability of a half parts them.
        classes = abnormal[:count].flatten().long().cpu()
        odds = 1 / classes.bincount()[classes]

        def next_loss() -> Tensor:
            chosen = odds.multinomial(BATCH_SIZE, replacement=True)
            return functional.binary_cross_entropy_with_logits(
                predict(chosen)[ABNORMAL].float(), abnormal[chosen]
            )

        own = replace(budget, steps=budget.steps or max(FEWEST_STEPS, epochs * count // BATCH_SIZE))
        history = fit(
            network,
            next_loss,
            budget=own,
            checkpoint=job.checkpoint(name),
            optimiser=OPTIMISER,
            seed=job.seed,
        )
        write_curves(job.out, name, history, BATCH_SIZE)

    stage("top", top, len(maps), TOP_EPOCHS)
    if budget.seconds_left > whole_pass_s:
        stage("whole", whole, len(bank), WHOLE_EPOCHS)
