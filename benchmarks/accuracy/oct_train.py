"""Train on the split of the OCT figures: `python -m benchmarks.accuracy.oct_train DATA RECIPE OUT STEPS`."""

import argparse
from pathlib import Path

from benchmarks.accuracy.oct_splits import split_set
from coronaria.models.model import open_folder
from coronaria.training.job import Budget, Job
from coronaria.training.recipes import oct, oct_cascade


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("recipe", choices=("oct", "oct-cascade"))
    parser.add_argument("out", type=Path)
    parser.add_argument("steps", type=int)
    parser.add_argument("--size", type=int, help="of the cascade's networks", default=192)
    parser.add_argument("--from", dest="start", type=open_folder, help="a model to go on from")
    given = parser.parse_args()
    given.out.mkdir(parents=True)
    sets, budget = (split_set(given.data),), Budget(steps=given.steps)
    if given.recipe == "oct":
        oct.train(Job(sets=sets, out=given.out, budget=budget, start=given.start))
    else:
        job = Job(sets=sets, out=given.out, budget=budget, size=given.size, encoder="resnet18.a1_in1k")
        oct_cascade.train(job)


if __name__ == "__main__":
    main()
