"""`coronaria evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A folder of images with their labels.")],
    model: Annotated[list[str], Option(metavar="NAME|DIR", help="angio, oct, ct or a folder; repeats.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the scores and the page go.")],
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="train, val, test or all; by default the first of test, val and all."),
    ] = None,
    classes: Annotated[
        Path | None, Option(metavar="FILE", help="Maps your class names onto targets.")
    ] = None,
) -> None:
    """Score a model against labels, with intervals and the worst cases."""
    from coronaria.cli.terminal import say, track
    from coronaria.evaluation.page import evaluation_lines
    from coronaria.evaluation.run import PAGE_NAME, evaluate

    evaluation = evaluate(
        dataset,
        model=model,
        out=out,
        split=split,
        classes=classes,
        track=lambda samples: track(samples, "Scoring"),
    )
    for line in evaluation_lines(evaluation):
        say(line)
    say(f"Open {out / PAGE_NAME}")
