"""`coronaria evaluate`."""

from pathlib import Path
from typing import Any

import click

from coronaria.cli.options import classes, models
from coronaria.cli.terminal import say, track


@click.command("evaluate")
@click.argument("dataset", type=Path)
@models
@click.option("--out", metavar="DIR", type=Path, required=True, help="Where the scores and the page go.")
@click.option(
    "--split", metavar="NAME", help="train, val, test or all; by default the first of test, val and all."
)
@classes
def command(dataset: Path, out: Path, **options: Any) -> None:
    """Score a model against labels, and show the worst cases.

    DATASET is a folder of images with their labels.
    """
    from coronaria.evaluation.page import evaluation_lines
    from coronaria.evaluation.run import PAGE_NAME, evaluate

    evaluation = evaluate(dataset, out=out, track=lambda samples: track(samples, "Scoring"), **options)
    for line in evaluation_lines(evaluation):
        say(line)
    say(f"Open {out / PAGE_NAME}")
