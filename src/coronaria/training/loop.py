"""The one training loop: seeded, timed, averaged, and resumed after a kill."""

import copy
import io
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from coronaria.files import write_whole
from coronaria.training.device import DEVICE, mixed_precision
from coronaria.training.job import Budget

CHECKPOINT_EVERY_S = 30
CURVE_POINTS = 100
VALIDATIONS = 5
LOG_LINES = 10
"""Of progress, where there is no terminal to draw a bar on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Optimiser:
    """AdamW, warmed up and then lowered along a cosine."""

    learning_rate: float = 1e-3
    encoder_rate: float = 1.0
    """The share of the rate that parameters under `encoder.` get."""
    weight_decay: float = 0.05
    beta2: float = 0.99
    max_gradient: float = 2.0
    average: bool = True
    """End on an average of the weights over about the last tenth of the run."""
    freeze_norms: bool = False
    """Keep batch normalisation's statistics, as a few small batches would spoil them."""


@dataclass(slots=True)
class History:
    steps: int = 0
    progress: float = 0.0
    loss: list[tuple[int, float]] = field(default_factory=list)
    validation: list[tuple[int, float]] = field(default_factory=list)


def fit(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    *,
    budget: Budget,
    checkpoint: Path,
    optimiser: Optimiser,
    seed: int = 0,
    validate: Callable[[], float] | None = None,
    after_step: Callable[[History], None] | None = None,
) -> History:
    """Train `network` in place, going on from `checkpoint` if it exists, and leave it in eval mode.

    `next_loss` draws a batch with torch's own generator, which is seeded anew at every step, so a resumed
    run draws what an unbroken one would. It runs under autocast. `validate` only feeds the curves.
    """
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = copy.deepcopy(network.state_dict())
    adam = _adam(network, optimiser)
    history = History()
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        network.load_state_dict(saved["network"])
        adam.load_state_dict(saved["adam"])
        average, history = saved["average"], History(*saved["history"])

    def save() -> None:
        record = [history.steps, history.progress, history.loss, history.validation]
        state = {"network": network.state_dict(), "adam": adam.state_dict(), "average": average}
        torch.save({**state, "history": record}, buffer := io.BytesIO())
        write_whole(checkpoint, buffer.getvalue())

    floating = [name for name, value in average.items() if value.is_floating_point()]
    live, averaged = ([state[name] for name in floating] for state in (network.state_dict(), average))
    started = saved_at = time.monotonic()
    resumed_at, seconds = history.progress, max(budget.seconds_left, 1e-3)
    losses: list[Tensor] = []
    _set_training(network, optimiser)
    console = Console(stderr=True, markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(checkpoint.stem, total=1)
        while history.progress < 1:
            torch.manual_seed(seed * 1_000_003 + history.steps)
            warm = min(1, max(history.progress / 0.04, (history.steps + 1) / 300))
            for group in adam.param_groups:
                group["lr"] = group["peak"] * warm * (0.51 + 0.49 * math.cos(math.pi * history.progress))
            with mixed_precision():
                loss = next_loss()
            adam.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), optimiser.max_gradient)
            adam.step()
            history.steps += 1
            torch._foreach_lerp_(averaged, live, min(1, 10 / history.steps))
            losses.append(loss.detach())

            before, now = history.progress, time.monotonic()
            by_steps = history.steps / budget.steps if budget.steps else 0
            history.progress = min(1, max(by_steps, resumed_at + (now - started) / seconds))
            if _passes_a_mark(before, history.progress, CURVE_POINTS):
                history.loss.append((history.steps, torch.stack(losses).mean().item()))
                losses.clear()
                status = f"{checkpoint.stem}: loss {history.loss[-1][1]:.3f}"
                bar.update(task, completed=history.progress, description=status)
                if bar.disable and _passes_a_mark(before, history.progress, LOG_LINES):
                    console.print(f"{status} at {history.progress:.0%}, step {history.steps}")
            if validate and _passes_a_mark(before, history.progress, VALIDATIONS):
                network.eval()
                with torch.no_grad(), mixed_precision():
                    history.validation.append((history.steps, validate()))
                _set_training(network, optimiser)
            if after_step:
                after_step(history)
            if history.progress == 1 or now - saved_at > CHECKPOINT_EVERY_S:
                save()
                saved_at = now
    if optimiser.average:
        network.load_state_dict(average)
    network.eval()
    return history


def _passes_a_mark(before: float, progress: float, marks: int) -> bool:
    return int(progress * marks) > int(before * marks)


def _adam(network: nn.Module, optimiser: Optimiser) -> torch.optim.AdamW:
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            groups.setdefault((name.startswith("encoder."), parameter.ndim > 1), []).append(parameter)
    settings: list[dict[str, Any]] = [
        {
            "params": parameters,
            "peak": optimiser.learning_rate * (optimiser.encoder_rate if in_encoder else 1),
            "weight_decay": optimiser.weight_decay if decays else 0,
        }
        for (in_encoder, decays), parameters in groups.items()
    ]
    return torch.optim.AdamW(settings, betas=(0.9, optimiser.beta2), fused=True)


def _set_training(network: nn.Module, optimiser: Optimiser) -> None:
    network.train()
    for module in network.modules():
        if optimiser.freeze_norms and isinstance(module, nn.BatchNorm2d):
            module.eval()
