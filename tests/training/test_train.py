import json

import cv2
import numpy as np
import pytest

import coronaria
from coronaria.errors import UsageError
from coronaria.models.model import load_model, open_folder
from coronaria.phantoms.angio import simulate
from coronaria.training.job import Budget
from coronaria.training.run import train


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Ten phantoms with vessel masks, as a lab would save them."""
    folder = tmp_path_factory.mktemp("lab")
    for name in ("images", "masks"):
        (folder / name).mkdir()
    for seed in range(10):
        phantom = simulate(seed, size=256)
        cv2.imwrite(str(folder / f"images/p{seed}.png"), phantom.frame())
        cv2.imwrite(str(folder / f"masks/p{seed}.png"), phantom.truth().lumen * np.uint8(255))
    return folder


@pytest.fixture
def two_steps(monkeypatch):
    """Stages end by their steps, so that no outcome depends on the machine's speed."""
    monkeypatch.setattr("coronaria.training.run.Budget", lambda _deadline: Budget(steps=2))


def test_fine_tuning_on_vessels_keeps_the_other_targets(lab, tmp_path, two_steps, capsys):
    card = coronaria.train(lab, recipe="angio", start="angio", out=tmp_path / "ours")
    assert "10 images" in capsys.readouterr().out
    assert card.evidence == {"vessel": "few"}
    assert {each.name for each in card.training_data} > {lab.name, "ARCADE"}
    frame = simulate(77).frame()
    before, after = (load_model(name).predict(frame) for name in ("angio", tmp_path / "ours"))
    vessel = before.maps["vessel"].labels() > 0
    assert (after.maps["vessel"].labels()[vessel] > 0).mean() > 0.8
    names = [each.maps["segments"].class_grid.argmax(0)[vessel[4::8, 4::8]] for each in (before, after)]
    assert (names[0] == names[1]).mean() > 0.7
    assert after.picture["coronary"] > 0.5
    assert not (tmp_path / "ours/.checkpoints").exists()
    assert "Training loss" in (tmp_path / "ours/angio.curves.html").read_text()

    graph = (tmp_path / "ours/angio.onnx").read_bytes()
    assert train(lab, recipe="angio", start="angio", out=tmp_path / "ours") == card
    with pytest.raises(UsageError, match="holds a model from other data or options"):
        train(lab, recipe="angio", start="angio", out=tmp_path / "ours", seed=1)
    assert (tmp_path / "ours/angio.onnx").read_bytes() == graph


def test_a_hospital_adapts_the_model_with_no_labels(lab, tmp_path, two_steps):
    card = train([], recipe="pseudo-label", start="angio", unlabelled=lab / "images", out=tmp_path, size=256)
    saved = json.loads((tmp_path / "pseudo-labels/vessel.coco.json").read_text())
    assert len(saved["images"]) == 10
    assert "model-labelled" in json.dumps(saved["info"])
    assert "unchecked" in card.notes[0]
    assert card.evidence == {}
    assert load_model(tmp_path).predict(simulate(3).frame()).maps["vessel"].labels().any()


def test_folds_test_every_image_once(lab, tmp_path, two_steps):
    train(lab, recipe="angio", start="angio", out=tmp_path, folds=2, size=128)
    cards = [open_folder(tmp_path / f"fold-{number}").card for number in (1, 2)]
    tested = [score for card in cards for score in card.scores if score.data.endswith("test")]
    assert sum(score.images for score in tested) == 10
    summary = json.loads((tmp_path / "folds.json").read_text())["vessel, plain Dice"]
    assert summary["folds"] == [score.value for score in tested]
    assert open_folder(tmp_path).card.recipe == "angio"


def test_a_folder_with_other_files_is_left_alone(lab, tmp_path):
    (tmp_path / "card.json").write_text("mine")
    with pytest.raises(UsageError, match="holds other files"):
        train(lab, recipe="angio", out=tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("card.json", "mine")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipe": "unet"}, "no such recipe"),
        ({"minutes": 0}, "above 0"),
        ({"minutes": float("nan")}, "above 0"),
        ({"size": 100}, "multiple of 32"),
        ({"start": "nowhere"}, "no model here"),
        ({"recipe": "oct", "start": "angio"}, "a model for angio"),
        ({"unlabelled": "frames"}, "pseudo-label"),
        ({"start": "angio", "encoder": "resnet50"}, "keeps its encoder"),
    ],
)
def test_a_wrong_call_names_its_cause(lab, tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        train(lab, out=tmp_path / "model", **{"recipe": "angio", **options})
