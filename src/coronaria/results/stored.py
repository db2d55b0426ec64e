"""Records to and from JSON files."""

from pathlib import Path
from typing import TypeVar

import msgspec

from coronaria.errors import InputError
from coronaria.files import write_whole
from coronaria.results.base import Record

R = TypeVar("R", bound=Record)


class LaterFormatError(InputError):
    """The file is sound, and must not be replaced."""


class _Versioned(msgspec.Struct):
    format_version: int = 0


def write_record(path: Path, record: Record, *, indent: int = 0) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(record), indent=indent) + b"\n")


def read_record(path: Path, kind: type[R]) -> R:
    """Read a record, and refuse one whose format is newer than this release knows."""
    defaults = {field.name: field.default for field in msgspec.structs.fields(kind)}
    try:
        content = path.read_bytes()
        found = msgspec.json.decode(content, type=_Versioned).format_version
        if found > defaults.get("format_version", 0):
            raise LaterFormatError(f"{path}: written by a later release (format {found}); upgrade coronaria")
        return msgspec.json.decode(content, type=kind)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: the file is damaged ({error}); restore it or make it again") from error
