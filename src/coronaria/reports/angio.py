"""What an angiogram adds to the shared report."""

from markupsafe import Markup

from coronaria.reports.curves import filling_curve
from coronaria.reports.page import Section
from coronaria.reports.parts import Parts
from coronaria.reports.shown import Shown
from coronaria.results.result import Result

_NEIGHBOURS = 2


def _key_frames(result: Result) -> list[int]:
    """The measured frame and its neighbours, in which a true narrowing shows too."""
    frame, count = result.frame or 1, len(result.angio.filling) if result.angio else 0
    return [frame, *range(max(1, frame - _NEIGHBOURS), min(count, frame + _NEIGHBOURS) + 1)]


def _sections(shown: Shown) -> list[Section]:
    result = shown.result
    if not result.angio or len(result.angio.filling) < 2:
        return []
    curve = filling_curve(result, result.angio.filling, (980, 140))
    return [
        Section(f"Contrast filling: frame {result.frame} of {len(curve.x)} was measured", Markup(curve.svg))
    ]


PARTS = Parts(key_frames=_key_frames, sections=_sections)
