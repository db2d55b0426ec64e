"""Training and evaluating on a lab's own labelled reformats."""

import numpy as np
import pytest

import coronaria
from coronaria.datasets.load import load_set
from coronaria.phantoms.ct import drawn_patient, render_views
from coronaria.phantoms.ct_artery import CtLesion
from coronaria.phantoms.ct_display import windowed
from coronaria.phantoms.ct_views import Workstation
from coronaria.scans.write import write_picture
from coronaria.training.job import Budget, Job
from coronaria.training.recipes import ct_nnunet

PERCENTS = {"patient1": 70, "patient2": 35, "patient3": 60, "patient4": 0}


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    root = tmp_path_factory.mktemp("reformats")
    for seed, (name, percent) in enumerate(PERCENTS.items()):
        lesions = [CtLesion(at_mm=40, percent=percent, plaque_hu=0, remodelling_index=1.3)] * bool(percent)
        patient = drawn_patient({"RCA": lesions}, seed=seed)
        for number, view in enumerate(render_views(patient, "RCA", Workstation(side_mm=12, shown=0.5), 2)):
            write_picture(root / "images" / f"{name}_RCA_{number}.png", windowed(view.hu, (-200, 800)))
            for target, mask in view.labels.items():
                write_picture(root / target / f"{name}_RCA_{number}.png", mask * np.uint8(255))
    return root


def test_evaluate_gives_the_papers_statistics(labelled):
    figures = coronaria.evaluate(labelled, model="ct", split="all").further["CT measurements"]
    assert figures["stenosis, mean absolute error by artery, points"].value < 12
    assert figures["stenosis, correlation"].value > 0.9
    for unit in ("artery", "patient"):
        calls = [figures[f"stenosis of 50 % or more, by {unit}: {name}"] for name in ("sensitivity", "NPV")]
        assert [(each.value, each.n) for each in calls] == [(1, 2), (1, 2)]
    assert figures["vulnerable plaque, RCA: sensitivity"].n == 3
    assert not any("calcium" in name for name in figures)


def test_the_last_year_is_held_out(labelled):
    table = labelled / "patients.csv"
    table.write_text(
        "patient,year\npatient1,2019\npatient2,2020\npatient3,2020\npatient4,2021\npatient1,2021\n"
    )
    try:
        samples = load_set(labelled, first_target="lumen").samples
    finally:
        table.unlink()
    assert {each.name[:8] for each in samples if each.split == "test"} == {"patient1", "patient4"}


def test_the_shipped_model_can_be_fine_tuned(labelled, tmp_path):
    card = coronaria.train(labelled, recipe="ct", start="ct", size=128, minutes=0.05, out=tmp_path / "model")
    result = coronaria.analyze(
        labelled / "images/patient1_RCA_0.png", modality="ct", model=tmp_path / "model"
    )
    assert result.models[0].name == card.name
    assert result.lesions[0].diameter_stenosis_percent == pytest.approx(70, abs=10)


def test_nnunet_exports_the_papers_two_models_and_leaves_no_picture(labelled, tmp_path):
    from coronaria.datasets.checks import prepare_sets
    from coronaria.training.workplace import claimed

    sets = prepare_sets([load_set(labelled, first_target="lumen")], say=lambda _: None)
    with claimed(tmp_path, "a test"):
        ct_nnunet.train(Job(sets=sets, out=tmp_path, budget=Budget(steps=2), size=32))
    model = coronaria.load_model(tmp_path)
    assert [[each.name for each in network.targets] for network in model.folders[0].card.networks] == [
        ["lumen", "stenosis"],
        ["lumen", "plaque"],
    ]
    assert model.predict(np.zeros((333, 71))).maps["plaque"].probability().shape == (333, 71)
    assert not [*tmp_path.rglob("*.png")]
