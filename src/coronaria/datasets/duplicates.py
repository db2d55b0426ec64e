"""The same frame twice: saved again, rescaled, re-windowed or inverted, or its neighbour in a still run."""

from collections.abc import Sequence

import cv2
import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.datasets.samples import Sample
from coronaria.errors import InputError
from coronaria.filters.steps import preprocess

ALIKE, ALIKE_IN_TEXTURE = 0.8, 0.7
"""Correlations of two fingerprints from which they count as one frame."""
MAX_IMAGES = 100_000
"""Every pair is compared. Up to here, that takes less time than reading the images, and about 2 GiB."""
_SIDE = 48
_BLOCK = 512


def fingerprint(image: Array) -> FloatArray:
    """Return two unit vectors of a picture's fine detail: as it is, and with all contrasts made equal.

    Both must match: the first alone confuses straightened vessels, the second alone frames that share only
    their background. The collimator's edges are left out, since they are the same for every patient.
    """
    grey = cv2.resize(preprocess(image, ("window",)), (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_AREA)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    field = _exposed(grey), _exposed(grey.T)
    detail = (small - cv2.GaussianBlur(small, (0, 0), 2))[field]
    both = np.zeros((2, _SIDE, _SIDE), np.float32)
    if np.abs(detail).max() > 1e-3:
        for each, values in zip(both, (detail, np.tanh(detail / (np.abs(detail).mean() / 4))), strict=True):
            each[field] = (values - values.mean()) / np.linalg.norm(values - values.mean())
    return both.reshape(2, -1)


def _exposed(grey: Array) -> slice:
    """Return the rows that vary as anatomy does, less a margin, at half the picture's size."""
    variation = np.abs(np.diff(grey[:, _SIDE * 2 // 3 : _SIDE * 4 // 3], axis=1)).mean(axis=1)
    rows = np.flatnonzero(variation >= 0.3 * np.median(variation)) // 2
    margin = (rows[-1] - rows[0]) // 8
    return slice(rows[0] + margin, rows[-1] + 1 - margin)


def near_duplicates(samples: Sequence[Sample]) -> list[tuple[int, int]]:
    """Return the pairs of samples that show one frame, the lower index first."""
    if len(samples) > MAX_IMAGES:
        raise InputError(
            f"{samples[0].source}: {len(samples):,} images in all are past the limit of {MAX_IMAGES:,} "
            "for the search for near-duplicates; give fewer frames of each run, or fewer volumes"
        )
    prints = _fingerprints(samples)
    return [
        (start + one, start + other)
        for start in range(0, len(prints), _BLOCK)
        for one, other in _alike(prints[start : start + _BLOCK], prints[start:])
        if one < other
    ]


def copies_of(originals: Sequence[Sample], samples: Sequence[Sample]) -> set[int]:
    """Return the indices of the samples that show one of the originals."""
    if not originals or not samples:
        return set()
    known = _fingerprints(originals)
    return {
        start + index
        for start in range(0, len(samples), _BLOCK)
        for index, _ in _alike(_fingerprints(samples[start : start + _BLOCK]), known)
    }


def _fingerprints(samples: Sequence[Sample]) -> FloatArray:
    prints = (fingerprint(sample.read_image()) for sample in samples)
    return np.fromiter(prints, np.dtype((np.float32, (2, _SIDE**2))), len(samples))


def _alike(some: FloatArray, others: FloatArray) -> list[tuple[int, int]]:
    pairs = np.argwhere(np.abs(some[:, 0] @ others[:, 0].T) >= ALIKE).tolist()
    return [(one, other) for one, other in pairs if abs(some[one, 1] @ others[other, 1]) >= ALIKE_IN_TEXTURE]
