"""`coronaria segment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def command(
    images: Annotated[list[Path], Argument(metavar="IMAGES...", help="Files and folders.")],
    model: Annotated[list[str], Option(metavar="NAME|DIR", help="angio, oct, ct or a folder; repeats.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the masks and COCO files go.")],
) -> None:
    """Write a model's masks and COCO polygons for each image."""
    from coronaria.cli.terminal import say, track
    from coronaria.pipeline.segmentation import segment
    from coronaria.reports.blocks import counted

    done = segment(images, model=model, out=out, track=lambda files: track(files, "Segmenting"))
    for failure in done.failures:
        say(failure, aside=True)
    if done.images:
        say(f"Wrote {', '.join(done.coco_files)} for {counted(done.images, 'image')} into {out}")
    if done.failures:
        raise Exit(1)
