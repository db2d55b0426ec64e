"""The catheter, where a mask has taken it for the start of an artery."""

import numpy as np

from coronaria.arrays import FloatArray
from coronaria.lumen.path import smooth

CATHETER = "catheter, or a narrowing as wide as one"
EVEN_WITHIN = 1.25
MIN_LENGTH_WIDTHS = 2.5
"""A narrowing at the ostium is shorter than this, or uneven."""


def catheter_points(diameter: FloatArray) -> int:
    """Return for how many points a vessel starts at one even width, before it opens into the artery."""
    if len(diameter) < 40:
        return 0
    widths = smooth(diameter, 2.0)[4:]
    own = float(np.median(widths[:16]))
    uneven = (widths > EVEN_WITHIN * own) | (widths < own / EVEN_WITHIN**1.5)
    count = int(uneven.argmax())
    opens = np.quantile(widths[count : count + int(8 * own) + 1], 0.5) > EVEN_WITHIN * own
    if not opens or count + 4 < MIN_LENGTH_WIDTHS * own:
        return 0
    # The step from the tip up to the artery's width is no narrowing either, but a dip there is.
    return count + 4 + (int(own) if widths[count] > own else 0)
