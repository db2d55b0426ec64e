"""Plain, pseudo-labelled and averaged YOLO: `python -m benchmarks.accuracy.yolo_pseudo DATA STEPS SIZE`."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.load import load_set
from coronaria.evaluation.run import score_samples
from coronaria.training.job import Budget, Job
from coronaria.training.recipes.yolo_pseudo import train_candidates
from coronaria.training.scores import predict_samples
from coronaria.training.self_training import LiveModel
from coronaria.training.thresholds import choose_thresholds


def score_lines(job: Job, model: LiveModel) -> Iterator[str]:
    """Choose thresholds on val, then score val and test."""
    (spec,) = choose_thresholds([model.spec], predict_samples(model, job.samples("val"), Budget()))
    tuned = LiveModel.of(job, spec, model.network)
    for split in ("val", "test"):
        scores = score_samples(job.samples(split), tuned)["segments"].scores
        yield f"{split}: " + ", ".join(
            f"{key} {scores[key].text()}" for key in ("arcade_f1", "dice", "map50")
        )


def main(data: Path, steps: int, size: int) -> None:
    sets = prepare_sets([load_set(data / "arcade", first_target="vessel")])
    with tempfile.TemporaryDirectory() as out:
        job = Job(sets=sets, out=Path(out), budget=Budget(steps=steps), size=size)
        job, candidates, notes = train_candidates(job)
        print(*notes, sep="\n")
        for name, model in candidates.items():
            print(name, *score_lines(job, model), sep="\n  ")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
