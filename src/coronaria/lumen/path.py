"""Curves as arrays of points, and pictures sampled along them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import ArrayLike

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.results.findings import Stretch


def arc_length(points: FloatArray) -> FloatArray:
    """Return the distance along the curve to each point."""
    steps = points[1:] - points[:-1]
    return np.concatenate([[0.0], np.sqrt((steps * steps).sum(axis=1)).cumsum()])


def resample(points: FloatArray, step_px: float = 1.0) -> FloatArray:
    """Return evenly spaced points from end to end, as near to `step_px` apart as that allows."""
    along = arc_length(points)
    wanted = evenly(along[-1], max(2, round(along[-1] / step_px) + 1))
    even = np.empty((len(wanted), points.shape[1]))
    for axis, values in enumerate(points.T):
        even[:, axis] = np.interp(wanted, along, values)
    return even


def evenly(length: float, count: int) -> FloatArray:
    """As `np.linspace` from 0, at a fifth of its cost; `count` is at least 2."""
    places = np.arange(count) * (length / (count - 1))
    places[-1] = length
    return places


def smooth(values: FloatArray, sigma: float) -> FloatArray:
    """Blur along the first axis; both ends stay put and a straight line stays straight."""
    values = np.asarray(values, np.float64)
    reach = min(int(3 * sigma) + 1, len(values) - 1)
    before, after = 2 * values[0] - values[reach:0:-1], 2 * values[-1] - values[-2 : -reach - 2 : -1]
    padded = np.ascontiguousarray(np.concatenate([before, values, after]))
    # As `sliding_window_view`, whose checks cost more than blurring a vessel does.
    windows = np.ndarray(
        (*values.shape, 2 * reach + 1), np.float64, padded, strides=(*padded.strides, padded.strides[0])
    )
    return np.asarray(windows @ bell(sigma, reach))


@lru_cache(maxsize=128)
def bell(sigma: float, reach: int) -> FloatArray:
    """Return Gaussian weights that sum to 1, for the offsets from `-reach` to `reach`."""
    return np.asarray(cv2.getGaussianKernel(2 * reach + 1, sigma), np.float64).ravel()


def normals(points: FloatArray) -> FloatArray:
    """Return unit vectors to the right of the way along a plane curve, as seen on screen."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    steps = padded[2:] - padded[:-2]
    return np.asarray(steps[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*steps.T), 1e-9)[:, None])


def nearest(points: FloatArray, point: ArrayLike) -> tuple[int, float]:
    """Return the index of the nearest of `points`, and its distance."""
    squares = ((points - np.asarray(point)) ** 2).sum(axis=1)
    index = int(squares.argmin())
    return index, float(squares[index] ** 0.5)


def sample(image: Array, points: FloatArray, method: int = cv2.INTER_LINEAR) -> FloatArray:
    """Interpolate a grey picture at points whose last axis is [x, y]; its border extends outward."""
    grid = np.ascontiguousarray(points, np.float32).reshape(len(points), -1, 2)
    values = cv2.remap(np.asarray(image, np.float32), grid, None, method, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(values, np.float32).reshape(points.shape[:-1])


def places_across(points: FloatArray, offsets: FloatArray) -> FloatArray:
    """Return a row for each point: the [x, y] on its normal at each of `offsets`."""
    across = normals(points)
    places = np.empty((len(points), offsets.shape[-1], 2), np.float32)
    for axis in (0, 1):
        places[..., axis] = points[:, axis, None] + across[:, axis, None] * offsets
    return places


def straighten(image: Array, points: FloatArray, offsets: FloatArray) -> FloatArray:
    """Return a row for each point: the picture along its normal, at each of `offsets`."""
    return sample(image, places_across(points, offsets), cv2.INTER_CUBIC)


def quantile(values: Array, share: float) -> float:
    """As NumPy's, at a tenth of its cost on a vessel's few hundred values."""
    ordered = values.flatten()
    ordered.sort()
    place = share * (len(ordered) - 1)
    below, above = float(ordered[int(place)]), float(ordered[min(int(place) + 1, len(ordered) - 1)])
    return below + (above - below) * (place % 1)


def median(values: Array) -> float:
    return quantile(values, 0.5)


def runs(flags: BoolArray) -> list[tuple[int, int]]:
    """Return the first and last index of each run of true values."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    changes = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [(first, after - 1) for first, after in zip(changes[::2], changes[1::2], strict=True)]


def stretches(labels: Iterable[str]) -> tuple[Stretch, ...]:
    """Gather a label for each point into runs; points with an empty label belong to none."""
    found, first = [], 0
    for label, group in groupby(labels):
        count = len(list(group))
        if label:
            found.append(Stretch(first, first + count - 1, str(label)))
        first += count
    return tuple(found)


def point_labels(labelled: Iterable[Stretch], count: int) -> Array:
    """The inverse of `stretches`; where two overlap, the later holds."""
    labels = np.full(count, "", object)
    for stretch in labelled:
        labels[stretch.first : stretch.last + 1] = stretch.label
    return labels
