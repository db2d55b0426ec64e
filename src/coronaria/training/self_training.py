"""What the pseudo-label recipes share: a teacher labels more images, and the better model stays."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import msgspec
import torch
from torch import nn

from coronaria.arrays import Array, ByteArray
from coronaria.datasets.coco_writing import CocoFile
from coronaria.datasets.folder import PSEUDO_LABELS
from coronaria.datasets.polygons import annotate, paint
from coronaria.datasets.samples import MODEL_LABELLED, Annotation, LabelledSet, Sample
from coronaria.files import write_whole
from coronaria.filters.layouts import fit_layout
from coronaria.models.card import Card, Network, Target
from coronaria.models.model import LayoutFitter, Model, ModelFolder, prepare, target_map
from coronaria.models.prediction import Prediction
from coronaria.models.regions import find_regions
from coronaria.training.device import DEVICE
from coronaria.training.job import Budget, Job
from coronaria.training.scores import card_scores, predict_samples
from coronaria.training.stages import teacher_of
from coronaria.training.thresholds import choose_thresholds


@dataclass(frozen=True)
class LiveModel(Model):
    """A network that is still in memory, where a GPU can run it, behind the interface of an exported one."""

    spec: Network
    network: nn.Module

    @classmethod
    def of(cls, job: Job, spec: Network, network: nn.Module) -> "LiveModel":
        card = Card(name=spec.name, modality="angio", recipe="", networks=(spec,))
        return cls((ModelFolder(job.out, card),), spec, network)

    def predict(
        self, image: Array, outputs: Collection[str] | None = None, *, fit: LayoutFitter = fit_layout
    ) -> Prediction:
        layout, grid = prepare(image, self.spec, fit)
        wanted = [*(target.name for target in self.spec.targets), *self.spec.picture_outputs]
        batch = teacher_of(self.network, self.spec, wanted)(torch.from_numpy(grid)[None].to(DEVICE))
        found = {name: values[0].cpu().numpy() for name, values in batch.items()}
        maps = {target.name: target_map(target, layout, found) for target in self.spec.targets}
        return Prediction(maps, {name: found[name] for name in self.spec.picture_outputs})


def pupils(job: Job, targets: Collection[str]) -> list[Sample]:
    """Return the training images that lack one of the targets, and the unlabelled ones, in a seeded order."""
    lacking = [sample for sample in job.samples("train") if not sample.targets.issuperset(targets)]
    return random.Random(job.seed).sample([*lacking, *job.unlabelled], len(lacking) + len(job.unlabelled))


def pseudo_label(job: Job, teacher: Model, samples: Sequence[Sample], budget: Budget) -> LabelledSet:
    """Let the teacher draw what each sample lacks, while time lasts, and save that as COCO under `job.out`.

    The set that is returned has only what the teacher drew. Where it drew nothing it was more likely blind
    than right, so there the target stays unknown.
    """
    files = {name: CocoFile(target, "the teacher") for name, target in teacher.targets.items()}
    taught = []
    for sample in budget.within(samples):
        image, drawn = sample.read_image(), {}
        file_name = sample.path.as_posix() if sample.path else sample.name
        for name, found in teacher.predict(image).maps.items():
            if name not in sample.targets:
                annotations = annotate(find_regions(found))
                files[name].add(file_name, image.shape, annotations, frame=sample.frame)
                if annotations:
                    drawn[found.target] = annotations
        if drawn:
            taught.append(
                replace(
                    sample,
                    targets=frozenset(target.name for target in drawn),
                    annotations={target.name: annotations for target, annotations in drawn.items()},
                    read_labels=partial(_painted, drawn, image.shape),
                )
            )
    for file in files.values():
        if file.images:
            write_whole(job.out / PSEUDO_LABELS / file.name, file.content())
    return LabelledSet(
        name=PSEUDO_LABELS,
        samples=tuple(taught),
        targets=tuple(teacher.targets.values()),
        labels=MODEL_LABELLED,
        terms="those of the images and of the teacher's data",
    )


def keep_the_better(job: Job, candidates: Mapping[str, LiveModel], budget: Budget) -> tuple[str, str]:
    """Return the name of the best candidate on validation data, and a sentence that says so.

    The first is the teacher. Each is scored on the same images with its own thresholds, by the mean of its
    scores in the card; a later one wins a tie, and the last wins where there is no validation data.
    """
    samples, scores = job.samples("val"), dict[str, float]()
    for name, model in candidates.items():
        # Tuning and scoring take about as long again as the network does.
        seen = predict_samples(model, samples, Budget() if scores else budget.share(0.5 / len(candidates)))
        samples = list({each.sample.where: each.sample for found in seen.values() for each in found}.values())
        if figures := card_scores(choose_thresholds([model.spec], seen), seen, {}, job.sets)[0]:
            scores[name] = fmean(figure.value for figure in figures)
    if not scores:
        name = [*candidates][-1]
        return name, f"Kept the {name} unchecked: there are no labelled validation images to compare on."
    best = max(reversed(scores), key=scores.__getitem__)
    told = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
    why = "since the student was worse" if best == next(iter(scores)) and len(scores) > 1 else "the best"
    return best, f"Kept the {best}, {why} on {len(samples)} validation images: {told}."


def at_confidence(spec: Network, confidence: float) -> Network:
    """Return a network whose regions are only those of at least that probability."""
    targets = (msgspec.structs.replace(each, threshold=confidence, min_score=0) for each in spec.targets)
    return msgspec.structs.replace(spec, targets=tuple(targets))


def _painted(drawn: Mapping[Target, Sequence[Annotation]], shape: tuple[int, ...]) -> dict[str, ByteArray]:
    return {target.name: paint(annotations, target, shape) for target, annotations in drawn.items()}
