import cv2
import numpy as np
import pytest

from coronaria.angio.detect import detect
from coronaria.filters.layouts.square import Square
from coronaria.models.card import Target
from coronaria.models.prediction import Prediction, TargetMap
from coronaria.results.options import Options


class Oracle:
    """A model that answers with a phantom's truth, so that a test is about the measurement alone."""

    def __init__(self, vessel, stenosis):
        self.maps = {"vessel": vessel, "segments": vessel, "stenosis": stenosis}

    def predict(self, image, outputs):
        layout = Square(image.shape, image.shape)
        grids = {
            name: cv2.resize(each.astype(np.float32), image.shape[::-1]) for name, each in self.maps.items()
        }
        return Prediction(
            {name: TargetMap(Target(name=name), layout, grid) for name, grid in grids.items()}, {}
        )


@pytest.fixture(scope="session")
def true_marks():
    def marks(scan, truth, *, vessel=None, **options):
        return detect(
            scan, Oracle(truth.lumen if vessel is None else vessel, truth.stenosis), Options(**options)
        )

    return marks
