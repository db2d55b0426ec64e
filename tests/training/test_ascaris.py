import json
from functools import partial

import numpy as np
import pytest
import torch
from msgspec.structs import replace

import coronaria
from coronaria.errors import InputError, UsageError
from coronaria.models.model import load_model
from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.pipeline.classifier import abnormal_probability
from coronaria.pipeline.regions import labelled_regions
from coronaria.reports.summary import summary
from coronaria.scans.write import write_picture
from coronaria.training.bank import Batch
from coronaria.training.job import Budget
from coronaria.training.networks import build_network
from coronaria.training.recipes import ascaris, ascaris_classifier


def tube(seed, *percents, size=256):
    lesions = [LesionPlan(percent) for percent in percents]
    return simulate(seed, size=size, mm_per_pixel=0.25, side="tube", lesions=lesions)


def trained(folder, recipe, steps, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("coronaria.training.run.Budget", lambda _deadline: Budget(steps=steps))
        for module in ("coronaria.training.start", ascaris_classifier.__name__):
            patch.setattr(f"{module}.pretrained", lambda spec: build_network(spec, pretrained=False))
        patch.setattr("coronaria.training.classifier.BATCH_SIZE", 2)
        return coronaria.train(folder / "set", recipe=recipe, out=folder / "model", size=64, **options)


@pytest.fixture(scope="module")
def segmenter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("segmenter")
    for seed in range(8):
        phantom = simulate(seed, size=256)
        write_picture(folder / f"set/images/p{seed}.png", phantom.frame())
        write_picture(folder / f"set/masks/p{seed}.png", phantom.truth().lumen * np.uint8(255))
    trained(folder, "ascaris", 60)
    return folder


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    for seed in range(8):
        name, percents = ("abnormal", [70]) if seed % 2 else ("normal", [])
        split = "train" if seed < 4 else "val" if seed < 6 else "test"
        write_picture(folder / f"set/{split}/{name}/p{seed}.png", tube(seed, *percents).frame())
    trained(folder, "ascaris-classifier", 1)
    return folder


def test_the_segmenter_learns_and_evaluate_gives_the_papers_metrics(segmenter):
    coronaria.evaluate(segmenter / "set", model=segmenter / "model", out=segmenter / "scores")
    (scores,) = json.loads((segmenter / "scores/evaluation.json").read_text())["further"].values()
    assert scores["pixel AUC"]["value"] > 0.85
    assert {"Jaccard", "Hausdorff distance, px", "segmentation accuracy", "rCNR of the picture"} < set(scores)
    assert "ROC of vessel pixels" in (segmenter / "scores/evaluation.html").read_text()


@pytest.mark.parametrize(("part", "unused"), [(None, []), ("preprocessing", [2, 3, 4]), ("angle", [5, 6])])
def test_every_input_gate_and_decoder_takes_part_unless_it_is_switched_off(part, unused):
    spec = replace(ascaris.NETWORK, settings=ascaris.NETWORK.settings | ({part: False} if part else {}))
    network, images = build_network(spec, pretrained=False), torch.rand(2, 7, 32, 32, requires_grad=True)
    torch.nn.init.normal_(network.colours.weight)
    batch = Batch(images, {"vessel": (images[:, :1] > 0.7).byte()}, {})
    ascaris.deeply_supervised_loss(network(images), batch).backward()
    assert [index for index in range(7) if not images.grad[:, index].any()] == unused
    assert len(network.gates) == 6
    own = [*network.nodes.parameters(), *network.gates.parameters(), *network.heads.parameters()]
    assert all(each.grad.any() for each in own if each.ndim > 1)


def test_the_angle_follows_a_picture_that_augmentation_has_turned():
    torch.manual_seed(0)
    rows = torch.arange(128.0).view(1, 1, -1, 1).expand(1, 1, 128, 128)
    image, labels = 0.8 - 0.5 * torch.exp(-((rows - 64) ** 2) / 18), ((rows - 64).abs() < 2).byte()
    for _ in range(3):
        (patches := ascaris.Patches())(Batch(image, {"vessel": labels}, {}))
        channels, mask = (each[:, 32:96, 32:96] for each in patches.views[0])
        mask = mask[0] > 0
        (yy, xy), (_, xx) = np.cov(mask.nonzero().numpy().T)
        cosine, sine = (channels[5:, mask] - 0.5).mean(1).tolist()
        assert np.cos(np.arctan2(sine, cosine) - np.arctan2(2 * xy, xx - yy)) > 0.95


def test_the_classifier_is_scored_and_gives_analyze_a_verdict(classifier):
    model, frame = load_model(classifier / "model"), tube(20, 70).frame()
    card = model.folders[0].card
    assert card.evidence == {"abnormal": "few"}
    assert "Normal or abnormal, picture-level: AUC" in {score.name for score in card.scores}
    result = coronaria.analyze(frame, modality="angio", model=classifier / "model")
    assert result.verdict.probability == pytest.approx(abnormal_probability(frame, model), abs=0.02)
    assert f"Provisional: the classifier reads this picture as {result.verdict.label}" in summary(result)
    assert coronaria.analyze(frame * 0, modality="angio", model=classifier / "model").verdict is None


def test_both_models_run_together_in_evaluate(segmenter, classifier):
    scores = coronaria.evaluate(classifier / "set", model=[segmenter / "model", classifier / "model"])
    assert scores.further["Normal or abnormal, picture-level"]["accuracy"].n == 2


def test_the_classifier_weighs_the_features_and_fills_in_undefined_ones():
    network = build_network(ascaris_classifier.NETWORK, pretrained=False).eval()
    network.standardise_on(torch.tensor([[1.0] * 18, [3.0] * 18, [torch.nan] * 18]))
    features = torch.full((5, 18), 2.0)
    features[1], features[2, 0], features[3, 5], features[4, 9] = torch.nan, 5, 5, 5
    mean, undefined, *changed = network(torch.ones(5, 2, 32, 32), features)["abnormal"].flatten().tolist()
    assert undefined == pytest.approx(mean, abs=1e-6)
    assert all(abs(each - mean) > 1e-5 for each in changed)


def test_a_set_with_only_marked_lesions_gives_a_crop_level_classifier(tmp_path, monkeypatch):
    any_pair = partial(labelled_regions, tolerance=np.inf)
    monkeypatch.setattr("coronaria.evaluation.classifier.labelled_regions", any_pair)
    for seed in range(3):
        phantom = simulate(seed, lesions=[LesionPlan(70)])
        write_picture(tmp_path / f"set/images/p{seed}.png", phantom.frame())
        write_picture(tmp_path / f"set/stenosis/p{seed}.png", phantom.truth().stenosis * np.uint8(255))
    card = trained(tmp_path, "ascaris-classifier", 1)
    assert "Normal or abnormal, crop-level: AUC" in {score.name for score in card.scores}
    verdict = coronaria.analyze(phantom.frame(), modality="angio", model=tmp_path / "model").verdict
    assert verdict.evidence == "untested"


def test_the_wrong_kind_of_labels_gets_a_message(tmp_path):
    for seed in range(3):
        write_picture(tmp_path / f"set/normal/p{seed}.png", tube(seed).frame())
    with pytest.raises(InputError, match="only normal pictures"):
        trained(tmp_path, "ascaris-classifier", 1)
    with pytest.raises(UsageError, match="give vessel masks"):
        trained(tmp_path, "ascaris", 1)
