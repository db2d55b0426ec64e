"""Pixels, modality and scale: what every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from coronaria.arrays import Array, FloatArray
from coronaria.results.base import Modality
from coronaria.results.calibration import Calibration


@dataclass(frozen=True, slots=True, kw_only=True)
class Scan:
    """A picture, a cine, a pullback, a set of views or a volume's slices."""

    frames: Sequence[Array]
    """Decoded on demand, grey or RGB, with 0 as black. A bad frame raises `InputError`."""
    source: str = ""
    modality: Modality | None = None
    """From the header or the user; None when neither says."""
    header_modality: str | None = None
    """DICOM's own word, such as XA, IVOCT or IVUS."""
    calibration: Calibration = Calibration()  # noqa: RUF009
    in_hounsfield: bool = False
    affine_mm: FloatArray | None = None
    """Of a volume: from (frame, row, column, 1) to DICOM's patient coordinates (LPS)."""
    frame_times_s: tuple[float, ...] | None = None
    description: str = ""
    """The series description. It may hold a name, so it is parsed and never written."""
