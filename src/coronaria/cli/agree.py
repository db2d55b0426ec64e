"""`coronaria agree`."""

from pathlib import Path

import click

from coronaria.cli.terminal import say


@click.command("agree")
@click.argument("folder", metavar="DIR", type=Path)
@click.argument("reads", metavar="[READS.csv]", type=Path, required=False)
@click.option("--out", metavar="DIR", type=Path, help="Where the comparison goes, if not in DIR.")
def command(folder: Path, reads: Path | None, out: Path | None) -> None:
    """Compare results with readers, and readers with each other.

    DIR is a folder that analyze wrote. Without READS.csv, only the readers' reviews are compared.
    """
    from coronaria.cohort.agreement import PAGE_NAME, agree
    from coronaria.cohort.agreement.page import agreement_lines

    for line in agreement_lines(agree(folder, reads, out=out)):
        say(line)
    say(f"Open {(out or folder) / PAGE_NAME}")
