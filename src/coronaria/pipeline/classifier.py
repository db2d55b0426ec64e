"""Running a classifier of normal and abnormal on the region that a segmenter found."""

from dataclasses import dataclass

import numpy as np

from coronaria.arrays import Array, BoolArray, FloatArray
from coronaria.errors import InputError
from coronaria.filters.crops import CROP_PX, Box, covering_boxes
from coronaria.filters.features import NAMES, region_features
from coronaria.filters.steps import window
from coronaria.models.card import Network
from coronaria.models.model import Model, ModelFolder, load_model, prepare
from coronaria.models.runtime import run_graph

ABNORMAL = "abnormal"
"""A classifier's picture output, and the label that it learns."""

THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Segmented:
    """A picture with dark arteries, and its vessel mask."""

    grey: FloatArray
    vessel: BoolArray

    @classmethod
    def of(cls, image: Array, vessel: BoolArray, *, inverted: bool = False) -> "Segmented":
        grey = window.apply(image)
        return cls(1 - grey if inverted else grey, vessel)

    def crop(self, box: Box) -> "Segmented":
        return Segmented(self.grey[box], self.vessel[box])

    def channels(self) -> FloatArray:
        """As the preprocessing step `region` takes them."""
        return np.dstack([self.grey, self.vessel]).astype(np.float32)

    def features(self) -> FloatArray:
        """Table 2's features, NaN where undefined; the network puts its training mean there."""
        found = region_features(self.grey, self.vessel) if self.vessel.any() else {}
        return np.array([found.get(name) for name in NAMES], np.float32)


def segment_vessels(image: Array, model: Model) -> Segmented:
    """Segment with the model's `vessel`, or with the shipped model's where it has none."""
    prediction = (model if "vessel" in model.targets else load_model("angio")).predict(image, ["vessel"])
    return Segmented.of(image, prediction.maps["vessel"].labels() > 0, inverted=prediction.inverted)


@dataclass(frozen=True, slots=True)
class Classifier:
    folder: ModelFolder
    network: Network

    @property
    def crop_level(self) -> bool:
        """It learnt from crops about marked lesions, and not from whole pictures."""
        return bool(self.network.settings.get("crop_level"))

    def probability(self, region: Segmented) -> float:
        """Of `abnormal`. A crop-level classifier gives a whole frame that of its worst crop."""
        if self.crop_level and max(region.grey.shape) > 2 * CROP_PX and region.vessel.any():
            return max(self.probability_as_cut(region.crop(box)) for box in covering_boxes(region.vessel))
        return self.probability_as_cut(region)

    def probability_as_cut(self, region: Segmented) -> float:
        _, grid = prepare(region.channels(), self.network)
        inputs = {"image": grid[None], "features": region.features()[None]}
        return float(run_graph(self.folder.graph(self.network), inputs)[ABNORMAL].item())


def find_classifier(model: Model) -> Classifier | None:
    found = (
        Classifier(folder, network) for folder, network, outputs in model.suppliers() if ABNORMAL in outputs
    )
    return next(found, None)


def abnormal_probability(image: Array, model: Model) -> float:
    """Segment one picture and classify it, with a model that joins a classifier and any segmenter."""
    classifier = find_classifier(model)
    if classifier is None:
        raise InputError("none of these models is a classifier; train one with the recipe ascaris-classifier")
    region = segment_vessels(image, model)
    if not region.vessel.any():
        raise InputError("no artery was found, so there is nothing to classify; choose a frame with contrast")
    return classifier.probability(region)
