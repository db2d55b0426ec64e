"""A sentence of a conclusion, and the rule on when it may be stated as one."""

from typing import Literal, NamedTuple

from coronaria.results.base import Evidence
from coronaria.results.oct import LUMEN
from coronaria.results.result import Result

Tone = Literal["finding", "clear", "provisional", "unknown"]

EVIDENCE_WORDS: dict[Evidence, str] = {
    "confirmed": "confirmed by a reader",
    "tested": "tested on at least 30 unseen patients or independent images",
    "few": "tested on few patients",
    "simulated": "tested in simulation only",
    "untested": "untested",
}

NOT_EXCLUDED = "This does not exclude disease."
LOOK_CLOSELY = "Look closely."


class Statement(NamedTuple):
    text: str
    tone: Tone = "finding"
    note: str = ""
    """What qualifies it, in smaller print."""

    @property
    def with_note(self) -> str:
        return f"{self.text} {self.note}".strip()


def is_firm(evidence: Evidence | None) -> bool:
    """Only what was tested, or confirmed by a reader, is a conclusion, and only its absence a negative."""
    return evidence in ("tested", "confirmed")


def evidence_at(result: Result, target: str, frame: int | None) -> Evidence | None:
    """Return the evidence for what was found on one frame, which a reader can confirm without seeing all."""
    review = result.review
    confirmed = () if review is None else review.frames if target == LUMEN else review.plaque_frames
    return "confirmed" if frame in confirmed else result.evidence.get(target)


def stated(text: str, evidence: Evidence | None, note: str = "", *, is_negative: bool = False) -> Statement:
    """State a sentence as firmly as its evidence allows."""
    if is_firm(evidence):
        grounds = "Confirmed by a reader." if evidence == "confirmed" else ""
        return Statement(sentence(text), "clear" if is_negative else "finding", f"{note} {grounds}".strip())
    grounds = f"Evidence: {EVIDENCE_WORDS[evidence or 'untested']}."
    return provisional(text, note, NOT_EXCLUDED if is_negative else "", grounds)


def provisional(text: str, *notes: str) -> Statement:
    first_word_is_name = text[1:2].isupper()
    text = text if first_word_is_name else text[:1].lower() + text[1:]
    return Statement(sentence(f"Provisional: {text}"), "provisional", " ".join(filter(None, notes)))


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
