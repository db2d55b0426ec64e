"""The command line: parsing and printing."""

import io
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from coronaria import __version__
from coronaria.errors import CoronariaError, UsageError

COMMANDS = ("demo", "analyze", "review", "agree", "segment", "train", "evaluate")
"""Each is the function `command` of the module of its name, which imports its work only when it runs."""

FAILED, WRONG_CALL = 1, 2


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"coronaria {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find and measure coronary narrowing and plaque. For research, not diagnosis."""


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    # Typer's own tracebacks would print local variables, and so headers.
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_options)
    for name in names:
        app.command(name)(import_module(f"{__name__}.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when all went well, 1 when something failed, and 2 for a wrong call."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot encode every file's name
    # These log what they find odd in a file, with its values.
    for library in ("pydicom", "tifffile", "nibabel.global", "imagecodecs"):
        logging.getLogger(library).disabled = True
    asked = tuple(name for name in COMMANDS if [name] == arguments[:1])
    try:
        build_app(asked or COMMANDS)(arguments, prog_name="coronaria")
    except CoronariaError as error:
        typer.echo(error, err=True)
        sys.exit(WRONG_CALL if isinstance(error, UsageError) else FAILED)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        typer.echo(f"{where}{error.strerror or error}; mend that, and run the same command again", err=True)
        sys.exit(FAILED)
