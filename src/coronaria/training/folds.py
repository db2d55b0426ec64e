"""Cross-validation by patient."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, stdev
from types import ModuleType

import msgspec

from coronaria.datasets.checks import without_held_out
from coronaria.datasets.splits import folds
from coronaria.files import write_whole
from coronaria.models.model import open_folder
from coronaria.training.job import Job


def cross_validate(job: Job, recipe: ModuleType, count: int, say: Callable[[str], object]) -> None:
    """Train `fold-1` and so on, each tested on its own patients, and leave a like share of time unused."""
    by_name: dict[str, list[float]] = defaultdict(list)
    folders = [job.out / f"fold-{number + 1}" for number in range(count)]
    for number, (out, sets) in enumerate(zip(folders, folds(job.sets, count, job.seed), strict=True)):
        say(f"Fold {number + 1} of {count}")
        unlabelled = tuple(without_held_out(job.unlabelled, sets))
        budget = job.budget.share(1 / (count - number + 1))
        recipe.train(replace(job, sets=sets, out=out, budget=budget, unlabelled=unlabelled))
        for score in open_folder(out).card.scores:
            if score.data.endswith("test"):
                by_name[score.name].append(score.value)
    summary = {
        name: {"mean": fmean(values), "sd": stdev(values) if len(values) > 1 else None, "folds": values}
        for name, values in by_name.items()
    }
    write_whole(job.out / "folds.json", msgspec.json.format(msgspec.json.encode(summary), indent=1))
    for name, values in by_name.items():
        say(f"{name}: {fmean(values):.3f} over {len(values)} folds ({min(values):.3f} to {max(values):.3f})")
    if join := getattr(recipe, "join_folds", None):
        join(folders, job.out)
