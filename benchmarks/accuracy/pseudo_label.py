"""Plain, pseudo-labelled and averaged runs of our network on ARCADE.

`python -m benchmarks.accuracy.pseudo_label DATA STEPS`. The teacher gets STEPS. The student and the plain run
each go on from it for as many again, the one with pseudo-labels and the other without.
"""

import copy
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.accuracy.yolo_pseudo import score_lines
from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.load import load_set
from coronaria.training.job import Budget, Job
from coronaria.training.recipes.angio import NETWORK
from coronaria.training.recipes.pseudo_label import train_role
from coronaria.training.self_training import LiveModel
from coronaria.training.start import begin


def main(data: Path, steps: int, size: int = 384) -> None:
    sets = prepare_sets([load_set(data / "arcade", first_target="vessel")])
    with tempfile.TemporaryDirectory() as out, ThreadPoolExecutor() as scoring:
        job = Job(sets=sets, out=Path(out), budget=Budget(steps=steps), size=size)
        teacher = begin(job, NETWORK)
        train_role(job, "teacher", teacher, job.samples("train"), 1)

        def score(name: str, network: torch.nn.Module) -> None:
            lines = score_lines(job, LiveModel.of(job, teacher.spec, network))
            print("\n  ".join([name, *lines]), flush=True)

        scored = []
        for role, taught in {"pseudo-labelled": ("segments", "stenosis"), "plain": ()}.items():
            start = replace(teacher, network=copy.deepcopy(teacher.network), inherited=taught)
            train_role(job, role, start, job.samples("train"), 1)
            last = copy.deepcopy(start.network)
            last.load_state_dict(torch.load(job.checkpoint(role), weights_only=True)["network"])
            scored += (
                scoring.submit(score, role, last),
                scoring.submit(score, f"{role}, averaged", start.network),
            )
        for each in scored:
            each.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
