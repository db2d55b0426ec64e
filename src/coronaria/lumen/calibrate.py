"""A scale that a reader has set."""

from collections.abc import Callable, Sequence
from math import hypot, isfinite

from msgspec.structs import replace

from coronaria.errors import InputError
from coronaria.results.calibration import Calibration
from coronaria.results.corrections import CalibrateOnCatheter, CalibrateOnLength, Correction

FRENCH_PER_MM = 3


def corrected_calibration(
    calibration: Calibration,
    corrections: Sequence[Correction],
    catheter_width: Callable[[CalibrateOnCatheter], float] | None = None,
) -> Calibration:
    """Return the scale of the last calibrating correction, or the scan's own when there is none.

    `catheter_width` measures the catheter between the reader's two points, in pixels.
    """
    for correction in reversed(corrections):
        match correction:
            case CalibrateOnLength(start_px=(x0, y0), end_px=(x1, y1)):
                length_px = hypot(x1 - x0, (y1 - y0) * calibration.pixel_aspect)
                return _scaled(calibration, correction.length_mm, length_px, "known length")
            case CalibrateOnCatheter():
                if catheter_width is None:
                    raise InputError(
                        "only an angiogram shows a catheter's width; calibrate on a known length"
                    )
                width_mm = correction.french / FRENCH_PER_MM
                return _scaled(calibration, width_mm, catheter_width(correction), "catheter")
    return calibration


def _scaled(calibration: Calibration, length_mm: float, length_px: float, source: str) -> Calibration:
    if not (isfinite(length_mm) and length_mm > 0 and length_px >= 1):
        raise InputError(
            f"cannot calibrate {length_px:.1f} px as {length_mm:g} mm; "
            "give two separate points and a positive size"
        )
    return replace(calibration, mm_per_pixel=length_mm / length_px, source=source)
