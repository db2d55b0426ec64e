"""The command line: parsing and printing. Each command imports its work only when it runs."""

import io
import logging
import sys

import click

from coronaria import __version__
from coronaria.cli import agree, analyze, demo, evaluate, review, segment, train
from coronaria.cli.terminal import FAILED, WRONG_CALL
from coronaria.errors import CoronariaError, UsageError


@click.group(commands=[each.command for each in (agree, analyze, demo, evaluate, review, segment, train)])
@click.version_option(__version__, message="%(prog)s %(version)s")
def _commands() -> None:
    """Find and measure coronary narrowing and plaque. For research, not diagnosis."""


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when all went well, 1 when something failed, and 2 for a wrong call."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot encode every file's name
    # These log what they find odd in a file, with its values.
    for library in ("pydicom", "tifffile", "nibabel.global", "imagecodecs"):
        logging.getLogger(library).disabled = True
    try:
        # Given None, Click reads the command line itself, and expands `*.dcm` as no Windows shell does.
        _commands(arguments, prog_name="coronaria")
    except CoronariaError as error:
        click.echo(error, err=True)
        sys.exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)
    except OSError as error:
        # Where a file cannot be replaced, as when Excel has it open, the first name is a temporary one.
        file = error.filename2 or error.filename
        where = f"{file}: " if file else ""
        click.echo(f"{where}{error.strerror or error}; mend that, and run the same command again", err=True)
        sys.exit(FAILED)
