"""Angiogram phantoms, and pictures that are no angiograms, as samples."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.samples import SIMULATED, LabelledSet, Sample
from coronaria.models.card import Target
from coronaria.phantoms.angio import simulate
from coronaria.phantoms.impostors import impostor

FIRST_SEED = 1_000_000
"""Far from the seeds of the tests and the benchmarks."""
TERMS = "part of coronaria"


def phantom_set(count: int, backgrounds: Sequence[Callable[[], Array]] = ()) -> LabelledSet:
    """A quarter are plain tubes, and one in nine has no contrast. Half lie on `backgrounds`, if given."""

    @lru_cache(maxsize=32)
    def render(index: int) -> tuple[Array, dict[str, ByteArray]]:
        background = backgrounds[index % len(backgrounds)]() if backgrounds and index // 4 % 2 else None
        phantom = simulate(FIRST_SEED + index, side=None if index % 4 else "tube", background=background)
        phase, filled = index % 7 / 7, index % 9 > 0
        truth = phantom.truth(phase)
        labels = {"vessel": truth.lumen & filled, "stenosis": truth.stenosis & filled}
        return phantom.frame(phase, filled), {name: mask.astype(np.uint8) for name, mask in labels.items()}

    samples = (
        Sample(
            name=f"phantom {index}",
            source="angiogram phantoms",
            targets=frozenset({"vessel", "stenosis"}),
            read_image=partial(lambda index: render(index)[0], index),
            read_labels=partial(lambda index: render(index)[1], index),
            split="train",
            picture_labels={"coronary": 1, "inverted": 0},
        )
        for index in range(count)
    )
    targets = (Target(name="vessel"), Target(name="stenosis"))
    return LabelledSet(
        name="angiogram phantoms", samples=(*samples,), targets=targets, labels=SIMULATED, terms=TERMS
    )


def impostor_set(count: int, others: Sequence[Callable[[], Array]] = ()) -> LabelledSet:
    """`count` simulated pictures that are no coronary angiograms, and any `others` of that kind."""
    readers: list[Callable[[], Array]] = [partial(impostor, FIRST_SEED + index) for index in range(count)]
    samples = (
        Sample(
            name=f"impostor {index}",
            source="other pictures",
            targets=frozenset(),
            read_image=read,
            read_labels=dict,
            split="train",
            picture_labels={"coronary": 0},
        )
        for index, read in enumerate([*readers, *others])
    )
    return LabelledSet(name="other pictures", samples=(*samples,), targets=(), labels=SIMULATED, terms=TERMS)
