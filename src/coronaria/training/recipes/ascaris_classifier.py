"""Recipe `ascaris-classifier`: VGG-16 and Table 2's features on the segmented region, normal or abnormal."""

import dataclasses
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import torch
from msgspec.structs import replace

from coronaria.arrays import Array
from coronaria.datasets.samples import Sample, Split
from coronaria.errors import InputError, UsageError
from coronaria.evaluation.classifier import classify_samples, require_both_classes
from coronaria.filters.crops import CROP_PX
from coronaria.models.card import CARD_NAME, Card, Network, Score
from coronaria.models.model import Model, ModelFolder
from coronaria.pipeline.classifier import ABNORMAL, Segmented, find_classifier
from coronaria.pipeline.regions import classifiable, labelled_regions
from coronaria.results.base import Evidence
from coronaria.results.mask import Mask
from coronaria.results.stored import write_record
from coronaria.training.bank import Bank
from coronaria.training.classifier import fit_classifier
from coronaria.training.device import DEVICE
from coronaria.training.export import export_network
from coronaria.training.job import Budget, Job
from coronaria.training.networks.vgg_attention import ENCODER, VggAttention
from coronaria.training.scores import TESTED_PATIENTS
from coronaria.training.stages import finish
from coronaria.training.start import pretrained, reopen

NETWORK = Network(
    name="classifier",
    architecture="vgg_attention",
    settings={"encoder": ENCODER},
    size=(224, 224),
    preprocessing=("region",),
    picture_outputs=(ABNORMAL,),
)
PAIRS_PER_LESION = 3 if DEVICE.type == "cuda" else 1
SMALLEST_SIZE = 96
PREPARING_SHARE, TRAINING_SHARE, EXPORT_S = 0.2, 0.85, 10
CROP_NOTE = (
    "Crop-level: it learnt from stretches with and without a marked lesion, all of patients with disease, "
    "so its scores say nothing about whole frames or healthy patients."
)


def train(job: Job) -> None:
    if job.encoder not in (None, ENCODER):
        raise UsageError(
            f"--encoder {job.encoder}: recipe ascaris-classifier is VGG-16; leave the option out"
        )
    if job.start is not None and not isinstance(job.start, ModelFolder):
        raise UsageError(f"--from {job.start}: give the folder of a classifier to go on, or of a segmenter")
    given = Model((job.start,) if job.start else ())
    samples, crop_level = classifiable(job.samples("train"))
    if not crop_level:
        require_both_classes((each.picture_labels[ABNORMAL] > 0.5 for each in samples), "the training split")
    regions = _segmented(samples, given, job.budget.share(PREPARING_SHARE), job.seed)
    spec, network = _begin(job, given, regions[0][0], crop_level)
    bank = Bank([sample for sample, _ in regions], spec)
    features = torch.from_numpy(np.stack([features for _, features in regions]))
    if not find_classifier(given):
        network.standardise_on(features)
    fit_classifier(
        network, bank, features.to(DEVICE), job, job.budget.share(TRAINING_SHARE, reserve_s=EXPORT_S)
    )
    first = {"image": bank.batch(torch.tensor([0])).images, "features": features[:1]}
    export_network(network, spec, job.out, [first])
    segmenter = given.folders[0].card.name if "vessel" in given.targets else "angio"
    card = finish(
        job if find_classifier(given) else dataclasses.replace(job, start=None),
        modality="angio",
        recipe="ascaris-classifier",
        networks=[spec],
        notes=[f"It learnt on the vessel masks of the model {segmenter}.", *[CROP_NOTE] * crop_level],
    )
    write_record(job.out / CARD_NAME, _scored(card, job, given), indent=1)


def _segmented(
    samples: Sequence[Sample], segmenter: Model, budget: Budget, seed: int
) -> list[tuple[Sample, Array]]:
    """Return a sample and its features for each region, of as many pictures as time allows."""
    regions = []
    for sample in budget.within(_mixed(samples, seed)):
        # Only scores need closely matched pairs, which a third of the lesions have.
        for each in labelled_regions(sample, segmenter, repeats=PAIRS_PER_LESION, tolerance=np.inf):
            grey = Mask.of(np.rint(255 * each.region.grey))
            read = partial(_unpacked, grey, Mask.of(each.region.vessel))
            labels = {ABNORMAL: float(each.abnormal)}
            region = dataclasses.replace(sample, targets=frozenset(), read_image=read, picture_labels=labels)
            regions.append((region, each.region.features()))
    require_both_classes((bool(each.picture_labels[ABNORMAL]) for each, _ in regions), "the training split")
    return regions


def _begin(job: Job, given: Model, example: Sample, crop_level: bool) -> tuple[Network, VggAttention]:
    """Small pictures keep their size, since enlarging them adds cost and no detail."""
    torch.manual_seed(job.seed)
    earlier = find_classifier(given)
    own = CROP_PX if crop_level else max(SMALLEST_SIZE, 32 * round(max(example.read_image().shape[:2]) / 32))
    side = job.size or (earlier.network.size[0] if earlier else min(own, NETWORK.size[0]))
    spec = replace(NETWORK, size=(side, side), settings=NETWORK.settings | {"crop_level": crop_level})
    network = reopen(earlier.folder, spec) if earlier else pretrained(spec)
    assert isinstance(network, VggAttention)
    return spec, network


def _scored(card: Card, job: Job, given: Model) -> Card:
    model = Model((ModelFolder(job.out, card), *given.folders))
    scores: list[Score] = []
    evidence: dict[str, Evidence] = {}
    shares: dict[Split, float] = {"val": 0.4, "test": 0.8}
    for split, share in shares.items():
        samples = _mixed(classifiable(job.samples(split))[0], job.seed)
        with suppress(InputError):  # A split with one class has no scores; the model is still of use.
            found = classify_samples(samples, model, within=job.budget.share(share).within)
            assert found
            data = f"{', '.join(sorted({each.source for each in samples}))}: {split}"
            scores += (
                Score(
                    name=f"{found.title}: {key}",
                    value=round(each.value, 4),
                    interval=None if each.low is None or each.high is None else (each.low, each.high),
                    data=data,
                    images=each.n,
                )
                for key, each in found.scores().items()
                if each.value is not None
            )
            enough = split == "test" and len(set(found.groups)) >= TESTED_PATIENTS
            evidence[ABNORMAL] = "tested" if enough else "few"
    return replace(card, scores=tuple(scores), evidence=evidence)


def _mixed(samples: Sequence[Sample], seed: int) -> list[Sample]:
    """Shuffle, with both classes from the start, as a deadline may end the list early."""
    shuffled = random.Random(seed).sample(samples, len(samples))
    firsts = {each.picture_labels.get(ABNORMAL): id(each) for each in shuffled}
    return sorted(shuffled, key=lambda each: id(each) not in firsts.values())


def _unpacked(grey: Mask, vessel: Mask) -> Array:
    return Segmented(grey.array() / np.float32(255), vessel.array() > 0).channels()
