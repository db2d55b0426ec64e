"""Bytes from a path, which may lead into a zip file: `disc.zip/IMAGES/IM1`.

A member is never unpacked under its own name, so no zip can write anywhere.
"""

import errno
import hashlib
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NamedTuple, cast
from zipfile import ZipFile, ZipInfo

from coronaria.errors import CoronariaError, InputError
from coronaria.scans.limits import check_unpacked


class Archive(NamedTuple):
    file: ZipFile
    members: dict[Path, ZipInfo]
    places: set[Path]
    """The members and their folders."""


@contextmanager
def reading(path: object, fault: str = "the file is damaged or cut short") -> Iterator[None]:
    """Turn whatever a library raises on a bad file into one line.

    Its own messages and warnings are dropped, because they quote header values, and so names.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except CoronariaError:
        raise
    except Exception as error:
        if is_disk_full(error):
            raise
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError | NotADirectoryError):
            raise InputError(f"{path}: {error.strerror}; check the path and its permissions") from None
        raise InputError(f"{path}: {fault}; export or copy it again") from None


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def open_archive(path: Path) -> Archive:
    with reading(path, "the zip file is damaged or cut short"):
        return _archive(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _archive(path: Path, _stamp: int) -> Archive:
    file = ZipFile(path)
    # Without its root and its steps upwards, a member's path always leads back to the archive.
    members = {
        Path(*(part for part in info.filename.replace("\\", "/").split("/") if part != "..")): info
        for info in file.infolist()
        if not info.is_dir()
    }
    members = {name: info for name, info in members.items() if name.parts and not name.anchor}
    return Archive(file, members, {place for name in members for place in (name, *name.parents)})


def _holder(path: Path) -> Path | None:
    return next((each for each in path.parents if each.suffix.lower() == ".zip" and each.is_file()), None)


def _member(path: Path) -> tuple[ZipFile, ZipInfo] | None:
    if path.exists() or (holder := _holder(path)) is None:
        return None
    archive = open_archive(holder)
    if (info := archive.members.get(path.relative_to(holder))) is None:
        raise InputError(f"{path}: the zip file has no such member; check the path")
    return archive.file, info


def open_file(path: Path, *, random_access: bool = False) -> BinaryIO:
    """Open a file or a zip's member; for `random_access` a member goes to a nameless temporary file."""
    with reading(path):
        if (found := _member(path)) is None:
            if path.is_dir():
                next(path.iterdir(), None)  # says why a walk could not enter it
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: not an ordinary file; save its content as one")
            return path.open("rb")
        archive, info = found
        check_unpacked(path, info.file_size)
        if info.flag_bits & 1:
            raise InputError(f"{path}: the zip file has a password; unpack it first")
        if not random_access:
            return cast(BinaryIO, archive.open(info))
        copy = TemporaryFile()  # noqa: SIM115
        with archive.open(info) as member:
            shutil.copyfileobj(member, copy)
        copy.seek(0)
        return cast(BinaryIO, copy)


def stamp(path: Path) -> tuple[int, int]:
    """Return the size, and a number that changes when the file is written."""
    with reading(path):
        if found := _member(path):
            return found[1].file_size, found[1].CRC
        status = path.stat()
        return status.st_size, status.st_mtime_ns


def digest_of(files: Iterable[Path | str]) -> str:
    """Hash the bytes of a scan's files, whatever they are called."""
    whole = hashlib.sha256()
    for path in map(Path, files):
        with reading(path), open_file(path) as file:
            while chunk := file.read(2**20):
                whole.update(chunk)
    return whole.hexdigest()


def absolute(path: Path | str) -> Path:
    """Follow the links of a path's folders, but not of the file: two links to one file are two scans."""
    path = Path(path)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def exists(path: Path) -> bool:
    """Tell whether a path names a file or a folder, inside a zip file or out."""
    try:
        if path.exists():
            return True
        holder = _holder(path)
        return holder is not None and path.relative_to(holder) in open_archive(holder).places
    except (OSError, ValueError, InputError):
        return False
