"""Values from a DICOM header, wherever the object keeps them. A damaged value counts as absent."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydicom import Dataset, Sequence
from pydicom.multival import MultiValue


def lookup(header: Dataset, keyword: str, frame: int = 0) -> Any:
    """Return a tag's value from the functional groups of `frame` (from 0), or else from the top level."""
    values = (_value(holder, keyword) for holder in _holders(header, frame))
    return next((value for value in values if value is not None), None)


def text(header: Dataset, keyword: str) -> str:
    """Return a top-level tag as text, with a backslash between several values."""
    return "\\".join(str(part).strip() for part in _parts(_value(header, keyword)))


def numbers(header: Dataset, keyword: str, frame: int = 0, *, count: int | None = None) -> tuple[float, ...]:
    """Return a tag's numbers, or none unless all are finite and there are `count` of them."""
    with suppress(TypeError, ValueError):
        found = tuple(map(float, _parts(lookup(header, keyword, frame))))
        if all(map(math.isfinite, found)) and count in (None, len(found)):
            return found
    return ()


def number(header: Dataset, keyword: str, frame: int = 0) -> float | None:
    return next(iter(numbers(header, keyword, frame)), None)


def items(header: Dataset, keyword: str) -> list[Dataset]:
    """Return the items of a top-level sequence."""
    return [part for part in _parts(_value(header, keyword)) if isinstance(part, Dataset)]


def _parts(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, MultiValue | Sequence | list) else [value]


def _value(holder: Dataset, key: Any) -> Any:
    if key in holder:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            element = holder[key]
            return None if element.is_empty else element.value
    return None


def _holders(header: Dataset, frame: int) -> Iterator[Dataset]:
    for keyword, index in ("PerFrameFunctionalGroupsSequence", frame), ("SharedFunctionalGroupsSequence", 0):
        groups = _value(header, keyword)
        if isinstance(groups, Sequence) and index < len(groups):
            for tag in list(groups[index].keys()):
                if isinstance(macro := _value(groups[index], tag), Sequence):
                    yield macro[0]
    yield header
