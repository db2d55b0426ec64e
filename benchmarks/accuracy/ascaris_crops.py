"""A classifier against the rule "stenosis of 50 % or more", on crops of ARCADE's stenosis test frames.

python -m benchmarks.accuracy.ascaris_crops DATA CLASSIFIER [EVERY_NTH_FRAME]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from coronaria import analyze
from coronaria.arrays import Array
from coronaria.datasets.load import load_set
from coronaria.datasets.samples import Sample
from coronaria.evaluation.classifier import Classified
from coronaria.evaluation.statistics import auc
from coronaria.filters.crops import Box
from coronaria.models.model import load_model
from coronaria.pipeline.classifier import find_classifier
from coronaria.pipeline.regions import LabelledRegion, labelled_regions
from coronaria.results.result import Result

Crops = Sequence[tuple[Sample, Sequence[LabelledRegion]]]


def worst_stenosis_percent(result: Result, box: Box) -> float:
    """The whole frame is measured, so the rule has the reference diameter from outside the crop too."""
    found = [(each.position_px, each.diameter_stenosis_percent) for each in result.lesions]
    found += [(each.position_px, 100) for each in result.possible_occlusions]
    rows, columns = box
    inside = (
        percent
        for (x, y), percent in found
        if rows.start <= y < rows.stop and columns.start <= x < columns.stop
    )
    return max(inside, default=0)


def framing_alone(crops: Sequence[LabelledRegion], groups: Sequence[str], *, with_place: bool) -> Array:
    """What a crop's brightness, shares of vessel and perhaps place give away, cross-validated by frame."""
    places = np.array([[axis.start / 384 - 0.5 for axis in each.box] for each in crops])
    looks = [
        (region.grey.mean(), 10 * region.vessel.mean(), 10 * region.vessel[32:-32, 32:-32].mean())
        for region in (each.region for each in crops)
    ]
    facts, truth = (
        np.column_stack([places, places**2, looks] if with_place else [looks]),
        [each.abnormal for each in crops],
    )
    model = LogisticRegression(C=100)
    return cross_val_predict(model, facts, truth, groups=groups, cv=GroupKFold(), method="predict_proba")[
        :, 1
    ]


def report(frames: Crops, probability: Sequence[float]) -> None:
    names = tuple(sample.name for sample, crops in frames for _ in crops)
    crops = [each for _, own in frames for each in own]
    truth = np.array([each.abnormal for each in crops])
    percents = [
        worst_stenosis_percent(result, each.box)
        for sample, own in frames
        if own
        for result in [analyze(sample.read_image(), modality="angio")]
        for each in own
    ]
    print(f"{len(crops)} crops of {len(set(names))} frames")
    methods = {
        "classifier": np.array(probability),
        "stenosis of 50 % or more": 1.0 * (np.array(percents) >= 50),
    }
    for name, values in methods.items():
        found = Classified(names=names, groups=names, truth=truth, probability=values, crop_level=True)
        print(name, *(f"  {score}: {value.text()}" for score, value in found.scores().items()), sep="\n")
    print(f"AUC of the percentage itself: {auc(truth, percents, names).text()}")
    for name, with_place in {"framing": False, "framing and place in the frame": True}.items():
        print(
            f"AUC of {name}: {auc(truth, framing_alone(crops, names, with_place=with_place), names).text()}"
        )


def main(data: Path, folder: str, every: int = 1) -> None:
    model = load_model(folder)
    samples = load_set(data / "arcade" / "stenosis", first_target="stenosis").samples
    test = [each for each in samples if each.split == "test"][::every]
    frames = [(each, labelled_regions(each, model)) for each in test]
    classify = find_classifier(model).probability_as_cut
    report(frames, [classify(each.region) for _, crops in frames for each in crops])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
