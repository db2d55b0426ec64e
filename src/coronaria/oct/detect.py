"""Where the lumen and the plaque lie in each frame of a pullback. Frames stream past one at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from coronaria.arrays import Array, FloatArray
from coronaria.errors import InputError
from coronaria.filters import layouts
from coronaria.filters.disc import find_disc
from coronaria.filters.layouts import Layout
from coronaria.filters.layouts.polar import Polar
from coronaria.models.model import Model
from coronaria.models.prediction import Prediction
from coronaria.oct.given import frames_from_mask
from coronaria.oct.guide import in_guide
from coronaria.oct.tracing import Trace, outlined, steadied, trace
from coronaria.results.marks import Marks
from coronaria.results.oct import FLAG_OUTPUTS, LUMEN, TARGETS, Disc, FrameMarks, OctMarks
from coronaria.results.options import Options
from coronaria.scans.scan import Scan

MIN_OCT = 0.5
"""The model's probability from which a frame is read as OCT."""
_OTHER_MODALITIES = {"IVUS": "intravascular ultrasound (IVUS)", "XA": "an X-ray angiogram", "CT": "CT"}
_POLAR_SIZE = (280, 512)
"""For tracing the maps of a model that is not polar itself."""
_DISC_FRAMES = 5
_SMALLEST_SIDE_PX = 64


class _Reading(NamedTuple):
    trace: Trace | None = None
    guide: float = 0.0
    blood: float = 0.0


def detect(scan: Scan, model: Model, options: Options) -> Marks:
    if other := _OTHER_MODALITIES.get(scan.header_modality or ""):
        return Marks(modality="oct", options=options, reason=f"the header says that this is {other}, not OCT")
    shape, disc = _common_disc(scan)
    if options.mask:
        frames = frames_from_mask(options.mask, len(scan.frames), shape)
    else:
        frames = _frames_from_model(scan, model, shape, disc)
    return Marks(modality="oct", options=options, oct=OctMarks(shape=shape, disc=disc, frames=tuple(frames)))


def _pictures(scan: Scan, indices: Iterable[int]) -> Iterator[Array | None]:
    for index in indices:
        try:
            yield scan.frames[index]
        except InputError:
            yield None


def _common_disc(scan: Scan) -> tuple[tuple[int, int], Disc]:
    """The disc stays in place all through a pullback, so a few frames settle it and outvote a bad one."""
    count = len(scan.frames)
    spread = dict.fromkeys(np.linspace(0, count - 1, _DISC_FRAMES).astype(int).tolist())
    pictures = [picture for picture in _pictures(scan, spread) if picture is not None]
    if not pictures:
        readable = (picture for picture in _pictures(scan, range(count)) if picture is not None)
        pictures = [first if (first := next(readable, None)) is not None else scan.frames[0]]
    ((shape, _),) = Counter((each.shape[0], each.shape[1]) for each in pictures).most_common(1)
    alike = [each for each in pictures if each.shape[:2] == shape]
    discs = [find_disc(each) for each in [each for each in alike if each.max() > each.min()] or alike]
    centre = np.median([disc.centre_px for disc in discs], axis=0)
    best = min(discs, key=lambda disc: float(np.hypot(*(disc.centre_px - centre))))
    return shape, replace(best, radius_px=float(np.median([disc.radius_px for disc in discs])))


def _frames_from_model(scan: Scan, model: Model, shape: tuple[int, int], disc: Disc) -> list[FrameMarks]:
    def fit(name: str, image: Array, size: tuple[int, int]) -> Layout:
        if name not in ("polar", "disc"):
            return layouts.fit_layout(name, image, size)
        layout: Layout = import_module(f"{layouts.__name__}.{name}").fit(image, size, disc)
        return layout

    network = next(network for _, network, outputs in model.suppliers() if LUMEN in outputs)
    polar = Polar(shape, network.size if network.layout == "polar" else _POLAR_SIZE, disc)
    readings = [
        _read(model.predict(picture, (*TARGETS, *FLAG_OUTPUTS), fit=fit), polar)
        if picture is not None and picture.shape[:2] == shape and min(shape) >= _SMALLEST_SIDE_PX
        else _Reading()
        for picture in _pictures(scan, range(len(scan.frames)))
    ]
    clear = [None, *(each.trace if each.blood <= 0.5 else None for each in readings), None]
    frames = [
        FrameMarks(flags=("unreadable",))
        if reading.trace is None
        else replace(
            outlined(steadied(reading.trace, clear[index], clear[index + 2], polar), polar),
            flags=("blood",) if reading.blood > 0.5 else (),
        )
        for index, reading in enumerate(readings)
    ]
    guided = in_guide(frames, np.array([each.guide for each in readings]), scan.calibration.mm_per_pixel)
    return [
        replace(frame, flags=(*frame.flags, "guide_catheter")) if is_guided else frame
        for frame, is_guided in zip(frames, guided, strict=True)
    ]


def _read(prediction: Prediction, polar: Polar) -> _Reading:
    is_oct, guide, blood = (prediction.picture[name].item() for name in FLAG_OUTPUTS)
    if is_oct < MIN_OCT:
        return _Reading()
    maps: dict[str, FloatArray] = {
        name: polar.one_turn(found.grid if found.layout == polar else polar.forward(found.probability()))
        for name, found in prediction.maps.items()
    }
    thresholds = {name: found.target.threshold for name, found in prediction.maps.items()}
    return _Reading(trace(maps, thresholds, polar), guide, blood)
