"""Options that several commands share."""

from pathlib import Path

import click

models = click.option(
    "--model", metavar="NAME|DIR", multiple=True, required=True, help="angio, oct, ct or a folder; repeats."
)
classes = click.option("--classes", metavar="FILE", type=Path, help="Maps your class names onto targets.")
