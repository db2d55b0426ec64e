"""The artery that a user, a series description or a mask's label names."""

import re

# Branches count with their parent. The left main comes last: "LM-LAD" shows the LAD from its origin.
_NAMES = {
    "LAD": r"lad|riva|iva|anterior descending|anterior interventricular|diag(onal)?|d[1-3]"
    r"|ramus (interventricularis anterior|diagonalis)",
    "LCX": r"l?cx|rcx|circ(umflex)?|om|obtuse marginal|ramus(?! interventricularis| diagonalis)"
    r"|intermediate|l(eft)? ?(pda|pl[abv]|posterior descending)",
    "RCA": r"rca|right coronary|r ?pda|r ?pl[abv]?|(?<!\bl )(?<!left )(pda|pl[abv]|posterior descending)",
    "LM": r"lm(ca|s|t)?|left main",
}


def artery_named(text: str | None) -> str | None:
    """Return LM, LAD, LCX or RCA; None where the text names no artery, or several."""
    words = re.sub(r"[\W_]+", " ", (text or "").lower())
    found = [name for name, known in _NAMES.items() if re.search(rf"(?<![a-z])({known})(?![a-z])", words)]
    if found[1:] == ["LM"] and found[0] != "RCA":
        return found[0]
    return found[0] if len(found) == 1 else None
