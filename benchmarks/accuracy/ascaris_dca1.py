"""Thresholds and models on DCA1 101-134: `python -m benchmarks.accuracy.ascaris_dca1 DATA [MODEL...]`."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from skimage import filters

from coronaria.arrays import Array, BoolArray
from coronaria.datasets.load import load_set
from coronaria.datasets.samples import Sample
from coronaria.evaluation.ascaris import mask_scores
from coronaria.evaluation.overlap import dice
from coronaria.evaluation.statistics import bootstrap
from coronaria.filters.stages import find_stages
from coronaria.models.model import Model, load_model

Method = Callable[[Array], BoolArray]


def dca1(data: Path, split: str) -> list[Sample]:
    return [each for each in load_set(data / "dca1", first_target="vessel").samples if each.split == split]


def niblack(image: Array, window: int, k: float) -> BoolArray:
    return image < filters.threshold_niblack(image, window, k)


def modelled(image: Array, model: Model) -> BoolArray:
    return model.predict(image, ["vessel"]).maps["vessel"].labels() > 0


def scores(method: Method, samples: Sequence[Sample]) -> dict[str, list[float | None]]:
    pairs = ((method(each.read_image()), each.read_labels()["vessel"] > 0) for each in samples)
    rows = [{"Dice": dice(found, truth), **mask_scores(found, truth)} for found, truth in pairs]
    return {name: [row[name] for row in rows] for name in rows[0]}


def thresholds(training: Sequence[Sample]) -> dict[str, Method]:
    """Of the paper's four comparisons scikit-image has Niblack's; Li's and Yen's are its rules of entropy."""
    candidates = {
        f"Niblack (window {window}, k {k})": partial(niblack, window=window, k=k)
        for window in (31, 61, 121)
        for k in (1.0, 1.4, 1.8)
    }
    best = max(candidates, key=lambda name: np.mean(scores(candidates[name], training[::5])["Dice"]))
    return {
        "Otsu alone": lambda image: image <= filters.threshold_otsu(image),
        best: candidates[best],
        "Li": lambda image: image <= filters.threshold_li(image),
        "Yen": lambda image: image <= filters.threshold_yen(image),
        "Wiener, curvature, adaptive Otsu": lambda image: find_stages(image).binary,
    }


def main(data: Path, models: Sequence[str]) -> None:
    methods = thresholds(dca1(data, "train"))
    methods |= {name: partial(modelled, model=load_model(name)) for name in models}
    test = dca1(data, "test")
    for name, method in methods.items():
        print(name)
        for score, values in scores(method, test).items():
            print(f"  {score}: {bootstrap(np.array(values, float)).text()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["angio"])
