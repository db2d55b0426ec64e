"""Opening a case's source scan, and finding it again after it has moved."""

from collections.abc import Iterator
from pathlib import Path

from coronaria.errors import InputError
from coronaria.pipeline.case import open_scan
from coronaria.results.case import Case
from coronaria.results.moved import located, record_move
from coronaria.scans.opening import digest_of
from coronaria.scans.scan import Scan


class MovedError(InputError):
    """The scan is no longer where, or what, it was when it was analysed."""


class Sources:
    """A folder that the reader points to for one scan is tried for the others too."""

    def __init__(self) -> None:
        self._places: list[Path] = []

    def open(self, folder: Path, case: Case) -> Scan:
        if not _holds(located(folder, case).files, case) and not any(
            _find(folder, case, place) for place in self._places
        ):
            raise MovedError(
                f"{case.location or case.source}: the scan has moved or changed since its analysis"
            )
        return open_scan(located(folder, case))

    def point_to(self, folder: Path, case: Case, text: str) -> None:
        """Take a file or a folder as the scan's new place, but only for the very bytes that were analysed."""
        place = Path(text.strip().strip("\"'")).expanduser().absolute()
        if "\0" in text or not _find(folder, case, place):
            raise InputError(
                f"{place}: this scan is not there; give the file itself or the folder it moved to"
            )
        self._places += [each for each in (place, *place.parents[:3]) if each not in self._places]


def _find(folder: Path, case: Case, place: Path) -> bool:
    files = next((files for files in _candidates(case, place) if _holds(files, case)), None)
    if files:
        record_move(folder, case, files)
    return files is not None


def _candidates(case: Case, place: Path) -> Iterator[tuple[str, ...]]:
    """Yield the files as they would lie if `place` were the file, or any of the folders above it."""
    old = [Path(file) for file in case.files]
    if len(old) == 1:
        yield (str(place),)
    for root in old[0].parents:
        if all(file.is_relative_to(root) for file in old):
            for new_root in (place, place.parent):
                yield tuple(str(new_root / file.relative_to(root)) for file in old)


def _holds(files: tuple[str, ...], case: Case) -> bool:
    # A pipe or a device would be read for ever. A member of a zip does not exist as a path.
    if any(Path(file).exists() and not Path(file).is_file() for file in files):
        return False
    try:
        return digest_of(files) == case.digest
    except InputError:
        return False
