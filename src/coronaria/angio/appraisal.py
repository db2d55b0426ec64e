"""How likely a reader is to mark a measured narrowing."""

import numpy as np

from coronaria.angio.profiles import Fit
from coronaria.results.findings import Lesion


def score(lesion: Lesion, fit: Fit) -> float:
    return float(np.max(fit.course.stenosis[lesion.extent[0] : lesion.extent[1] + 1]))
