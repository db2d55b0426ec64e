"""The output folder of `train`: whose it is, and whether its checkpoints belong to this command."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from coronaria.errors import UsageError
from coronaria.files import write_whole
from coronaria.models.card import CARD_NAME
from coronaria.training.job import CHECKPOINTS

STAMP = ".training"
"""Holds the fingerprint of the command that owns the folder."""


def fingerprint(inputs: Iterable[Path], options: object, out: Path) -> str:
    """Hash the options, and the name, size and date of every input file."""
    digest = hashlib.sha256(repr(options).encode())
    for given in map(Path.resolve, inputs):
        for file in sorted(given.rglob("*")) if given.is_dir() else [given]:
            if file.is_file() and out.resolve() not in file.parents:
                digest.update(ascii((file, file.stat().st_size, file.stat().st_mtime_ns)).encode())
    return digest.hexdigest()


def is_finished(out: Path, command: str) -> bool:
    """Say whether this very command has ended here, and refuse a folder that holds anything else."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return False
    if not (out / STAMP).is_file():
        raise UsageError(f"{out}: it holds other files; give --out a new or empty folder")
    finished = (out / CARD_NAME).exists() and not (out / CHECKPOINTS).exists()
    if (out / STAMP).read_text() != command and (finished or any(out.rglob("*.pt"))):
        held = "a model" if finished else "an unfinished run"
        raise UsageError(
            f"{out}: it holds {held} from other data or options; delete it or choose another --out"
        )
    return finished


@contextmanager
def claimed(out: Path, command: str) -> Iterator[None]:
    """Mark the folder as this command's, and clear the checkpoints away once it has ended well."""
    write_whole(out / STAMP, command)
    (out / CHECKPOINTS).mkdir(exist_ok=True)
    yield
    for folder in sorted(out.rglob(CHECKPOINTS), key=lambda each: -len(each.parts)):
        shutil.rmtree(folder)
