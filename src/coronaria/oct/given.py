"""Outlines from another tool's masks, or from labels, traced as a model's maps are."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.filters.layouts.polar import Polar
from coronaria.oct.tracing import outlined, trace
from coronaria.results.oct import LUMEN, TARGETS, Disc, FrameMarks
from coronaria.scans.labels import read_label_picture, read_mask

_POLAR_SIZE = (420, 768)


def frames_from_mask(path: str, count: int, shape: tuple[int, int]) -> list[FrameMarks]:
    """Read a mask for each frame: the lumen alone, or the values 1 to 4 for the four targets."""
    labels = read_mask(path).voxels
    if labels.shape != (count, *shape):
        raise InputError(
            f"{path}: the mask is {' x '.join(map(str, labels.shape))} and the pullback {count} x {shape[0]} x "
            f"{shape[1]} (frames, rows, columns); give a mask for each frame, at the frames' own size"
        )
    if count == 1 and Path(path).suffix.lower() in (".tif", ".tiff"):
        channels = read_label_picture(path)
        # The public set's form. A picture with a fourth channel that is wholly opaque is ordinary RGBA.
        if channels.shape[2:] == (len(TARGETS),) and not channels[..., -1].all():
            return [frame_from_masks(dict(zip(TARGETS, np.moveaxis(channels, -1, 0), strict=True)))]
    if labels.max() > len(TARGETS):
        raise InputError(
            f"{path}: the mask holds the value {labels.max()}; use 1 to 4 for {', '.join(TARGETS)}"
        )
    return [
        frame_from_masks({target: frame == value for value, target in enumerate(TARGETS, 1)})
        for frame in labels
    ]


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
