"""`coronaria review`."""

import signal
from pathlib import Path

import click


@click.command("review")
@click.argument("folder", metavar="DIR", type=Path)
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="On loopback; 0 takes any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--reader",
    metavar="NAME",
    help="Who reads; the login name by default. Readers never see each other's work.",
)
def command(folder: Path, port: int, no_browser: bool, reader: str | None) -> None:
    """Accept or correct results in the browser.

    DIR is a folder that analyze wrote.
    """
    from coronaria.review.server import serve

    # A service manager's stop then ends as Ctrl+C does, with the tables up to date.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve(folder, port=port, browser=not no_browser, reader=reader)
