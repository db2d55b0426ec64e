"""Which files at the top of a results folder are the program's own, and so may be replaced."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coronaria.cohort.store import FORMAT_VERSION, ROSTER_NAME
from coronaria.errors import UsageError
from coronaria.files import write_whole
from coronaria.outputs import refuse_file
from coronaria.results.base import Record
from coronaria.results.stored import read_record, write_record

LEDGER_NAME = "coronaria-files.json"
TABLES = ("cases", "lesions", "profiles", "frames", "features", "patients", "segments", "targets", "skipped")
_SHARED = ("index.html", *(f"{name}.csv" for name in TABLES))
_PATIENT_PAGES = f"patients/{'[0-9a-f]' * 10}.html"


class _Ledger(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    digests: dict[str, str]
    """Of the files as they were last written."""


def is_results_folder(folder: Path) -> bool:
    return (folder / LEDGER_NAME).is_file()


def claim(out: Path) -> None:
    """Make `out` a results folder, unless that would cost somebody a file."""
    refuse_file(out)
    if not is_results_folder(out):
        for path in (out / name for name in (*_SHARED, ROSTER_NAME)):
            if path.exists():
                raise UsageError(
                    f"{path}: coronaria did not write this file; move it or choose another --out"
                )
        write_record(out / LEDGER_NAME, _Ledger(digests={}))
    for path in (*out.glob(".*.partial"), *out.glob("patients/.*.partial")):
        path.unlink(missing_ok=True)


@contextmanager
def rewriting(out: Path) -> Iterator[list[Path]]:
    """Copy each file that is not as it was last written, and afterwards list the copies.

    What a killed run wrote looks edited too, so a copy that equals the new file is dropped.
    """
    written = read_record(out / LEDGER_NAME, _Ledger).digests if is_results_folder(out) else {}
    copies = []
    for name, digest in _digests(out).items():
        if written.get(name) != digest:
            copies.append(_copy_of(out / name, digest))
            write_whole(copies[-1], (out / name).read_bytes())
    yield copies
    digests = _digests(out)
    for name, digest in digests.items():
        _copy_of(out / name, digest).unlink(missing_ok=True)
    copies[:] = filter(Path.exists, copies)
    write_record(out / LEDGER_NAME, _Ledger(digests=digests))


def _copy_of(path: Path, digest: str) -> Path:
    return path.with_stem(f"{path.stem}.edited-{digest[:8]}")


def patient_pages(out: Path) -> list[Path]:
    return sorted(out.glob(_PATIENT_PAGES))


def _digests(out: Path) -> dict[str, str]:
    digests = {}
    for path in (*(out / name for name in _SHARED), *patient_pages(out)):
        if path.is_file():
            with path.open("rb") as file:
                digests[path.relative_to(out).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
