import json

import numpy as np
import pytest
from labelled import vessel_mask, write_dark_model, write_pairs

import coronaria
from coronaria.cli import main
from coronaria.errors import InputError, UsageError
from coronaria.scans.write import write_picture


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_dark_model(tmp_path_factory.mktemp("model"))


def test_the_command_scores_the_test_split_and_shows_the_worst_case_first(tmp_path, model, capsys):
    write_pairs(tmp_path / "lab" / "train", ["a"], 7)
    write_pairs(tmp_path / "lab" / "test", ["good", "&lt;bad"])
    whole = vessel_mask(1)
    ring = whole & (np.arange(80) < 48)
    write_picture(tmp_path / "lab" / "test" / "masks" / "&lt;bad.png", ring * np.uint8(255))
    with pytest.raises(SystemExit) as stop:
        main(["evaluate", str(tmp_path / "lab"), "--model", str(model), "--out", str(tmp_path / "out")])
    assert stop.value.code == 0
    written = json.loads((tmp_path / "out" / "evaluation.json").read_text())
    scores = {name: each["value"] for name, each in written["targets"]["vessel"]["scores"].items()}
    good = vessel_mask(0).sum()
    assert (written["split"], written["images"], scores["recall"]) == ("test", 2, 1)
    assert scores["dice"] == pytest.approx((1 + 2 * ring.sum() / (ring.sum() + whole.sum())) / 2)
    assert scores["precision"] == pytest.approx((good + ring.sum()) / (good + whole.sum()))
    assert (scores["object_precision"], scores["object_recall"]) == (0.75, 1)
    page = (tmp_path / "out" / "evaluation.html").read_text(encoding="utf-8")
    assert 0 < page.index("test/&amp;lt;bad") < page.index("test/good")
    assert f"{scores['dice']:.3f}" in capsys.readouterr().out


def test_what_segment_writes_scores_perfectly_and_is_marked_as_a_models(tmp_path, model):
    write_pairs(tmp_path / "given", "abc")
    coronaria.segment(tmp_path / "given" / "images", model=model, out=tmp_path / "out")
    (tmp_path / "given" / "images").rename(tmp_path / "out" / "images")
    found = coronaria.evaluate(tmp_path / "out", model=model)
    assert found.targets["stenosis"].scores["arcade_f1"].value == pytest.approx(1)
    assert found.targets["vessel"].scores["map50"].value == pytest.approx(1)
    assert found.labels == "model-labelled"


def test_val_of_a_set_without_splits_is_what_train_holds_out(tmp_path, model):
    write_pairs(tmp_path, "abcde")
    assert coronaria.evaluate(tmp_path, model=model, split="val").images == 1
    with pytest.raises(UsageError, match="no such split"):
        coronaria.evaluate(tmp_path, model=model, split="test")


def test_labels_that_the_model_does_not_draw_are_refused(tmp_path, model):
    (write_pairs(tmp_path, "a") / "masks").rename(tmp_path / "9a")
    with pytest.raises(InputError, match="labels segments, but the model gives vessel, stenosis"):
        coronaria.evaluate(tmp_path, model=model)


def test_somebody_elses_file_stays(tmp_path, model):
    (tmp_path / "evaluation.json").write_text("mine")
    with pytest.raises(UsageError, match="did not write"):
        coronaria.evaluate(write_pairs(tmp_path / "lab", "a"), model=model, out=tmp_path)
    assert (tmp_path / "evaluation.json").read_text() == "mine"
