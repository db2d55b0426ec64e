"""Frames that are decoded when they are asked for."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from threading import RLock
from typing import overload

import numpy as np

from coronaria.arrays import Array
from coronaria.errors import InputError
from coronaria.scans.opening import reading

KEPT_FRAMES = 8
"""Enough for a frame and its neighbours."""


class Frames(Sequence[Array]):
    """Read-only frames, safe to share between threads. `close` is called when they are dropped."""

    def __init__(
        self,
        path: object,
        count: int,
        decode: Callable[[int], Array],
        close: Callable[[], None] | None = None,
    ) -> None:
        @lru_cache(maxsize=KEPT_FRAMES)
        def frame(index: int) -> Array:
            with reading(path, f"frame {index + 1} is damaged" if count > 1 else "the image is damaged"):
                pixels = decode(index).view()
            pixels.flags.writeable = False
            return pixels

        self._frame, self._count, self._lock = frame, count, RLock()
        if close:
            weakref.finalize(self, close)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(self._count))

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Array]: ...
    def __getitem__(self, index: int | slice) -> Array | Sequence[Array]:
        chosen = range(self._count)[index]
        if isinstance(chosen, range):
            return Frames("", len(chosen), lambda within: self[chosen[within]])
        with self._lock:
            return self._frame(chosen)


def grey_or_rgb(pixels: Array, path: object) -> Array:
    """Drop alpha, and drop colour that is only grey stored three times."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{path}: some pixels are not numbers; replace NaN and infinity")
    if pixels.ndim == 3:
        pixels = pixels[..., 0] if pixels.shape[2] < 3 or _is_grey(pixels) else pixels[..., :3]
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def _is_grey(pixels: Array) -> bool:
    # A sparse look settles most coloured frames at a fraction of the cost.
    return all(
        np.array_equal(part[..., 0], part[..., channel])
        for part in (pixels[::16, ::16], pixels)
        for channel in (1, 2)
    )
