"""Which scans a row of the readers' table means."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from coronaria.cohort.agreement.reads import SCAN_KEYS
from coronaria.ct.names import artery_named
from coronaria.datasets.folder import folded
from coronaria.results.case import Case
from coronaria.results.patient import patient_id
from coronaria.results.phases import phase_key


class UnmatchedError(Exception):
    """Its text says why a row fits no one set of scans, and quotes no cell."""


def plain(text: str | None) -> str:
    """Spell a key as it survives a spreadsheet, which turns 007 into 7 or 7.0."""
    text = " ".join(folded(text or "").split())
    return match[1] if (match := re.fullmatch(r"0*(\d+)([.,]0+)?", text)) else text


class Scans:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._index: dict[tuple[str, object], dict[str, tuple[Case, object]]] = defaultdict(dict)
        for case in cases:
            for key, meant in _names(case):
                self._index[key][case.name] = case, meant

    def find(self, keys: Mapping[str, str]) -> list[Case]:
        """Return the views of one subject, visit, phase and modality."""
        if not (named := [name for name in SCAN_KEYS if name in keys]):
            raise UnmatchedError("the row names no source, case or subject")
        first, *others = (self._index.get(_key(name, keys[name]), {}) for name in named)
        found = [
            (case, meant)
            for case, meant in first.values()
            if all(case.name in other for other in others) and _fits(case, keys)
        ]
        if not found:
            raise UnmatchedError("no scan has these keys")
        if len({meant for _, meant in found}) > 1:
            raise UnmatchedError("several files have this name; give more of the path")
        if len({patient_id(case) for case, _ in found}) > 1:
            raise UnmatchedError("it fits several subjects, visits or phases; fill in those columns")
        if len({case.analysis.modality for case, _ in found if case.analysis}) > 1:
            raise UnmatchedError("it fits several modalities; add a column modality")
        return [case for case, _ in found]


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in PureWindowsPath(folded(path)).parts if part != "..")


def _key(name: str, cell: str) -> tuple[str, object]:
    return name, _parts(cell) if name == "source" else plain(cell)


def _names(case: Case) -> Iterator[tuple[tuple[str, object], object]]:
    """Yield each key that can mean a case; a path comes with the file or folder that it would mean."""
    for name, cell in (("case", case.name), ("case", case.id), ("subject", case.subject)):
        yield _key(name, cell or ""), None
    whole = _parts(case.location or case.source)
    yield _key("source", case.source), whole
    for end in range(1, len(whole) + 1):
        yield from ((("source", whole[start:end]), whole[:end]) for start in range(end))
    yield ("source", (PureWindowsPath(whole[-1]).stem,)), whole


def _fits(case: Case, keys: Mapping[str, str]) -> bool:
    arteries = {artery_named(keys.get("artery")), artery_named(case.options.artery)} - {None, "LM"}
    return (
        ("visit" not in keys or plain(keys["visit"]) == plain(case.visit))
        and ("phase" not in keys or phase_key(keys["phase"]) == phase_key(case.phase))
        and ("modality" not in keys or not case.analysis or plain(keys["modality"]) == case.analysis.modality)
        # One injection shows both branches of the left artery, whichever the manifest names.
        and (
            len(arteries) < 2
            or ("RCA" not in arteries and (not case.analysis or case.analysis.modality == "angio"))
        )
    )
