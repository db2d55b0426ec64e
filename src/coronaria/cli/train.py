"""`coronaria train`."""

from pathlib import Path
from typing import Any

import click
from click import option

from coronaria.cli.options import classes


@click.command("train")
@click.argument("datasets", metavar="DATASET...", type=Path, nargs=-1)
@option(
    "--recipe",
    metavar="NAME",
    required=True,
    help="angio, pseudo-label, yolo-pseudo, ascaris, ascaris-classifier, oct, oct-cascade, ct or ct-nnunet.",
)
@option("--out", metavar="DIR", type=Path, required=True, help="The new model's folder.")
@option("--minutes", metavar="N", type=float, help="End the whole command in about this time.")
@option("--from", "start", metavar="MODEL", help="A model to go on from.")
@option("--unlabelled", metavar="DIR", type=Path, help="Frames or cines without labels.")
@classes
@option("--size", metavar="PX", type=int, help="The side of the network's input.")
@option("--encoder", metavar="NAME", help="A pretrained encoder's name in timm.")
@option("--folds", metavar="N", type=int, help="Also cross-validate by patient.")
@option("--seed", metavar="N", default=0, help="Of the split, the first weights and the batches.")
def command(datasets: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Train a model on your own labels.

    A DATASET is a labelled set, or reviewed results. After a kill, the same command goes on.
    """
    from coronaria.training.run import train

    card = train(datasets, out=out, say=click.echo, **options)
    for score in card.scores:
        click.echo(f"{score.name}: {score.value:.3f} on {score.images} images ({score.data})")
    for note in card.notes:
        click.echo(note)
    click.echo(f"Use it with --model {out}")
