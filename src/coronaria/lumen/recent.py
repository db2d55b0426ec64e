"""The last fits, kept so that a reader's correction is measured again at once."""

from collections import deque
from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple

Source = TypeVar("Source")
Answer = TypeVar("Answer")
Rest = TypeVarTuple("Rest")

KEPT = 2
"""The scan under review, and the next."""


def keeping_recent(work: Callable[[Source, *Rest], Answer]) -> Callable[[Source, *Rest], Answer]:
    """Like `lru_cache`, for what cannot be hashed: the very same scan, with equal further arguments."""
    recent: deque[tuple[Source, tuple[*Rest], Answer]] = deque(maxlen=KEPT)

    @wraps(work)
    def kept(source: Source, /, *rest: *Rest) -> Answer:
        for known, others, answer in recent.copy():
            if known is source and others == rest:
                return answer
        answer = work(source, *rest)
        recent.append((source, rest, answer))
        return answer

    return kept
