"""`coronaria demo`."""

from pathlib import Path

import click


@click.command("demo")
@click.option("--out", metavar="DIR", type=Path, default="demo", show_default=True, help="Where it all goes.")
def command(out: Path) -> None:
    """Analyse a simulated angiogram, OCT pullback and CT artery."""
    from coronaria.cli.outcome import watch
    from coronaria.cohort.demo import demo

    watch(lambda watcher: demo(out, watcher=watcher))
