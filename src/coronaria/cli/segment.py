"""`coronaria segment`."""

import sys
from pathlib import Path

import click

from coronaria.cli.options import models
from coronaria.cli.terminal import FAILED, say, track


@click.command("segment")
@click.argument("images", type=Path, nargs=-1, required=True)
@models
@click.option("--out", metavar="DIR", type=Path, required=True, help="Where the masks and COCO files go.")
def command(images: tuple[Path, ...], model: tuple[str, ...], out: Path) -> None:
    """Write a model's masks and COCO polygons for each image.

    IMAGES are files and folders.
    """
    from coronaria.pipeline.segmentation import segment
    from coronaria.reports.blocks import counted

    done = segment(images, model=model, out=out, track=lambda files: track(files, "Segmenting"))
    for failure in done.failures:
        say(failure, aside=True)
    if done.images:
        say(f"Wrote {', '.join(done.coco_files)} for {counted(done.images, 'image')} into {out}")
    if done.failures:
        sys.exit(FAILED)
