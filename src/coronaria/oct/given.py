"""Outlines from another tool's masks, or from labels, traced as a model's maps are."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.filters.layouts.polar import Polar
from coronaria.oct.tracing import outlined, trace
from coronaria.results.oct import LUMEN, TARGETS, Disc, FrameMarks
from coronaria.scans.labels import read_mask
from coronaria.scans.pictures import open_picture

_POLAR_SIZE = (420, 768)


def frames_from_mask(path: str, count: int, shape: tuple[int, int]) -> list[FrameMarks]:
    """Read a mask for each frame: the lumen alone, the values 1 to 4, or a channel for each target."""
    pages = _channel_pages(Path(path)) or read_mask(path).voxels
    if (found := (len(pages), *pages[0].shape[:2])) != (count, *shape):
        raise InputError(
            f"{path}: its frames, rows and columns are {found}, and the pullback's {(count, *shape)}; "
            "give a mask for each frame, at the frames' own size"
        )
    frames = []
    for page in pages:
        if page.ndim == 2 and page.max() > len(TARGETS):
            raise InputError(f"{path}: it holds the value {page.max()}; use 1 to 4 for {', '.join(TARGETS)}")
        layers = np.moveaxis(page, -1, 0) if page.ndim == 3 else [page == value for value in range(1, 5)]
        frames.append(frame_from_masks(dict(zip(TARGETS, layers, strict=True))))
    return frames


def _channel_pages(path: Path) -> Sequence[Array]:
    """Return the pages of a TIFF with a channel for each target. One that is wholly opaque is plain RGBA."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return ()
    pages = open_picture(path, intact=True)[0]
    return pages if pages[0].shape[2:] == (len(TARGETS),) and not pages[0][..., -1].all() else ()


def frame_from_masks(masks: Mapping[str, Array]) -> FrameMarks:
    """Trace the masks along rays from the deepest point of the lumen."""
    lumen = (masks[LUMEN] > 0).astype(np.uint8)
    if not lumen.any():
        return FrameMarks(flags=("unreadable",))
    *_, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(np.pad(lumen, 1), cv2.DIST_L2, 3)[1:-1, 1:-1])
    rows, columns = np.nonzero(np.logical_or.reduce(list(masks.values())))
    reach = float(np.hypot(columns - x, rows - y).max()) + 3
    polar = Polar((lumen.shape[0], lumen.shape[1]), _POLAR_SIZE, Disc((x, y), reach))
    blank = np.zeros_like(lumen)
    maps = {
        target: polar.one_turn(polar.forward((masks.get(target, blank) > 0).astype(np.float32)))
        for target in TARGETS
    }
    return outlined(trace(maps, dict.fromkeys(TARGETS, 0.5), polar), polar)
