"""ASCARIS with and without each part: `python -m benchmarks.accuracy.ascaris_parts DATA [SEED...]`.

Every run has the same steps, pictures and patches, and is scored on the validation frames of DCA1 1-100.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import structs

from benchmarks.accuracy.ascaris_dca1 import modelled, scores
from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.load import load_set
from coronaria.evaluation.statistics import bootstrap
from coronaria.models.card import Card
from coronaria.models.model import Model, ModelFolder
from coronaria.training.job import Budget, Job
from coronaria.training.recipes import ascaris
from coronaria.training.stages import train_network

STEPS = 600
LEFT_OUT = {
    "all parts": (),
    "without preprocessing": ("preprocessing",),
    "without gates": ("gates",),
    "without angle": ("angle",),
    "without any": ("preprocessing", "gates", "angle"),
}


def validation_dice(data: Path, left_out: Sequence[str], seed: int, steps: int = STEPS) -> list[float | None]:
    whole = load_set(data / "dca1", first_target="vessel")
    training = replace(whole, samples=tuple(each for each in whole.samples if each.split == "train"))
    spec = structs.replace(
        ascaris.NETWORK, settings=ascaris.NETWORK.settings | dict.fromkeys(left_out, False)
    )
    with tempfile.TemporaryDirectory() as out:
        job = Job(
            sets=prepare_sets([training], say=len), out=Path(out), budget=Budget(steps=steps), seed=seed
        )
        network = train_network(job, spec, ascaris.plan())
        card = Card(name="ascaris", modality="angio", recipe="ascaris", networks=(network,))
        model = Model((ModelFolder(job.out, card),))
        return scores(partial(modelled, model=model), job.samples("val"))["Dice"]


def report(runs: dict[str, list[list[float | None]]]) -> None:
    """`runs` holds, for each variant and seed, the Dice of each frame."""
    full = np.mean(runs["all parts"], axis=0)
    for name, dice in runs.items():
        change = bootstrap(np.mean(dice, axis=0) - full)
        print(f"{name}: Dice {np.mean(dice):.3f} {np.mean(dice, axis=1).round(3)}, change {change.text()}")


if __name__ == "__main__":
    seeds = [int(seed) for seed in sys.argv[2:]] or [0, 1]
    folder = Path(sys.argv[1])
    report(
        {name: [validation_dice(folder, parts, seed) for seed in seeds] for name, parts in LEFT_OUT.items()}
    )
