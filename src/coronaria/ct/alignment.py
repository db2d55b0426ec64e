"""Which point in one view of an artery is which in another."""

from collections.abc import Sequence

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import arc_length, smooth

KNOTS = 120
MAX_SHIFT = 0.6
"""As a share of the artery's length."""
BEND_COST = 0.05
"""Of one step of stretching, against the squared difference of two relative widths."""
WORST_MATCH = 0.12


def straight_places(points: Sequence[FloatArray], radius_px: float) -> list[FloatArray] | None:
    """Return each point's place along the line that straightened views share, or None if they share none."""
    way = points[0][-1] - points[0][0]
    way /= max(float(np.linalg.norm(way)), 1e-6)
    across = np.concatenate([(each - points[0][0]) @ [-way[1], way[0]] for each in points])
    if np.quantile(np.abs(across - np.median(across)), 0.95) > radius_px:
        return None
    places = [(each - points[0][0]) @ way for each in points]
    return places if all(each[-1] > each[0] for each in places) else None


def matched_places(
    points: Sequence[FloatArray], widths: Sequence[FloatArray], scales: FloatArray
) -> list[FloatArray]:
    """Return each point's distance along the first view, by dynamic time warping of the widths.

    A curved reformat keeps lengths or nearly so, hence shifting a view is cheap and stretching it dear.
    """
    along = [arc_length(each) / scale for each, scale in zip(points, scales, strict=True)]
    knots = np.linspace(0, along[0][-1], KNOTS)
    shifts = np.arange(-round(3 * KNOTS * MAX_SHIFT), round(3 * KNOTS * MAX_SHIFT) + 1) * knots[1] / 3
    typical = np.quantile(widths[0], 0.75)
    curves = [smooth(each / scale / typical, 1.0) for each, scale in zip(widths, scales, strict=True)]
    wanted = np.interp(knots, along[0], curves[0])[:, None]
    seen = np.stack(
        [
            np.interp(knots[:, None] + shifts, *pair, np.nan, np.nan)
            for pair in zip(along[1:], curves[1:], strict=True)
        ]
    )
    cost = np.minimum((seen - wanted) ** 2, WORST_MATCH)
    cost = np.nan_to_num(cost, nan=0.012) + 0.006 * np.abs(shifts) / shifts[-1]
    moves = np.zeros(cost.shape, np.int8)
    total = np.pad(cost[:, 0], ((0, 0), (1, 1)), constant_values=np.inf)
    for knot in range(1, KNOTS):
        options = np.stack([total[:, 1:-1], total[:, :-2] + BEND_COST / 3, total[:, 2:] + BEND_COST / 3])
        moves[:, knot] = options.argmin(axis=0)
        total[:, 1:-1] = options.min(axis=0) + cost[:, knot]
    state, views = total[:, 1:-1].argmin(axis=1), np.arange(len(cost))
    path = np.empty((KNOTS, len(cost)))
    for knot in reversed(range(KNOTS)):
        path[knot] = shifts[state]
        state += np.array([0, -1, 1])[moves[views, knot, state]]
    return [along[0]] + [
        own - np.interp(own, knots + shift, shift)
        for own, shift in zip(along[1:], smooth(path, 1.5).T, strict=True)
    ]
