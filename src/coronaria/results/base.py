"""What every stored type shares."""

from typing import Literal

import msgspec

Modality = Literal["angio", "oct", "ct"]

Point = tuple[float, float]
"""[x, y] in the input's own pixels, from 0 at the centre of the top left pixel."""

Evidence = Literal["confirmed", "tested", "few", "simulated", "untested"]
"""What stands behind a quantity, strongest first: a reader, 30 unseen patients, fewer, phantoms, nothing."""


class Record(msgspec.Struct, frozen=True):
    """A frozen value with a JSON form."""
