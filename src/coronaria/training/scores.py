"""The scores and the evidence that go into a trained model's card."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from coronaria.arrays import ByteArray
from coronaria.datasets.samples import MODEL_LABELLED, SIMULATED, LabelledSet, Sample
from coronaria.evaluation.scoring import compare
from coronaria.evaluation.statistics import bootstrap
from coronaria.evaluation.summary import SCORE_NAMES
from coronaria.models.card import Network, Score, Target
from coronaria.models.model import Model
from coronaria.models.prediction import TargetMap
from coronaria.models.regions import find_regions
from coronaria.results.base import Evidence
from coronaria.training.job import Budget

TESTED_PATIENTS = 30
MOST_PICTURES = 800
"""Of one split. Their maps are held in memory, and more would not change a threshold."""


@dataclass(frozen=True, slots=True)
class Seen:
    """One target of one picture: its label and the model's map."""

    sample: Sample
    labels: ByteArray
    found: TargetMap

    def cut_as(self, target: Target) -> TargetMap:
        return replace(self.found, target=target)


SeenByTarget = Mapping[str, Sequence[Seen]]


def predict_samples(model: Model, samples: Sequence[Sample], budget: Budget) -> SeenByTarget:
    """Run the exported model on as many of the samples as time allows, in a shuffled order."""
    labelled = [each for each in samples if each.targets & model.targets.keys()]
    seen: dict[str, list[Seen]] = {}
    for sample in budget.within(random.Random(0).sample(labelled, min(len(labelled), MOST_PICTURES))):
        labels = sample.read_labels()
        for name, found in model.predict(sample.read_image(), sample.targets).maps.items():
            if name in labels:
                seen.setdefault(name, []).append(Seen(sample, labels[name], found))
    return seen


def card_scores(
    networks: Sequence[Network], validation: SeenByTarget, test: SeenByTarget, sets: Sequence[LabelledSet]
) -> tuple[tuple[Score, ...], dict[str, Evidence]]:
    """Validation data chose the thresholds, so only a test split can make a target `tested`."""
    targets = {target.name: target for network in networks for target in network.targets}
    splits = {"validation, which chose the thresholds": validation, "test": test}
    scores = [
        score
        for split, by_target in splits.items()
        for name, seen in by_target.items()
        for score in _scores(targets[name], seen, split)
    ]
    unreal = {each.name for each in sets if SIMULATED in each.labels or MODEL_LABELLED in each.labels}
    simulated = {each.name for each in sets if SIMULATED in each.labels}
    evidence: dict[str, Evidence] = {}
    for name in targets:
        samples = [each.sample for each in (*validation.get(name, ()), *test.get(name, ()))]
        real = [sample for sample in samples if sample.source not in unreal]
        unseen = {(each.source, each.patient or each.name) for each in real if each.split == "test"}
        if real:
            evidence[name] = "tested" if len(unseen) >= TESTED_PATIENTS else "few"
        elif any(sample.source in simulated for sample in samples):
            evidence[name] = "simulated"
    return tuple(scores), evidence


def _scores(target: Target, seen: Sequence[Seen], split: str) -> Iterator[Score]:
    compared = [
        compare(
            target,
            each.labels,
            each.sample.annotations.get(target.name),
            find_regions(each.cut_as(target)),
            as_boxes=each.sample.has_boxes(target.name),
        )
        for each in seen
    ]
    sources = ", ".join(sorted({each.sample.source for each in seen}))
    for key in ("arcade_f1", "dice"):
        mean = bootstrap([getattr(each, key) for each in compared], [each.sample.patient for each in seen])
        if mean.value is not None:
            yield Score(
                name=f"{target.name}, {SCORE_NAMES[key]}",
                value=round(mean.value, 4),
                interval=None
                if mean.low is None or mean.high is None
                else (round(mean.low, 4), round(mean.high, 4)),
                data=f"{sources}: {split}",
                images=len(seen),
            )
