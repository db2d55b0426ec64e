"""A manifest's words for before, after and follow-up."""

import re

BEFORE, AFTER, FOLLOW_UP = "before", "after", "follow-up"

_INTERVENTION = r"( ?(pci|ptca|intervention|procedure|stent|stenting|op|treatment))?"
_MEANINGS = {
    BEFORE: rf"(pre|before){_INTERVENTION}|baseline",
    AFTER: rf"(post|after){_INTERVENTION}|final",
    FOLLOW_UP: r"follow ?up|fu|f u",
}


def phase_key(phase: str | None) -> str | None:
    """Return `BEFORE`, `AFTER` or `FOLLOW_UP`; any other phase is kept apart under its own words."""
    words = re.sub(r"[\s./_-]+", " ", (phase or "").casefold()).strip()
    return next((key for key, known in _MEANINGS.items() if re.fullmatch(known, words)), words or phase)
