"""The catheter, where a mask has taken it for the start of an artery."""

import numpy as np

from coronaria.angio.canvas import Canvas
from coronaria.angio.ridges import look_beyond
from coronaria.arrays import FloatArray
from coronaria.lumen.path import quantile, smooth

CATHETER = "catheter, or a narrowing as wide as one"
REACH_PX = 200
MIN_WIDTH_PX = 3.0
OPEN, DIP = 0.85, 0.6
"""The artery begins at this share of its width; a lesion dips to this share of the catheter's."""
LONG_DIAMETERS = 3
"""An even stretch that is longer than this is no focal lesion at the ostium."""
SAME_DEPTH = (0.55, 1.45)
"""A shorter one is the catheter's tip if something of about its own depth goes on behind it."""


def catheter_points(canvas: Canvas, points: FloatArray, diameter: FloatArray) -> int:
    """Return for how many points a vessel starts at one even width, before it opens into the artery."""
    artery = float(smooth(diameter, 6.0)[:REACH_PX].max())
    widths = smooth(diameter, 1.5)
    count = int((widths[3:] > OPEN * artery).argmax()) + 3
    own = quantile(widths[:count], 0.4)
    if count < 6 or own < MIN_WIDTH_PX or widths[1:5].mean() > own / DIP:
        return 0
    dips = np.flatnonzero(widths[4:count] < DIP * own)
    if len(dips):
        count = max(int(dips[0] + 4 - own), 0)
    if count >= LONG_DIAMETERS * artery:
        return count
    behind = look_beyond(canvas, points[min(max(count - 2, 6), int(2 * own)) :: -1], own)[1]
    return count if SAME_DEPTH[0] < behind < SAME_DEPTH[1] else 0
