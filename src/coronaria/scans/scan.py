"""Pixels, modality and scale: what every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.results.base import Modality
from coronaria.results.calibration import Calibration

if TYPE_CHECKING:
    from pydicom import Dataset


class Origin(NamedTuple):
    """The DICOM object that a frame came from."""

    header: "Dataset"
    frame_number: int
    """Within that object, counted from 1."""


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
    angles_deg: tuple[float, float] | None = None
    """The C-arm's primary and secondary angle; LAO and cranial are positive."""
    field_mask: BoolArray | None = None
    """True inside the shutter that the header states. The pixels outside are left as stored."""
    description: str = field(default="", repr=False)
    """The series description. It may hold a name, so it is parsed and never written."""
    origins: tuple[Origin, ...] = field(default=(), repr=False)
    """One for each frame; empty when the scan is not DICOM."""

    @property
    def header(self) -> "Dataset | None":
        """The first frame's DICOM header, without pixels. It names the patient."""
        return self.origins[0].header if self.origins else None
