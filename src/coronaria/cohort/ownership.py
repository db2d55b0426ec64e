"""Which files at the top of a results folder are the program's own, and so may be replaced."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coronaria.cohort.store import ROSTER_NAME
from coronaria.errors import UsageError
from coronaria.results.base import Record
from coronaria.results.stored import read_record, write_record

LEDGER_NAME = ".written.json"
TABLES = ("cases", "lesions", "profiles", "frames", "features", "patients", "segments", "targets", "skipped")
_SHARED = ("index.html", *(f"{name}.csv" for name in TABLES))
_PATIENT_PAGES = f"patients/{'[0-9a-f]' * 10}.html"


class _Ledger(Record, frozen=True):
    digests: dict[str, str] | None
    """Of the files as they were written; None while they are being written."""


def claim(out: Path) -> None:
    """Make `out` a results folder, unless that would cost somebody a file."""
    if any(path.exists() and not path.is_dir() for path in (out, *out.parents)):
        raise UsageError(f"{out}: this is a file; give --out a folder")
    if not (out / LEDGER_NAME).is_file():
        for path in (out / name for name in (*_SHARED, ROSTER_NAME)):
            if path.exists():
                raise UsageError(
                    f"{path}: coronaria did not write this file; move it or choose another --out"
                )
        write_record(out / LEDGER_NAME, _Ledger({}))
    for path in (*out.glob(".*.partial"), *out.glob("patients/.*.partial")):
        path.unlink(missing_ok=True)


@contextmanager
def rewriting(out: Path) -> Iterator[list[Path]]:
    """Set aside each file that somebody has edited or put there, and give their new paths."""
    written = read_record(out / LEDGER_NAME, _Ledger).digests if (out / LEDGER_NAME).is_file() else {}
    kept = []
    for name, digest in _digests(out).items() if written is not None else ():
        if written.get(name) != digest:
            path = out / name
            kept.append(path.replace(path.with_stem(f"{path.stem}.edited-{digest[:8]}")))
    write_record(out / LEDGER_NAME, _Ledger(None))
    yield kept
    write_record(out / LEDGER_NAME, _Ledger(_digests(out)))


def patient_pages(out: Path) -> list[Path]:
    return sorted(out.glob(_PATIENT_PAGES))


def _digests(out: Path) -> dict[str, str]:
    digests = {}
    for path in (*(out / name for name in _SHARED), *patient_pages(out)):
        if path.is_file():
            with path.open("rb") as file:
                digests[path.relative_to(out).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
