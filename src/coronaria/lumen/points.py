"""Points of a vessel in a result."""

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.lumen.path import nearest, point_labels
from coronaria.results.findings import Lesion, Vessel


def measured_points(vessel: Vessel) -> BoolArray:
    return np.asarray(point_labels(vessel.unmeasured, len(vessel.centreline_px)) == "")


def narrowest_point(lesion: Lesion, vessel: Vessel) -> int:
    """Return the index of the vessel's point at the lesion's position."""
    first, last = lesion.extent
    return first + nearest(np.array(vessel.centreline_px[first : last + 1]), lesion.position_px or (0, 0))[0]
