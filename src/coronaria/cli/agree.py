"""`coronaria agree`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder that analyze wrote.")],
    reads: Annotated[
        Path | None, Argument(metavar="[READS.csv]", help="Readers' figures; without it, only their reviews.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the comparison goes, if not in DIR.")
    ] = None,
) -> None:
    """Compare results with readers' own figures, and readers with each other."""
    from coronaria.cli.terminal import say
    from coronaria.cohort.agreement import PAGE_NAME, agree
    from coronaria.cohort.agreement.page import agreement_lines

    for line in agreement_lines(agree(folder, reads, out=out)):
        say(line)
    say(f"Open {(out or folder) / PAGE_NAME}")
