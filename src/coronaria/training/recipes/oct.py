"""Recipe `oct`: one small polar network, trained on labelled frames and on simulated ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from coronaria.datasets.oct_simulated import FRAMES, NOT_OCT, simulated_set
from coronaria.datasets.samples import Sample
from coronaria.models.card import Network, Target
from coronaria.results.oct import FLAG_OUTPUTS, LUMEN, TARGETS
from coronaria.training.device import DEVICE
from coronaria.training.job import Job
from coronaria.training.loop import Optimiser
from coronaria.training.oct_augmentation import augment
from coronaria.training.oct_edges import edge_loss
from coronaria.training.segmenter import Plan
from coronaria.training.stages import fill_bank, finish, train_and_export
from coronaria.training.start import begin

NETWORK = Network(
    name="oct",
    architecture="walls",
    settings={
        "encoder": "resnet18.a1_in1k",
        "stages": 3,
        "detail_width": 24,
        "attention_width": 96,
        "attention_layers": 2,
        "drop_path": 0.05,
    },
    size=(224, 384),
    layout="polar",
    targets=tuple(
        Target(name=name, category_id=value, threshold=0.5 if name == LUMEN else 0.3, min_area_fraction=3e-5)
        for value, name in enumerate(TARGETS, 1)
    ),
    picture_outputs=FLAG_OUTPUTS,
)
PLAN = Plan(
    augment=augment,
    loss=edge_loss,
    optimiser=Optimiser(learning_rate=2e-3, encoder_rate=0.4),
    batch_size=32 if DEVICE.type == "cuda" else 4,
    epochs=15,
)
MOST_PHANTOMS, MOST_REHEARSED = 12_000, 600
PHANTOMS_PER_SECOND = 8 if DEVICE.type == "cuda" else 0.8
"""Of the whole budget, so that rendering takes a small part of it."""
MANY_PATIENTS = 10
NOT_OCT_SHARE = 0.04


def train(job: Job) -> None:
    start = begin(job, NETWORK)
    labelled = job.samples("train")
    # Phantoms stand in for missing patients. With enough patients, they only rehearse thin caps and flags.
    is_scarce = not start.inherited and len({each.patient or each.name for each in labelled}) < MANY_PATIENTS
    most = MOST_PHANTOMS if is_scarce else MOST_REHEARSED
    count = int(min(most, 8 + PHANTOMS_PER_SECOND * job.budget.seconds_left, job.budget.steps or most))
    phantoms = simulated_set(count, job.seed)
    bank = fill_bank(job, start, [*labelled, *phantoms.samples])
    plan = replace(PLAN, shares=shares(bank.samples, simulated=0.55 if is_scarce else 0.25))
    train_and_export(job, start, plan, bank)
    finish(replace(job, sets=(*job.sets, phantoms)), modality="oct", recipe="oct", networks=[start.spec])


def shares(samples: Sequence[Sample], *, simulated: float) -> dict[str, float]:
    """Return the share of the draws for each source."""
    real = Counter(each.source for each in samples if each.source not in (FRAMES, NOT_OCT))
    own = {source: (1 - simulated - NOT_OCT_SHARE) * count / real.total() for source, count in real.items()}
    return own | {FRAMES: simulated, NOT_OCT: NOT_OCT_SHARE}
