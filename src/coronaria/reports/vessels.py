"""Small facts about a measured vessel that pictures, curves and tables share."""

import numpy as np

from coronaria.arrays import BoolArray
from coronaria.lumen.path import nearest
from coronaria.results.findings import Lesion, Vessel
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED


def measured_points(vessel: Vessel) -> BoolArray:
    measured = np.ones(len(vessel.centreline_px), bool)
    for stretch in vessel.unmeasured:
        measured[stretch.first : stretch.last + 1] = False
    return measured


def narrowest_point(lesion: Lesion, vessel: Vessel) -> int:
    """Return the index of the vessel's point at the lesion's position."""
    first, last = lesion.extent
    return first + nearest(np.array(vessel.centreline_px[first : last + 1]), lesion.position_px or (0, 0))[0]


def vessel_title(vessel: Vessel, index: int) -> str:
    """Such as `LAD 6, 7, 8`."""
    names = list(dict.fromkeys(each.label for each in vessel.segments if each.label != UNNAMED))
    arteries = [SEGMENTS_BY_NAME[name].artery for name in names if name in SEGMENTS_BY_NAME]
    artery = vessel.artery or (arteries[-1] if arteries else "")
    if not names and (vessel.parent is not None or not artery):
        return f"{artery} branch" if artery else f"Vessel {index + 1}"
    return f"{artery} {', '.join(name for name in names if name != artery)}".strip()
