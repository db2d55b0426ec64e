"""What the viewer's scripts are given."""

from collections.abc import Sequence

from coronaria.reports.curves import Curve
from coronaria.reports.shown import Box, Shown
from coronaria.results.base import Record


class Layer(Record, frozen=True):
    markup: str
    box: Box


class Scene(Record, frozen=True, kw_only=True):
    frames: Sequence[int]
    """Those that can be shown, in order."""
    count: int
    noun: str
    aspect: float
    curves: Sequence[Curve]


def scene_of(shown: Shown, frames: Sequence[int], curves: Sequence[Curve]) -> Scene:
    return Scene(
        frames=frames,
        count=len(shown.pictures),
        noun="View" if shown.result.modality == "ct" else "Frame",
        aspect=shown.result.calibration.pixel_aspect,
        curves=curves,
    )
