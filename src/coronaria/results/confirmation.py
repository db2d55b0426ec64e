"""How far a reader has taken a result."""

from typing import Literal

from coronaria.results.base import Record

ReviewState = Literal["edited", "accepted"]


class Confirmation(Record, frozen=True, kw_only=True):
    state: ReviewState
    corrections: int = 0
    frames: tuple[int, ...] = ()
    """The frames or views whose lumen and lesions were on screen when the reader accepted."""
    plaque_frames: tuple[int, ...] = ()
    """Those whose caps and plaque the reader confirmed, which accepting alone does not do."""
