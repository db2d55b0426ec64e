import numpy as np
import pytest
import torch
from labelled import vessel_mask, write_pairs

from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.classes import STENOSIS, VESSEL
from coronaria.datasets.load import load_set
from coronaria.datasets.unlabelled import load_unlabelled
from coronaria.models.card import Network
from coronaria.training.job import Budget, Job
from coronaria.training.self_training import LiveModel, keep_the_better, pseudo_label, pupils

SPEC = Network(name="dark", architecture="none", size=(80, 80), targets=(VESSEL, STENOSIS))


class Dark(torch.nn.Module):
    """Calls dark pixels a vessel, `shift` pixels aside, and sees no lesion."""

    def __init__(self, shift):
        super().__init__()
        self.shift = shift

    def forward(self, image):
        return {"vessel": 20 * (0.3 - image).roll(self.shift, 3), "stenosis": 0 * image - 9}


@pytest.fixture
def job(tmp_path):
    sets = prepare_sets(
        [load_set(write_pairs(tmp_path / "lab", "abcde"), first_target="vessel")], say=lambda _: None
    )
    return Job(
        sets=sets, out=tmp_path / "out", unlabelled=load_unlabelled(write_pairs(tmp_path / "more", "f", 9))
    )


def test_the_teacher_labels_only_what_is_lacking_and_its_file_loads_again(job, tmp_path):
    assert [sample.name for sample in pupils(job, ["vessel"])] == ["f"]
    chosen = pupils(job, ["vessel", "stenosis"])
    assert [sample.split for sample in chosen] == ["train"] * 5
    (taught,) = pseudo_label(job, LiveModel.of(job, SPEC, Dark(0)), chosen, Budget()).samples
    np.testing.assert_equal(taught.read_labels(), {"vessel": vessel_mask(9)})
    (job.out / "pseudo-labels" / "vessel.coco.json").rename(tmp_path / "more" / "vessel.coco.json")
    again = load_set(tmp_path / "more", first_target="vessel")
    np.testing.assert_equal(again.samples[0].read_labels(), taught.read_labels())
    assert again.labels == "model-labelled"


@pytest.mark.parametrize(("shifts", "kept"), [((0, 2), "teacher"), ((2, 0), "student"), ((0, 0), "student")])
def test_a_worse_student_is_not_kept(job, shifts, kept):
    models = (LiveModel.of(job, SPEC, Dark(shift)) for shift in shifts)
    name, sentence = keep_the_better(job, dict(zip(("teacher", "student"), models, strict=True)), Budget())
    assert name == kept
    assert ("student was worse" in sentence) == (kept == "teacher")
