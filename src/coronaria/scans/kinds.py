"""What a file is, by its content: discs and PACS exports give files any name."""

import re
from pathlib import Path
from typing import Literal

from coronaria.scans.opening import open_file, reading

Kind = Literal["dicom", "picture", "video", "volume", "zip"]

_SIGNATURES: dict[Kind, bytes] = {
    # Without a preamble, the first element belongs to the file meta (2) or the identifying group (8).
    "dicom": rb".{128}DICM|DICM|[\x02\x08]\x00.\x00([A-Z]{2}|.\x00\x00\x00)|\x00\x08\x00.[A-Z]{2}",
    "picture": rb"\x89PNG|\xff\xd8\xff|II[*+]\x00|MM\x00[*+]|GIF8[79]a|BM.{4}\x00{4}|P[1-6]\s+[\d#]"
    rb"|RIFF.{4}WEBP|\x00{3}\x0cjP  ",
    "video": rb"RIFF.{4}AVI |.{4}(ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|\x00\x00\x01[\xba\xb3]|0&\xb2u",
    "volume": rb"NRRD000|.{344}n\+1\x00|.{4}n\+2\x00",
    "zip": rb"PK\x03\x04",
}
_HEAD_BYTES = 352


def kind_of(path: Path) -> Kind | None:
    """Return None for anything that is neither an image nor a zip file."""
    with reading(path), open_file(path) as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"\x1f\x8b"):
        return "volume" if path.name.lower().endswith(".nii.gz") else None
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, head, re.DOTALL)), None)
