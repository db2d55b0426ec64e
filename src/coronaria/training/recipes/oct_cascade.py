"""Recipe `oct-cascade`: the OCT paper's three architectures in its three series, and its cascade of two."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from coronaria.datasets.samples import UNKNOWN, Sample
from coronaria.errors import UsageError
from coronaria.evaluation.oct import overlap
from coronaria.evaluation.oct_comparison import (
    CASCADE,
    RUNS,
    SERIES,
    FrameScore,
    Run,
    RunScores,
    pool_folds,
    write_comparison,
)
from coronaria.models.card import Network, Target
from coronaria.results.oct import TARGETS, VASA
from coronaria.training.bank import Bank, Batch
from coronaria.training.curves import write_curves
from coronaria.training.device import DEVICE
from coronaria.training.export import export_network
from coronaria.training.geometry import Geometry, move
from coronaria.training.job import Budget, Job
from coronaria.training.looks import Look, vary_look
from coronaria.training.loop import Optimiser
from coronaria.training.segmenter import Plan, train_segmenter
from coronaria.training.stages import fill_bank, finish, teacher_of
from coronaria.training.start import Start, begin

SIZE, ENCODER, EPOCHS, BATCH_SIZE, LEARNING_RATE, SMOOTHING = 1024, "resnet50.a1_in1k", 175, 8, 1e-4, 1e-7
"""From the paper's section 3."""
SHORT_RUN_RATE = 6e-4
"""The paper's rate needs the paper's 175 epochs."""
COMPARISON_S = 600
"""With less time than this, only the cascade's own two networks are trained."""
_GEOMETRY = Geometry(turn_chance=1, zoom=(0.65, 1.15), stretch=0.1, shift=0.04, elastic=0.015)
_FAINT_LOOK = Look(gamma=0.12, contrast=(0.9, 1.1), shading=0, sharpness=(-0.3, 0.3), noise=0.01)
_MOST_SCORED = 2000


def train(job: Job) -> None:
    compares = job.budget.seconds_left >= COMPARISON_S
    runs = [run for run in (RUNS if compares else CASCADE) if job.targets.keys() & set(SERIES[run.series])]
    if not runs:
        raise UsageError(
            f"recipe oct-cascade needs labels of {', '.join(TARGETS)}; name yours with --classes"
        )
    bank, networks, scores, held_out = None, [], [], _held_out(job)
    for number, run in enumerate(runs):
        # Networks that are compared get the same time. Otherwise the first, with the lumen, gets most.
        fraction = 1 / (len(runs) - number) if compares or number else 0.7
        part = replace(job, budget=job.budget.share(fraction, reserve_s=10))
        start = begin_run(part, run)
        bank = bank or bank_of_all_targets(job, start)
        steps = train_run(part, run, start, bank)
        if run in CASCADE:
            export_network(
                start.network, start.spec, job.out, [{"image": bank.batch(torch.tensor([0])).images}]
            )
            networks.append(start.spec)
        if compares:
            scores.append(RunScores(run, steps, tuple(score_run(start.network, start.spec, held_out))))
    if compares:
        write_comparison(job.out, scores)
    notes = (
        [] if compares else [f"Under {COMPARISON_S // 60} minutes, the other seven networks are not trained."]
    )
    finish(job, modality="oct", recipe="oct-cascade", networks=networks, notes=notes)


def join_folds(folders: Sequence[Path], out: Path) -> None:
    pool_folds(folders, out)


def begin_run(job: Job, run: Run) -> Start:
    wanted = SERIES[run.series]
    spec = Network(
        name=run.name,
        architecture="paper_oct",
        settings={"decoder": run.architecture, "encoder": ENCODER},
        size=(SIZE, SIZE),
        layout="disc",
        targets=tuple(Target(name=name, category_id=TARGETS.index(name) + 1) for name in wanted),
    )
    sets = tuple(
        replace(each, targets=tuple(t for t in each.targets if t.name in wanted)) for each in job.sets
    )
    # An earlier cascade holds only its own two networks.
    return begin(replace(job, sets=sets, start=job.start if run in CASCADE else None), spec)


def bank_of_all_targets(job: Job, start: Start) -> Bank:
    """Decode the frames once for all the networks."""
    spec = Network(
        name="all",
        architecture="",
        size=start.spec.size,
        layout=start.spec.layout,
        targets=tuple(Target(name=name) for name in TARGETS),
    )
    return fill_bank(job, Start(spec, start.network), job.samples("train"))


def train_run(job: Job, run: Run, start: Start, bank: Bank) -> int:
    """Train one network on its series' frames, and return its steps."""
    present = {
        name: torch.stack([(each == 1).any() for each in labels]) for name, labels in bank.labels.items()
    }
    chosen = torch.stack(list(present.values())).sum(0) >= (2 if run.series == 2 else 0)
    if run.series == 3:
        chosen = present[VASA]
    kept = (chosen | ~chosen.any()).tolist()
    own = copy.copy(bank)
    own.spec = start.spec
    own.labels = {target.name: bank.labels[target.name] for target in start.spec.targets}
    own.samples = [replace(each, source=str(keep)) for each, keep in zip(bank.samples, kept, strict=True)]

    is_whole = job.budget == Budget()
    batch_size = BATCH_SIZE if DEVICE.type == "cuda" or start.spec.size[0] <= 128 else 2
    plan = Plan(
        augment=_augment,
        loss=dice_loss,
        optimiser=Optimiser(
            learning_rate=LEARNING_RATE if is_whole else SHORT_RUN_RATE, weight_decay=0, average=False
        ),
        batch_size=batch_size,
        shares={"True": 1, "False": 0},
    )
    budget = Budget(steps=max(1, EPOCHS * sum(kept) // batch_size)) if is_whole else job.budget.share(0.75)
    history = train_segmenter(
        start.network, own, plan, budget=budget, checkpoint=job.checkpoint(run.name), seed=job.seed
    )
    write_curves(job.out, run.name, history, batch_size)
    return history.steps


def dice_loss(logits: dict[str, Tensor], batch: Batch) -> Tensor:
    losses = []
    for name, labels in batch.labels.items():
        found, true = logits[name].float().sigmoid() * (labels != UNKNOWN), labels == 1
        losses.append(1 - (2 * (found * true).sum() + SMOOTHING) / (found.sum() + true.sum() + SMOOTHING))
    return torch.stack(losses).mean()


def _augment(batch: Batch) -> Batch:
    """The paper found that every change of geometry helps, and strong changes of look do harm."""
    moved = move(batch, _GEOMETRY)
    return replace(moved, images=torch.lerp(moved.images, vary_look(moved.images, _FAINT_LOOK), 0.3))


def _held_out(job: Job) -> list[Sample]:
    """No threshold is chosen for the comparison, so without a test split the validation split serves."""
    samples = job.samples("test") or job.samples("val")
    most = int(min(_MOST_SCORED, 8 + job.budget.seconds_left / 10)) if DEVICE.type == "cpu" else _MOST_SCORED
    return samples[:: 1 + len(samples) // most]


def score_run(network: nn.Module, spec: Network, samples: Sequence[Sample]) -> Iterator[FrameScore]:
    """Compare masks at a threshold of 0.5, on the network's own grid, as the paper does."""
    predict = teacher_of(network, spec, TARGETS)
    for sample in samples:
        batch = Bank([sample], spec).batch(torch.tensor([0]))
        found = predict(batch.images)
        overlaps = {
            name: overlap((found[name] >= 0.5).cpu().numpy(), labels.cpu().numpy())
            for name, labels in batch.labels.items()
        }
        yield FrameScore(sample.patient or sample.name, sample.centre, overlaps)
