"""The mask files of a CT case."""

from collections.abc import Iterator

from coronaria.arrays import ByteArray
from coronaria.results.marks import Marks
from coronaria.scans.scan import Scan


def masks(scan: Scan, marks: Marks) -> Iterator[tuple[str, ByteArray]]:
    """Yield the model's masks of each view; those of a volume or a stack lie on our reformats."""
    if marks.ct is None:
        return
    word = "view" if marks.ct.kind == "views" else "reformat"
    for view in marks.ct.views:
        suffix = f"_{word}_{view.frame:03}" if len(scan.frames) > 1 else ""
        for target, mask in view.masks.items():
            yield f"{target}{suffix}", mask.array() * 255
