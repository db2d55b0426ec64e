"""What a scan shows, in a few sentences that claim no more than their evidence."""

from collections.abc import Sequence

from coronaria.reports.blocks import counted
from coronaria.reports.parts import parts_of
from coronaria.reports.statement import (
    EVIDENCE_WORDS,
    NOT_EXCLUDED,
    Statement,
    is_firm,
    provisional,
    sentence,
    stated,
)
from coronaria.reports.triage import is_unjudged
from coronaria.reports.wording import SIGNIFICANT_PERCENT, dimensions, is_doubted, located, percent
from coronaria.results.base import Evidence
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.result import Result, Verdict

CLEAN = f"No stenosis of {SIGNIFICANT_PERCENT} % or more found in the measured stretches."

_MOST_LESIONS = 3


def conclusions(result: Result, *, brief: bool = False) -> list[Statement]:
    """Return the statements on one scan, the most important first. `brief` keeps one narrowing."""
    if result.status == "not_measurable":
        text = sentence(f"Could not be measured: {result.reason}")
        return [Statement(text, "unknown", NOT_EXCLUDED)]
    statements = narrowing_statements(
        result.lesions, result.possible_occlusions, result.evidence.get("lesion_finding", "untested")
    )
    if is_unjudged(result):
        statements = [
            Statement("Stenosis could not be judged: no other frame can be the reference.", "unknown")
        ]
    statements = statements[: 1 if brief else None] + parts_of(result.modality).statements(result)
    return [*statements, _verdict(result.verdict)] if result.verdict else statements


def narrowing_statements(
    lesions: Sequence[Lesion], occlusions: Sequence[Occlusion], search: Evidence
) -> list[Statement]:
    """Occlusions outrank any stenosis, and a doubted measurement follows the sound ones.

    `search` is the evidence for finding lesions, which decides whether finding none is a negative.
    """
    significant = [each for each in lesions if each.diameter_stenosis_percent >= SIGNIFICANT_PERCENT]
    significant.sort(key=lambda each: (is_doubted(each), -each.diameter_stenosis_percent))
    statements = [*map(_occlusion, occlusions), *map(_stenosis, significant[:_MOST_LESIONS])]
    if more := len(significant[_MOST_LESIONS:]):
        text = f"The table has {counted(more, 'more narrowing')} of {SIGNIFICANT_PERCENT} % or more."
        statements.append(Statement(text, "unknown"))
    return statements or [_nothing_significant(lesions, search)]


def _verdict(verdict: Verdict) -> Statement:
    text = f"The classifier reads this picture as {verdict.label}"
    note = f"Probability of abnormal {verdict.probability:.2f}, whatever the measurements show."
    if verdict.crop_level:
        note += " It is that of the worst small crop, so it leans to abnormal."
    return stated(text, verdict.evidence, note, is_negative=verdict.label != "abnormal")


def _occlusion(occlusion: Occlusion) -> Statement:
    if occlusion.evidence == "confirmed":
        return stated(f"Occlusion (100 %) {located(occlusion)}", "confirmed")
    note = "The vessel ends abruptly; a reader has to confirm it."
    return stated(f"Possible occlusion {located(occlusion)}", occlusion.evidence, note)


def _stenosis(lesion: Lesion) -> Statement:
    finding, sizing = lesion.evidence.finding, lesion.evidence.sizing
    figure, where = percent(lesion.diameter_stenosis_percent), located(lesion)
    details = sentence(dimensions(lesion))
    if is_doubted(lesion):
        return provisional(f"{figure} stenosis {where}", details, f"In doubt: {'; '.join(lesion.flags)}.")
    if is_firm(finding) and not is_firm(sizing):
        note = f"{details} Sizing is {EVIDENCE_WORDS[sizing]}."
        return Statement(f"Stenosis {where}, provisionally {figure} ({lesion.grade}).", "finding", note)
    kind = "stenosis" if lesion.area_stenosis_percent is None else "diameter stenosis"
    text = f"{figure} {kind} ({lesion.grade}) {where}"
    if is_firm(finding) or finding == sizing:
        return stated(text, sizing, details)
    grounds = f"Finding is {EVIDENCE_WORDS[finding]}; sizing is {EVIDENCE_WORDS[sizing]}."
    return provisional(text, details, grounds)


def _nothing_significant(lesions: Sequence[Lesion], search: Evidence) -> Statement:
    note = ""
    if worst := max(lesions, key=lambda each: each.diameter_stenosis_percent, default=None):
        hedge = "" if is_firm(worst.evidence.sizing) and not is_doubted(worst) else "provisionally "
        note = f"The worst narrowing is {hedge}{percent(worst.diameter_stenosis_percent)}, {located(worst)}."
    if is_firm(search):
        return stated(CLEAN, search, note, is_negative=True)
    text = f"No narrowing of {SIGNIFICANT_PERCENT} % or more was marked; stenosis is not excluded"
    return provisional(text, note, f"Finding lesions is {EVIDENCE_WORDS[search]}.")
