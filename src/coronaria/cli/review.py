"""`coronaria review`."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `analyze` wrote.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 takes any free one.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    reader: Annotated[
        str | None,
        typer.Option(help="Who reads; the login name by default. Readers never see each other's work."),
    ] = None,
) -> None:
    """Accept or correct results in the browser."""
    from coronaria.review.server import serve

    # A service manager's stop then ends as Ctrl+C does, with the tables up to date.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve(folder, port=port, browser=not no_browser, reader=reader)
