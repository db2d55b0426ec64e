"""`train`: from folders of labels to a model folder."""

import math
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from coronaria.datasets.checks import prepare_sets, without_held_out
from coronaria.datasets.load import load_set
from coronaria.datasets.unlabelled import load_unlabelled
from coronaria.errors import UsageError, require_extra
from coronaria.files import Paths, several
from coronaria.models.card import Card
from coronaria.models.model import Model, ModelFolder, open_folder
from coronaria.training.folds import cross_validate
from coronaria.training.job import Budget, Job
from coronaria.training.recipes import EXTRAS, RECIPES
from coronaria.training.workplace import claimed, fingerprint, is_finished

SIZE_STEP = 32
SIZES = range(2 * SIZE_STEP, 2049, SIZE_STEP)


def train(
    datasets: Paths,
    *,
    recipe: str,
    out: str | Path,
    minutes: float | None = None,
    start: str | Path | None = None,
    unlabelled: str | Path | None = None,
    classes: str | Path | None = None,
    size: int | None = None,
    encoder: str | None = None,
    folds: int | None = None,
    seed: int = 0,
    say: Callable[[str], object] = print,
) -> Card:
    """Train a model into the folder `out` and return its card; `start` is the command's `--from`.

    After a kill, the same call goes on from its last checkpoint.
    """
    budget = Budget(None if minutes is None else time.monotonic() + 60 * minutes)
    _check_call(recipe, minutes, size, unlabelled)
    modality = RECIPES[recipe]
    out, paths = Path(out), [*map(Path, several(datasets))]
    earlier = None if start is None else Path(start) if Path(start).is_file() else open_folder(start)
    if isinstance(earlier, ModelFolder) and earlier.card.modality != modality:
        raise UsageError(
            f"--from {start}: a model for {earlier.card.modality}, but {recipe} is for {modality}"
        )
    weights = earlier.path if isinstance(earlier, ModelFolder) else earlier
    others = [Path(each) for each in (unlabelled, classes, weights) if each]
    command = fingerprint([*paths, *others], (recipe, size, encoder, folds, seed, minutes), out)
    if is_finished(out, command):
        say(f"{out} already holds this model.")
        return open_folder(out.absolute()).card

    known = Model((earlier,)).targets.values() if isinstance(earlier, ModelFolder) else ()
    names = Path(classes) if classes else None
    found = [load_set(path, modality=modality, classes=names, known=known) for path in paths]
    sets = prepare_sets(found, seed=seed, say=say) if found else ()
    frames = without_held_out(load_unlabelled(Path(unlabelled)), sets) if unlabelled else []
    if not sets and not frames:
        raise UsageError("nothing to train on; give a labelled set, or --unlabelled with --from")
    job = Job(
        sets=sets,
        out=out,
        budget=budget,
        start=earlier,
        unlabelled=tuple(frames),
        size=size,
        encoder=encoder,
        seed=seed,
    )
    module = import_module(f"{__package__}.recipes.{recipe.replace('-', '_')}")
    with claimed(out, command):
        if folds is not None:
            cross_validate(job, module, folds, say)
        module.train(job)
    return open_folder(out.absolute()).card


def _check_call(recipe: str, minutes: float | None, size: int | None, unlabelled: object) -> None:
    if recipe not in RECIPES:
        raise UsageError(f"--recipe {recipe}: no such recipe; give one of {', '.join(RECIPES)}")
    if minutes is not None and not 0 < minutes < math.inf:
        raise UsageError(f"--minutes {minutes}: give a time above 0")
    if size is not None and size not in SIZES:
        raise UsageError(f"--size {size}: give a multiple of {SIZE_STEP} from {SIZES[0]} to {SIZES[-1]}")
    if unlabelled and "pseudo" not in recipe:
        raise UsageError(f"--unlabelled: recipe {recipe} cannot use it; take pseudo-label or yolo-pseudo")
    require_extra(*EXTRAS.get(recipe, ("train", "timm")))
