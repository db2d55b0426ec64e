"""`coronaria analyze`."""

from pathlib import Path
from typing import Any

import click
from click import option


@click.command("analyze")
@click.argument("inputs", metavar="INPUT...", type=Path, nargs=-1)
@option("--out", metavar="DIR", type=Path, required=True, help="Where the reports and tables go.")
@option(
    "--modality", type=click.Choice(["angio", "oct", "ct"]), help="Read every image as this, and skip none."
)
@option("--pixel-size", metavar="MM", type=float, help="The size of a pixel at the artery.")
@option("--frame-spacing", metavar="MM", type=float, help="Between frames of a pullback or cross-sections.")
@option("--frame", metavar="N", type=int, help="The frame to measure, from 1.")
@option("--artery", metavar="NAME", help="Such as LAD, LCX or RCA.")
@option("--stack", is_flag=True, help="Join each folder's pictures into one scan.")
@option("--mask", metavar="FILE", type=Path, help="Another tool's mask of the scan.")
@option("--manifest", metavar="CSV", type=Path, help="Subjects, visits and options by file.")
@option("--model", metavar="NAME|DIR", multiple=True, help="A model to use before the shipped one; repeats.")
@option("--method", metavar="NAME", help="For CT: fit or half-maximum.")
@option("--features", is_flag=True, help="Also write features.csv.")
@option("--dicom", is_flag=True, help="Also write DICOM objects, which name the patient.")
@option("--workers", metavar="N", type=int, help="Scans at a time on this machine.")
@option("--scheduler", metavar="ADDRESS", help="A Dask scheduler.")
@option("--time-limit", metavar="SECONDS", type=float, help="For one scan; 5 minutes or more by default.")
def command(**options: Any) -> None:
    """Measure angiograms, OCT and CT, and write reports and tables.

    An INPUT is a file, a folder, a disc or a zip file. With none, the manifest says what to analyse.
    """
    from coronaria.cli.outcome import watch
    from coronaria.cohort.run import analyze_cohort

    watch(lambda watcher: analyze_cohort(**options, watcher=watcher))
