import numpy as np

from coronaria.datasets.samples import Sample
from coronaria.filters.layouts import fit_layout
from coronaria.models.card import Network, Target
from coronaria.models.prediction import TargetMap
from coronaria.training.scores import Seen
from coronaria.training.thresholds import choose_thresholds

PLAQUE = Target(name="plaque")


def seen(peak, *, labelled):
    """A square of that probability, which is labelled or not."""
    labels, grid = np.zeros((32, 32), np.uint8), np.zeros((32, 32), np.float32)
    labels[8:16, 8:16], grid[8:16, 8:16] = labelled, peak
    sample = Sample(name="a", source="set", targets=frozenset({"plaque"}), read_image=None, read_labels=dict)
    return Seen(sample, labels, TargetMap(PLAQUE, fit_layout("square", grid, grid.shape), grid))


def test_a_rare_target_is_not_silenced_for_the_sake_of_its_negatives():
    pictures = [
        seen(0.32, labelled=True),
        *[seen(0.32, labelled=False)] * 2,
        *[seen(0.12, labelled=False)] * 5,
    ]
    network = Network(name="a", architecture="", size=(32, 32), targets=(PLAQUE,))
    (tuned,) = choose_thresholds([network], {"plaque": pictures})
    assert 0.12 < tuned.targets[0].threshold < 0.32
