"""The files below folders and inside zip files, in the order in which a person would count them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from coronaria.errors import InputError
from coronaria.scans.opening import open_archive


def natural_key(path: Path | str) -> tuple[list[str | int], str]:
    """Sort `frame2` before `frame10`."""
    runs = re.split(r"([0-9]+)", Path(path).as_posix().casefold())
    return [int(run) if index % 2 else run for index, run in enumerate(runs)], str(path)


def walk(paths: Iterable[Path | str], *, leave_out: Path | None = None) -> Iterator[Path]:
    """Yield every file at or below `paths`, apart from the folder `leave_out`.

    What cannot be entered is yielded as it is, so that whoever opens it reports the fault.
    """
    seen = {leave_out.resolve()} if leave_out else set()
    for path in paths:
        yield from _below(Path(path), seen)


def _below(path: Path, seen: set[Path]) -> Iterator[Path]:
    try:
        if path.is_dir():
            real = path.resolve()
            names = [] if real in seen else os.listdir(path)  # noqa: PTH208
            seen.add(real)
        elif path.suffix.lower() == ".zip":
            members = sorted(open_archive(path).members, key=natural_key)
            yield from (path / member for member in members if not _is_litter(member.name))
            return
        else:
            yield path
            return
    except (OSError, InputError):
        yield path
        return
    for name in sorted(names, key=natural_key):
        if not _is_litter(name):
            yield from _below(path / name, seen)


def _is_litter(name: str) -> bool:
    """What macOS and Windows leave beside people's files."""
    return name.startswith("._") or name.lower() in {".ds_store", "thumbs.db", "desktop.ini"}
