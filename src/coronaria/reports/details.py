"""The parts of a page that need no pixels: statements, the lesion table and the method."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from coronaria.reports.blocks import counted, facts, table
from coronaria.reports.markup import joined, tag
from coronaria.reports.statement import EVIDENCE_WORDS, Statement, is_firm
from coronaria.reports.wording import is_doubted, percent, place, size
from coronaria.results.base import Evidence
from coronaria.results.calibration import Calibration
from coronaria.results.confirmation import Confirmation
from coronaria.results.findings import Lesion
from coronaria.results.result import Result

_LESION_COLUMNS = ("Place", "Diameter stenosis", "Minimal", "Reference", "Length", "Evidence", "Remarks")
_QUANTITY_WORDS = {"vessel": "vessel mask", "segments": "segment names", "stenosis": "stenosis mask"}


def statement_blocks(statements: Iterable[Statement]) -> Markup:
    return joined(
        tag("p", tag("b", text), tag("small", note) if note else None, class_=f"statement {tone}")
        for text, tone, note in statements
    )


def labelled_lesions(result: Result) -> list[tuple[str, Lesion]]:
    """Number the lesions 1, 2, ... and the target stretches T1, T2, ..., as pictures and tables do."""
    lesions = [(str(number), each) for number, each in enumerate(result.lesions, 1)]
    return lesions + [(f"T{number}", each) for number, each in enumerate(result.targets, 1)]


def lesion_table(lesions: Sequence[tuple[str, Lesion]], *, first_column: str = "#") -> Markup:
    return table((first_column, *_LESION_COLUMNS), ((label, *lesion_cells(each)) for label, each in lesions))


def lesion_cells(lesion: Lesion) -> tuple[str, ...]:
    frame = f", frame {lesion.frame}" if lesion.position_px is None else ""
    area = lesion.area_stenosis_percent
    remarks = (*([] if area is None else [f"area stenosis {percent(area)}"]), *lesion.kinds, *lesion.flags)
    return (
        place(lesion.segment, lesion.artery) + frame,
        f"{percent(lesion.diameter_stenosis_percent)} {lesion.grade}",
        size(lesion.minimal_diameter_mm, lesion.minimal_diameter_px),
        size(lesion.reference_diameter_mm, lesion.reference_diameter_px),
        size(lesion.length_mm, lesion.length_px, 1),
        _standing(lesion),
        "; ".join(remarks),
    )


def _standing(lesion: Lesion) -> str:
    finding, sizing = lesion.evidence.finding, lesion.evidence.sizing
    if is_doubted(lesion):
        return "in doubt"
    if not is_firm(finding):
        return "provisional"
    return sizing if is_firm(sizing) else "size provisional"


def scale(calibration: Calibration) -> str:
    if calibration.mm_per_pixel is None:
        return "unknown, so sizes are in pixels" + (f" ({calibration.note})" if calibration.note else "")
    spacing = "" if calibration.mm_per_frame is None else f", {calibration.mm_per_frame:.3g} mm a frame"
    return f"{calibration.mm_per_pixel:.4g} mm a pixel{spacing} ({calibration.source.replace('_', ' ')})"


def review_words(review: Confirmation | None) -> str:
    if review is None:
        return "automatic; no reader has looked at it"
    corrections = counted(review.corrections, "correction")
    if review.state == "edited":
        return f"under review, with {corrections}; not yet accepted"
    return f"accepted by a reader, with {corrections}" if review.corrections else "accepted by a reader"


def evidence_lines(result: Result) -> list[str]:
    """Return a line for each level of evidence, strongest first, with the quantities that have it."""
    quantities: dict[Evidence, list[str]] = {level: [] for level in EVIDENCE_WORDS}
    for quantity, level in result.evidence.items():
        quantities[level].append(_QUANTITY_WORDS.get(quantity, quantity.replace("_", " ")))
    return [f"{', '.join(names)}: {EVIDENCE_WORDS[level]}" for level, names in quantities.items() if names]


def method(result: Result) -> Markup:
    """Say where the scale, the outlines and the trust come from."""
    models = [f"{'shipped' if use.shipped else 'own'} model {use.sha256[:12]}" for use in result.models]
    if len(models) > 1:
        models = [
            f"{name}: {', '.join(use.targets)}" for name, use in zip(models, result.models, strict=True)
        ]
    return facts(
        {
            "Calibration": scale(result.calibration),
            "Review": review_words(result.review),
            "Evidence": _lines(evidence_lines(result)) if result.status == "measured" else None,
            "Made with": _lines([*["the user's mask"] * bool(result.options.mask), *models]),
        }
    )


def _lines(texts: Iterable[str]) -> Markup | None:
    return joined(tag("div", text) for text in texts) or None
