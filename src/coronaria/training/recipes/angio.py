"""Recipe `angio`: one network for vessels, named segments and lesions."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from coronaria.datasets.angio_simulated import impostor_set, phantom_set
from coronaria.datasets.classes import NAMED_SEGMENTS, STENOSIS, VESSEL
from coronaria.datasets.samples import Sample
from coronaria.models.card import Network
from coronaria.training.angio_augmentation import augment_angiograms
from coronaria.training.job import Job
from coronaria.training.loop import Optimiser
from coronaria.training.segmenter import Plan
from coronaria.training.stages import fill_bank, finish, train_and_export
from coronaria.training.start import Start, begin

NETWORK = Network(
    name="angio",
    architecture="lean",
    settings={"encoder": "resnet18.a1_in1k", "drop_path": 0.05},
    size=(512, 512),
    targets=(
        VESSEL,
        NAMED_SEGMENTS,
        msgspec.structs.replace(STENOSIS, core_threshold=0.95, min_area_fraction=2e-4),
    ),
)
PLAN = Plan(augment=augment_angiograms, optimiser=Optimiser(learning_rate=1.2e-3, encoder_rate=0.6))
TRANSFORMER_RATE = 0.06
"""A pretrained transformer forgets at the rate that suits a convolutional encoder."""
REHEARSED_SHARE = 0.08


def train(job: Job) -> None:
    start = begin(job, NETWORK)
    bank = fill_bank(job, start, with_rehearsal(start, job.samples("train")))
    train_and_export(job, start, plan_for(start.spec), bank)
    finish(job, modality="angio", recipe="angio", networks=[start.spec])


def plan_for(spec: Network) -> Plan:
    if spec.settings["encoder"].startswith("vit_"):
        return replace(PLAN, optimiser=replace(PLAN.optimiser, encoder_rate=TRANSFORMER_RATE))
    return PLAN


def with_rehearsal(start: Start, samples: Sequence[Sample]) -> list[Sample]:
    """Add some other pictures and phantoms, so that a network which can tell an angiogram still can."""
    if "coronary" not in start.spec.picture_outputs:
        return [*samples]
    count = min(200, max(3, round(REHEARSED_SHARE * len(samples))))
    return [*samples, *impostor_set(count).samples, *phantom_set(count // 2).samples]
