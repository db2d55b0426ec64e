"""A result in a few lines of plain text."""

from coronaria.reports.conclusion import conclusions
from coronaria.reports.details import scale
from coronaria.reports.statement import LOOK_CLOSELY, sentence
from coronaria.results.result import Result


def summary(result: Result) -> str:
    lines = [each.with_note for each in conclusions(result)]
    if result.doubts:
        lines.append(" ".join([LOOK_CLOSELY, *map(sentence, result.doubts)]))
    if result.status == "measured":
        frame = "" if result.frame is None else f"Frame {result.frame}. "
        lines.append(f"{frame}Scale: {scale(result.calibration)}.")
    return "\n".join(lines)
