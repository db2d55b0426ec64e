"""Cross-sections along a centreline through a volume, and the lengthwise views cut from them."""

import numpy as np

from coronaria.arrays import FloatArray


def twistless_frames(points: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the tangent at each point, and two axes across it that do not turn about it."""
    tangent = np.gradient(points, axis=0)
    tangent /= np.maximum(np.linalg.norm(tangent, axis=1), 1e-9)[:, None]
    x, y, z = np.eye(3)[np.abs(tangent[0]).argmin()].tolist()
    carried = []
    for tx, ty, tz in tangent.tolist():
        lean = x * tx + y * ty + z * tz
        x, y, z = x - lean * tx, y - lean * ty, z - lean * tz
        length = (x * x + y * y + z * z) ** 0.5 or 1.0
        x, y, z = x / length, y / length, z / length
        carried.append((x, y, z))
    first = np.array(carried)
    return tangent, first, np.cross(tangent, first)
