"""The files below folders and inside zip files, in the order in which a person would count them."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from coronaria.errors import InputError
from coronaria.scans.opening import open_archive


def natural_key(path: Path | str) -> tuple[list[str | int], str]:
    """Sort `frame2` before `frame10`."""
    runs = re.split(r"([0-9]+)", Path(path).as_posix().casefold())
    return [int(run) if index % 2 else run for index, run in enumerate(runs)], str(path)


def walk(paths: Iterable[Path | str], may_enter: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """Yield every file at or below `paths`. `may_enter` is asked once about each folder's real path.

    What cannot be opened is yielded as it is, so that whoever reads it reports the fault.
    """
    seen: set[Path] = set()

    def below(path: Path) -> Iterator[Path]:
        try:
            if path.is_dir():
                real = path.resolve()
                found = list(path.iterdir()) if real not in seen and may_enter(real) else []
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
        for each in sorted(found, key=lambda each: natural_key(each.name)):
            if not _is_litter(each.name):
                yield from below(each)

    for path in paths:
        yield from below(Path(path))


def _is_litter(name: str) -> bool:
    """What macOS and Windows leave beside people's files."""
    return name.startswith("._") or name.lower() in {".ds_store", "thumbs.db", "desktop.ini"}
