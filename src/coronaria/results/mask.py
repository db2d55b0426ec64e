"""A label picture in a form that JSON can hold."""

import zlib
from typing import Self

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.results.base import Record


class Mask(Record, frozen=True):
    """Bytes in row order, deflated; 0 is background."""

    shape: tuple[int, ...]
    deflated: bytes

    @classmethod
    def of(cls, labels: Array) -> Self:
        return cls(labels.shape, zlib.compress(labels.astype(np.uint8).tobytes(), level=1))

    def array(self) -> ByteArray:
        return np.frombuffer(zlib.decompress(self.deflated), np.uint8).reshape(self.shape)
