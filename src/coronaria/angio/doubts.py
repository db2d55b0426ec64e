"""Why a reader should look at an angiogram early."""

from collections.abc import Iterator, Sequence

from coronaria.angio.appraisal import DOUBTFUL
from coronaria.lumen.board import TOO_SMALL
from coronaria.lumen.path import point_labels
from coronaria.lumen.reading import Reading
from coronaria.results.angio import AngioMarks
from coronaria.results.findings import Lesion
from coronaria.results.marks import Marks

LOW_SHARE, LOW_FILLING = 0.5, 0.7


def measured_share(reading: Reading) -> float:
    reasons = [point_labels(vessel.unmeasured, len(vessel.diameter_px)) for vessel in reading.vessels]
    large = sum(int((each != TOO_SMALL).sum()) for each in reasons)
    return round(sum(int((each == "").sum()) for each in reasons) / max(large, 1), 3)


def find_doubts(marks: Marks, angio: AngioMarks, reading: Reading, share: float) -> tuple[str, ...]:
    target, filling = marks.options.target_segment, angio.filling[angio.frame - 1] if angio.filling else 1
    doubts = {
        f"only {share:.0%} of the arteries' length could be measured": share < LOW_SHARE,
        f"frame {angio.frame} holds {filling:.0%} of the run's fullest contrast": filling < LOW_FILLING,
        f"the target segment {target} was not found": bool(target and not reading.targets),
        f"damaged frames were left out: {', '.join(map(str, angio.damaged_frames[:10]))}": bool(
            angio.damaged_frames
        ),
    }
    return tuple(doubt for doubt, holds in doubts.items() if holds)


def name_near_misses(lesions: Sequence[Lesion], reading: Reading) -> Iterator[str]:
    """Describe the tight narrowings that were passed over, unless a reader has since measured them."""
    for lesion in lesions:
        if lesion.vessel is not None and lesion.position_px:
            (first, last), (x, y) = lesion.extent, lesion.position_px
            stretches = reading.vessels[lesion.vessel].unmeasured
            if any(each.label == DOUBTFUL and first <= each.first <= last for each in stretches):
                percent = lesion.diameter_stenosis_percent
                yield f"a narrowing of about {percent:.0f} % at ({x:.0f}, {y:.0f}) was too doubtful to report"
