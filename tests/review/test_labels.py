"""Corrections become labels."""

import numpy as np
import pytest
from reviewing import act, angio_phantom, case_of

from coronaria.datasets.load import load_set
from coronaria.datasets.samples import UNKNOWN
from coronaria.errors import InputError
from coronaria.results.corrections import AddLesion, DrawOutline, MarkFrames, RejectLesion
from coronaria.results.review import Accept, ConfirmPlaque


def labels_at(out, point):
    (sample,) = load_set(out, first_target="vessel").samples
    labels = sample.read_labels()
    return labels, {name: picture[round(point[1]), round(point[0])] for name, picture in labels.items()}


def test_unreviewed_results_teach_nothing(out):
    with pytest.raises(InputError, match="no angio scan is confirmed"):
        load_set(out, first_target="vessel")


def test_an_accepted_angiogram_labels_its_measured_vessels_and_leaves_the_rest_unknown(out, desk_of):
    truth = angio_phantom().truth()
    act(desk_of(), case_of(out, "angio"), Accept((1,)))
    labels, at_throat = labels_at(out, truth.lesions[0].position_px)
    assert at_throat["stenosis"] == 1
    assert truth.lumen[labels["vessel"] == 1].mean() > 0.9
    assert truth.lumen[labels["vessel"] == 0].mean() < 0.05
    assert (labels["vessel"] == UNKNOWN).mean() > 0.4


def test_a_rejected_lesion_teaches_that_there_is_none(out, desk_of):
    desk, case = desk_of(), case_of(out, "angio")
    throat = act(desk, case).lesions[0].position_px
    act(desk, case, RejectLesion(throat), Accept((1,)))
    assert labels_at(out, throat)[1]["stenosis"] == 0


def test_without_accepting_only_the_lesion_that_was_drawn_is_a_label(out, desk_of):
    (lesion,) = angio_phantom().truth().lesions
    act(desk_of(), case_of(out, "angio"), AddLesion(lesion.start_px, lesion.end_px))
    labels, at_throat = labels_at(out, lesion.position_px)
    assert set(labels) == {"vessel", "stenosis"}
    assert at_throat["stenosis"] == 1
    assert np.hypot(*(np.argwhere(labels["vessel"] != UNKNOWN)[:, ::-1] - lesion.position_px).T).max() < 80


def test_a_pullback_gives_only_the_frames_and_targets_that_were_confirmed(out, desk_of):
    square = ((200, 200), (240, 200), (240, 240), (200, 240))
    edits = (DrawOutline("lumen", square, frame=2), MarkFrames("excluded", 5, frame=5))
    act(desk_of(), case_of(out, "oct"), *edits, ConfirmPlaque((9,)), Accept((4, 5)))
    samples = {sample.frame: sample for sample in load_set(out, first_target="lumen").samples}
    assert {frame: len(sample.targets) for frame, sample in samples.items()} == {2: 1, 4: 1, 9: 3}
    assert np.count_nonzero(samples[2].read_labels()["lumen"]) == pytest.approx(1600, rel=0.06)


def test_ct_plaque_is_a_label_only_after_its_own_confirmation(out, desk_of):
    desk, case = desk_of(), case_of(out, "ct")
    view = (act(desk, case).vessels[0].frame,)
    act(desk, case, Accept(view))
    assert load_set(out, first_target="lumen").samples[0].targets == {"lumen", "stenosis"}
    act(desk, case, ConfirmPlaque(view))
    (sample,) = load_set(out, first_target="lumen").samples
    image, labels = sample.read_image(), sample.read_labels()
    assert np.median(image[labels["lumen"] == 1]) > 200
    assert (labels["plaque"] == 1).any()


def test_a_folder_of_several_modalities_gives_the_one_that_is_trained(out, desk_of):
    desk, ct = desk_of(), case_of(out, "ct")
    act(desk, ct, Accept((act(desk, ct).vessels[0].frame,)))
    act(desk, case_of(out, "oct"), Accept((4, 5)))
    counts = [len(load_set(out, first_target="lumen", modality=each).samples) for each in ("oct", "ct")]
    assert counts == [2, 1]
