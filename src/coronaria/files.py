"""Paths as callers give them, and writing files whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

Paths = str | Path | Iterable[str | Path]


def several(paths: Paths) -> list[str | Path]:
    """Take one path or name, or any number of them."""
    return [paths] if isinstance(paths, str | Path) else list(paths)


def printable(text: str) -> str:
    """Replace the bytes of a file name that are no text, which JSON and HTML cannot hold."""
    return text.encode(errors="replace").decode()


def write_whole(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the earlier file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.encode() if isinstance(content, str) else content
    partial = path.with_name(f".{uuid4().hex[:12]}.partial")
    try:
        with partial.open("xb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
