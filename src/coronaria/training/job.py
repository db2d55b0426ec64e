"""What one `train` command asks of a recipe."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from coronaria.datasets.samples import LabelledSet, Sample, Split
from coronaria.models.card import Target
from coronaria.models.model import ModelFolder

CHECKPOINTS = ".checkpoints"

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Budget:
    """A run ends at its deadline or after its steps, whichever comes first."""

    deadline: float | None = None
    """On the clock of `time.monotonic`."""
    steps: int | None = None

    @property
    def seconds_left(self) -> float:
        return float("inf") if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def share(self, fraction: float, *, reserve_s: float = 0) -> Self:
        """Return the budget of a stage that starts now and takes a share of the time left."""
        if self.deadline is None:
            return self
        return replace(self, deadline=time.monotonic() + fraction * max(0, self.seconds_left - reserve_s))

    def within(self, items: Iterable[T], *, at_least: int = 4) -> Iterator[T]:
        """Yield items until the deadline."""
        for count, item in enumerate(items):
            if count >= at_least and not self.seconds_left:
                return
            yield item


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    sets: tuple[LabelledSet, ...]
    """Checked, and with a split on every sample."""
    out: Path
    budget: Budget = field(default_factory=Budget)
    start: ModelFolder | Path | None = None
    """What `--from` gave: one of our models, or a file of a framework's own weights."""
    unlabelled: tuple[Sample, ...] = ()
    size: int | None = None
    encoder: str | None = None
    seed: int = 0

    def samples(self, split: Split) -> list[Sample]:
        return [sample for each in self.sets for sample in each.samples if sample.split == split]

    def checkpoint(self, name: str) -> Path:
        """Where a stage keeps its state until the whole command has ended."""
        return self.out / CHECKPOINTS / f"{name}.pt"

    @property
    def targets(self) -> dict[str, Target]:
        return {target.name: target for each in self.sets for target in each.targets}
