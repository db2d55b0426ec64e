"""`coronaria demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Where the phantoms and reports go.")] = Path("demo"),
) -> None:
    """Analyse a simulated angiogram, OCT pullback and CT artery."""
    from coronaria.cli.outcome import watch
    from coronaria.cohort.demo import demo

    watch(lambda watcher: demo(out, watcher=watcher))
