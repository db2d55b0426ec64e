"""Edges at half of the lumen's height above its surroundings."""

import numpy as np

from coronaria.arrays import FloatArray


def half_maximum(
    strip: FloatArray, offsets: FloatArray, radius_px: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return the left and right edge of each row of a straightened, bright lumen, as offsets.

    The peak is sought within `radius_px` of the centre, and each side's floor is its lowest value.
    """
    rows, columns = np.arange(len(strip)), np.arange(len(offsets))
    central = np.abs(offsets) <= np.maximum(np.reshape(radius_px, (-1, 1)), np.abs(offsets).min())
    peak = np.where(central, strip, -np.inf).argmax(axis=1)

    def edge(values: FloatArray, places: FloatArray, top: np.ndarray) -> FloatArray:
        outward = columns >= top[:, None]
        level = (values[rows, top] + np.where(outward, values, np.inf).min(axis=1)) / 2
        after = (outward & (values <= level[:, None])).argmax(axis=1)
        before = np.maximum(after - 1, top)
        high, low = values[rows, before], values[rows, after]
        share = (high - level) / np.maximum(high - low, 1e-12)
        return np.asarray(places[before] + share * (places[after] - places[before]))

    return edge(strip[:, ::-1], offsets[::-1], len(offsets) - 1 - peak), edge(strip, offsets, peak)
