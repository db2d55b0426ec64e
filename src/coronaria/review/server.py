"""`coronaria review`: the app, on loopback only."""

import getpass
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from coronaria.errors import CoronariaError, UsageError
from coronaria.review.app import make_app
from coronaria.review.desk import Desk

HOST = "127.0.0.1"


def serve(folder: str | Path, *, port: int = 0, browser: bool = True, reader: str | None = None) -> None:
    """Serve the results in `folder` until interrupted. The first line printed is the address, with its token.

    Port 0 takes any free one. `reader` goes into the record, and defaults to the login name.
    """
    reader = (_login_name() if reader is None else reader).strip()
    if not reader:
        raise UsageError("the reader's name is empty; give one, such as --reader AB")
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"port {port} cannot be used ({error}); give another, or none") from error
    with listener:
        desk, token = Desk(Path(folder), reader), secrets.token_urlsafe(24)
        address = f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
        print(address, flush=True)
        unread = sum(item.state != "accepted" for item in desk.items.values())
        print(f"{unread} of {len(desk.items)} left to read, as {reader}. Stop with Ctrl+C.", file=sys.stderr)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        # There is no access log, which would hold the token.
        config = uvicorn.Config(
            make_app(desk, token), log_level="warning", lifespan="off", ws="none", proxy_headers=False
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    if desk.publisher.is_behind:
        print("Bringing reports and tables up to date.", file=sys.stderr)
    desk.publisher.close()
    if desk.publisher.fault:
        raise CoronariaError(f"edits are saved, but not in every report and table: {desk.publisher.fault}")
    print(f"Reports and tables are up to date. Open {Path(folder, 'index.html')}", file=sys.stderr)


def _login_name() -> str:
    """A container's user often has none."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""
