"""`coronaria train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def command(
    recipe: Annotated[
        str,
        Option(
            metavar="NAME",
            help="angio, pseudo-label, yolo-pseudo, ascaris, ascaris-classifier, oct, oct-cascade, ct "
            "or ct-nnunet.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The new model's folder.")],
    datasets: Annotated[
        list[Path] | None, Argument(metavar="DATASET...", help="Labelled sets, or reviewed results.")
    ] = None,
    minutes: Annotated[
        float | None, Option(metavar="N", help="End the whole command in about this time.")
    ] = None,
    start: Annotated[str | None, Option("--from", metavar="MODEL", help="A model to go on from.")] = None,
    unlabelled: Annotated[Path | None, Option(metavar="DIR", help="Frames or cines without labels.")] = None,
    classes: Annotated[
        Path | None, Option(metavar="FILE", help="Maps your class names onto targets.")
    ] = None,
    size: Annotated[int | None, Option(metavar="PX", help="The side of the network's input.")] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="A pretrained encoder's name in timm.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="N", help="Also cross-validate by patient.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Of the split, the first weights and the batches.")] = 0,
) -> None:
    """Train a model on your own labels. After a kill, the same command goes on."""
    from coronaria.training.run import train

    card = train(
        datasets or [],
        recipe=recipe,
        out=out,
        minutes=minutes,
        start=start,
        unlabelled=unlabelled,
        classes=classes,
        size=size,
        encoder=encoder,
        folds=folds,
        seed=seed,
        say=typer.echo,
    )
    for score in card.scores:
        typer.echo(f"{score.name}: {score.value:.3f} on {score.images} images ({score.data})")
    for note in card.notes:
        typer.echo(note)
    typer.echo(f"Use it with --model {out}")
