"""A folder in which a command replaces only what it wrote itself."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from coronaria.errors import UsageError
from coronaria.files import write_whole

LEDGER = ".coronaria-written"


def refuse_file(out: Path) -> None:
    if any(place.exists() and not place.is_dir() for place in (out, *out.parents)):
        raise UsageError(f"{out}: not a folder; give --out a folder")


class OutFolder:
    """Knows its files by their content, so that a mask which somebody has corrected is theirs."""

    def __init__(self, path: Path) -> None:
        refuse_file(path)
        self.path = path
        ledger = path / LEDGER
        self._written = set(ledger.read_text("ascii").split()) if ledger.is_file() else set()

    @property
    def is_new(self) -> bool:
        return not self._written

    def check(self, names: Iterable[str]) -> None:
        """Refuse before the work starts, rather than after it."""
        for file in (self.path / name for name in names):
            if file.exists() and not (file.is_file() and _digest(file.read_bytes()) in self._written):
                raise UsageError(
                    f"{file}: coronaria did not write this, or it has been edited since; "
                    "move it away or choose another folder"
                )

    def write(self, name: str, content: bytes | str) -> Path:
        self.check([name])
        data = content.encode() if isinstance(content, str) else content
        if (digest := _digest(data)) not in self._written:
            self.path.mkdir(parents=True, exist_ok=True)
            # Entered first: after a kill between the two steps, the file must still count as ours.
            with (self.path / LEDGER).open("a", encoding="ascii") as ledger:
                ledger.write(f"\n{digest}")
            self._written.add(digest)
        write_whole(self.path / name, data)
        return self.path / name

    def write_record(self, name: str, record: msgspec.Struct) -> Path:
        return self.write(name, msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
