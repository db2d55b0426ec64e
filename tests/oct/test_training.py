"""The public set's form, the two recipes and their scores."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
import torch

import coronaria
from coronaria.datasets.load import load_set
from coronaria.datasets.oct_simulated import simulated_set
from coronaria.evaluation.oct_comparison import CASCADE, SINGLE, FrameScore, RunScores, compare
from coronaria.phantoms.oct import Pullback, artery
from coronaria.phantoms.oct_display import Display
from coronaria.phantoms.oct_section import Hollow
from coronaria.results.oct import TARGETS
from coronaria.training.bank import Bank
from coronaria.training.job import Budget
from coronaria.training.networks import build_network
from coronaria.training.oct_augmentation import augment
from coronaria.training.oct_edges import layer_of
from coronaria.training.recipes.oct import NETWORK


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Four simulated patients in the form of the public set."""
    folder = tmp_path_factory.mktemp("published")
    for name in ("img", "mask"):
        (folder / name).mkdir()
    vasa = (Hollow(angle=1.5, depth_mm=0.3, along_mm=0.15, across_mm=0.1),)
    for patient in range(1, 5):
        sections = [artery(0.7 + patient / 5), replace(artery(0.6 + patient / 5, cap_mm=0.2), vasa=vasa)]
        pullback = Pullback(sections, Display(size=384), seed=patient)
        for index in range(2):
            name = f"{patient:03}_{index + 1:03}"
            cv2.imwrite(str(folder / f"img/{name}.png"), pullback.frame(index)[..., ::-1])
            channels = pullback.labels(index)[..., None] == np.arange(1, 5)
            tifffile.imwrite(folder / f"mask/{name}.tiff", np.uint8(255) * channels)
    (folder / "patients.csv").write_text("patient,mm_per_pixel,device\n001,0.018229,A\n002,0.018229,B\n")
    return folder


@pytest.fixture
def two_steps(monkeypatch):
    monkeypatch.setattr("coronaria.training.run.Budget", lambda _deadline: Budget(steps=2))


def test_the_published_form(published):
    samples = load_set(published, first_target="lumen").samples
    assert [each.patient for each in samples[::2]] == [f"patient 00{number}" for number in range(1, 5)]
    assert (samples[2].centre, samples[2].mm_per_pixel) == ("B", 0.018229)
    assert [[mask.any() for mask in each.read_labels().values()] for each in samples[:2]] == [
        [True, False, False, False],
        [True, True, True, True],
    ]


def test_both_forms_of_the_public_set_agree(data):
    (tiff,) = load_set(data / "formats/oct_as_published", first_target="lumen").samples
    folders = load_set(data / "oct", first_target="lumen")
    (same,) = (each for each in folders.samples if each.patient == tiff.patient)
    assert (len(folders.samples), folders.terms) == (191, "MIT")
    assert all(np.array_equal(tiff.read_labels()[name], same.read_labels()[name]) for name in TARGETS)


def test_augmented_labels_stay_on_the_wall(published):
    samples = load_set(published, first_target="lumen").samples
    torch.manual_seed(0)
    batch = augment(Bank(samples, NETWORK).batch(torch.arange(8)))
    clear = batch.picture["blood"][:, 0] == 0
    wall = layer_of(batch.labels["lumen"]).end.long().clamp(3, NETWORK.size[1] - 3)
    inside, outside = (batch.images.gather(3, wall + step)[clear].mean((1, 2, 3)) for step in (-3, 2))
    assert (outside > inside + 0.1).all()


def test_the_networks_layers_never_overlap_the_lumen():
    network = build_network(NETWORK, pretrained=False).eval()
    maps = {name: each.sigmoid() for name, each in network(torch.rand(1, 1, *NETWORK.size)).items()}
    assert (maps["lumen"].diff(dim=3) <= 1e-6).all()
    assert (maps["lumen"] + maps["fibrous_cap"] <= 1 + 1e-4).all()


def test_simulated_frames_are_the_same_for_the_same_seed():
    first, again, other = (simulated_set(1, seed).samples[0].read_image() for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_fine_tuning_keeps_the_lumen(published, tmp_path, two_steps):
    coronaria.train(published, recipe="oct", start="oct", out=tmp_path / "model")
    scores = coronaria.evaluate(published, model=tmp_path / "model", out=tmp_path / "scores")
    figures = scores.further["OCT measurements"]
    assert figures["lumen Dice, pixels of all frames, A"].value > 0.97
    assert figures["lumen area error, % of the label's"].value < 5


def test_the_cascade_recipe_leaves_two_networks_and_the_comparison(
    published, tmp_path, two_steps, monkeypatch
):
    monkeypatch.setattr(
        "coronaria.training.start.pretrained", lambda spec: build_network(spec, pretrained=False)
    )
    monkeypatch.setattr("coronaria.training.recipes.oct_cascade.RUNS", (*CASCADE, SINGLE))
    card = coronaria.train(
        published, recipe="oct-cascade", size=64, encoder="resnet10t", out=tmp_path / "model"
    )
    assert {each.settings["decoder"]: [target.name for target in each.targets] for each in card.networks} == {
        "DeepLabV3+": [*TARGETS[:3]],
        "MA-Net": ["vasa_vasorum"],
    }
    assert "DeepLabV3+, series 1" in (tmp_path / "model/comparison.html").read_text("utf-8")
    result = coronaria.analyze(published / "img/001_001.png", model=tmp_path / "model")
    assert result.models[0].targets == TARGETS[:3]
    assert result.frames[0].lumen_area_px2 is not None


def test_the_comparison_pairs_patients():
    def scores(run, **overlaps):
        return RunScores(run, 1, tuple(FrameScore(str(n), None, overlaps) for n in range(6)))

    found = compare(
        [
            scores(CASCADE[0], lumen=(90, 100, 100)),
            scores(CASCADE[1], vasa_vasorum=(5, 5, 15)),
            scores(SINGLE, lumen=(90, 100, 100), vasa_vasorum=(0, 0, 15)),
        ]
    )
    assert (found.cascade_dice, found.single_dice) == pytest.approx((0.7, 0.45))
    assert found.wilcoxon_p == pytest.approx(2 / 2**6)
    vasa = found.figures[-1]
    assert (vasa.model, vasa.dice, vasa.precision, vasa.recall) == ("cascade", 0.5, 1, 0.3333)
