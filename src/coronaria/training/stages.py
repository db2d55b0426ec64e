"""The two stages of an ordinary recipe: train and export a network, then tune, score and write the card."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from coronaria.datasets.samples import Sample
from coronaria.errors import UsageError
from coronaria.models.card import CARD_NAME, Card, Network, TrainingData
from coronaria.models.model import Model, ModelFolder
from coronaria.results.base import Modality
from coronaria.results.stored import write_record
from coronaria.training.bank import Bank, Teacher
from coronaria.training.curves import write_curves
from coronaria.training.device import DEVICE, mixed_precision
from coronaria.training.export import export_network
from coronaria.training.job import Budget, Job
from coronaria.training.loop import History
from coronaria.training.networks import Probabilities
from coronaria.training.scores import card_scores, predict_samples
from coronaria.training.segmenter import Plan, train_segmenter
from coronaria.training.start import Start, begin
from coronaria.training.thresholds import choose_thresholds

FINE_TUNING_RATE = 0.15
"""The share of a plan's learning rate for a network that is trained already."""
TRAINING_SHARE, EXPORT_S = 0.88, 8
"""What is left of a budget goes to the export, the thresholds and the scores."""
PICTURES_PER_SECOND = 1000 if DEVICE.type == "cuda" else 6
"""More than any network trains on; a short run does not decode pictures that it will never draw."""
CALIBRATION_PICTURES = 48


def train_network(
    job: Job,
    spec: Network,
    plan: Plan,
    samples: Sequence[Sample] | None = None,
    *,
    free_axes: Sequence[int] = (),
) -> Network:
    """Train on `samples`, by default the job's training split, and export into `job.out`."""
    start = begin(job, spec)
    bank = fill_bank(job, start, job.samples("train") if samples is None else samples)
    train_and_export(job, start, plan, bank, free_axes=free_axes)
    return start.spec


def fill_bank(job: Job, start: Start, samples: Sequence[Sample]) -> Bank:
    """Decode the samples. Where they leave an inherited target unlabelled, the network teaches itself."""
    if not samples:
        raise UsageError("no image is left to train on; give a set with a training split")
    most = min(len(samples), 64 + job.budget.seconds_left * PICTURES_PER_SECOND / (1 + bool(start.inherited)))
    kept = sorted(random.Random(job.seed).sample(range(len(samples)), int(most)))
    bank = Bank([samples[index] for index in kept], start.spec)
    unlabelled = [name for name in start.inherited if any(name not in each.targets for each in bank.samples)]
    if unlabelled:
        # A picture that is only labelled as a whole, such as "no angiogram", is nothing to learn maps from.
        pupils = [index for index, each in enumerate(bank.samples) if each.targets or not each.picture_labels]
        bank.teach(teacher_of(start.network, start.spec, unlabelled), pupils)
    if "vessel" in bank.taught:
        _trim_boxes(bank)
    return bank


def _trim_boxes(bank: Bank) -> None:
    """A box around a lesion stands for the artery inside it, not for the background in its corners."""
    for index, sample in enumerate(bank.samples):
        if sample.has_boxes("stenosis"):
            labels = bank.labels["stenosis"][index]
            labels[(labels == 1) & (bank.taught["vessel"][index].to(labels.device) < 128)] = 0


def teacher_of(network: nn.Module, spec: Network, targets: Sequence[str]) -> Teacher:
    """Return a function from images to the network's probabilities for those targets."""
    probabilities = Probabilities(network, spec).to(DEVICE).eval()
    wanted = {name + suffix for name in targets for suffix in ("", "_classes", "_present")}

    @torch.no_grad()
    def teach(images: Tensor) -> dict[str, Tensor]:
        with mixed_precision():
            return {name: maps for name, maps in probabilities(images).items() if name in wanted}

    return teach


def train_and_export(
    job: Job, start: Start, plan: Plan, bank: Bank, *, free_axes: Sequence[int] = ()
) -> None:
    train_stage(job, start, plan, bank, job.budget.share(TRAINING_SHARE, reserve_s=EXPORT_S))
    export_start(job, start, bank, free_axes=free_axes)


def train_stage(job: Job, start: Start, plan: Plan, bank: Bank, budget: Budget, name: str = "") -> History:
    """Train in place and write the curves; `name` tells the stages of one network apart."""
    if job.start:
        rate = FINE_TUNING_RATE * plan.optimiser.learning_rate
        plan = replace(plan, optimiser=replace(plan.optimiser, learning_rate=rate, freeze_norms=True))
    history = train_segmenter(
        start.network,
        bank,
        plan,
        budget=budget,
        checkpoint=job.checkpoint(name or start.spec.name),
        seed=job.seed,
        validation=[each for each in job.samples("val") if each.targets],
    )
    write_curves(job.out, name or start.spec.name, history, plan.batch_size)
    return history


def export_start(job: Job, start: Start, bank: Bank, *, free_axes: Sequence[int] = ()) -> None:
    chosen = torch.linspace(0, len(bank) - 1, CALIBRATION_PICTURES).long().unique()
    examples = [{"image": bank.batch(index[None]).images} for index in chosen]
    export_network(start.network, start.spec, job.out, examples, free_axes=free_axes)


def finish(
    job: Job, *, modality: Modality, recipe: str, networks: Sequence[Network], notes: Sequence[str] = ()
) -> Card:
    """Choose thresholds on the validation split, score it and any test split, and write the card."""
    card = Card(name=job.out.resolve().name, modality=modality, recipe=recipe, networks=tuple(networks))
    model = Model((ModelFolder(job.out, card),))
    has_test = bool(job.samples("test"))
    # Tuning and scoring take about twice as long again as the predictions do.
    validation = predict_samples(model, job.samples("val"), job.budget.share(0.12 if has_test else 0.25))
    tuned = choose_thresholds(networks, validation)
    test = predict_samples(model, job.samples("test"), job.budget.share(0.25))
    scores, evidence = card_scores(tuned, validation, test, job.sets)
    card = Card(
        name=card.name,
        modality=modality,
        recipe=recipe,
        networks=tuned,
        started_from=_origin(job, networks),
        training_data=_training_data(job),
        scores=scores,
        evidence=evidence,
        notes=tuple(notes),
    )
    write_record(job.out / CARD_NAME, card, indent=1)
    return card


def _origin(job: Job, networks: Sequence[Network]) -> str:
    if isinstance(job.start, ModelFolder):
        return f"model {job.start.card.name} ({job.start.sha256[:12]})"
    if job.start:
        return job.start.name
    encoders = {each.settings["encoder"] for each in networks if "encoder" in each.settings}
    return f"published weights of {', '.join(sorted(encoders))}" if encoders else "random weights"


def _training_data(job: Job) -> tuple[TrainingData, ...]:
    """The terms of the data behind the starting model go on binding its descendants."""
    own = (
        TrainingData(name=each.name, images=count, labels=each.labels, terms=each.terms)
        for each in job.sets
        if (count := sum(sample.split == "train" for sample in each.samples))
    )
    earlier = job.start.card.training_data if isinstance(job.start, ModelFolder) else ()
    return tuple(dict.fromkeys((*own, *earlier)))
