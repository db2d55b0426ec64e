import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from labelled import picture, write_pairs

from coronaria.datasets.checks import prepare_sets
from coronaria.datasets.classes import NAMED_SEGMENTS
from coronaria.datasets.load import load_set
from coronaria.datasets.unlabelled import load_unlabelled
from coronaria.errors import InputError, UsageError
from coronaria.models.card import Network
from coronaria.models.model import load_model
from coronaria.models.regions import find_regions
from coronaria.training.bank import Batch
from coronaria.training.job import Budget, Job
from coronaria.training.networks.yolo import Yolo
from coronaria.training.recipes import yolo_pseudo
from coronaria.training.self_training import LiveModel
from coronaria.training.yolo_training import augment, average, instances


def spec_for(target, scale="yolov8n"):
    return Network(
        name="yolo", architecture="yolo", settings={"scale": scale}, size=(64, 64), targets=(target,)
    )


@pytest.fixture
def job(tmp_path):
    (write_pairs(tmp_path / "lab", "abcde") / "masks").rename(tmp_path / "lab" / "6")
    sets = prepare_sets([load_set(tmp_path / "lab", first_target="vessel")], say=lambda line: None)
    unlabelled = load_unlabelled(write_pairs(tmp_path / "more", "fg", 10))
    return Job(sets=sets, out=tmp_path / "out", budget=Budget(steps=2), unlabelled=unlabelled, size=64)


def test_the_recipe_leaves_a_model_that_runs_as_the_network_does(job):
    yolo_pseudo.train(job)
    model = load_model(job.out)
    card = model.folders[0].card
    assert (card.recipe, card.started_from) == ("yolo-pseudo", "random weights")
    assert {"The teacher had 2 steps of 4 images.", "The student had 2 steps of 4 images."} <= set(card.notes)
    saved = json.loads((job.out / "pseudo-labels" / "segments.coco.json").read_text())
    assert len(saved["images"]) == 2
    assert "model-labelled" in saved["info"]["description"]
    _, network = yolo_pseudo.begin_yolo(replace(job, start=model.folders[0]))
    maps = [
        each.predict(picture(0)).maps["segments"]
        for each in (model, LiveModel.of(job, card.networks[0], network))
    ]
    np.testing.assert_allclose(maps[0].class_grid.sum(axis=0), 1, atol=1e-4)
    assert maps[0].grid.max() == pytest.approx(maps[1].grid.max(), rel=0.05)


def test_detections_become_regions_with_their_class_box_and_confidence(job):
    network = Yolo(spec := spec_for(NAMED_SEGMENTS))
    anchors = torch.zeros(1, 4 + 25 + 32, 84)
    anchors[0, 29] = 9
    for index, (box, class_index, confidence) in enumerate(
        [
            ([16, 16, 16, 16], 9, 0.9),
            ([17, 16, 16, 16], 9, 0.8),
            ([48, 48, 8, 16], 2, 0.7),
            ([48, 8, 8, 8], 4, 0.3),
        ]
    ):
        anchors[0, :4, index], anchors[0, 4 + class_index, index] = torch.tensor(box), confidence
    network.detect = lambda image: ((anchors, torch.ones(1, 32, 16, 16)), None)
    found = LiveModel.of(job, spec, network).predict(np.zeros((64, 64))).maps["segments"]
    regions = find_regions(found)
    assert [region.category.name for region in regions] == ["9a", "3"]
    assert [region.mask.sum() for region in regions] == pytest.approx([256, 128], abs=6)
    assert found.probability()[16, [16, 25]].tolist() == pytest.approx([0.9, 0], abs=1e-3)


def test_label_pictures_become_boxes_and_numbered_masks():
    labels = torch.zeros(2, 1, 16, 32, dtype=torch.uint8)
    labels[1, 0, :8, 8:16], labels[1, 0, 12:, :] = 7, 3
    objects = instances(labels, 25)
    assert (objects["batch_idx"].tolist(), objects["cls"].tolist()) == ([1, 1], [2, 6])
    assert objects["bboxes"].tolist() == [[0.5, 0.875, 1, 0.25], [0.375, 0.25, 0.25, 0.5]]
    assert objects["masks"][1, :, 2].tolist() == [2, 2, 0, 1]


def test_augmentation_flips_both_ways_and_moves_labels_with_their_picture():
    torch.manual_seed(0)
    labels = torch.zeros(32, 1, 64, 64, dtype=torch.uint8)
    labels[..., 14:24, 14:24] = 1
    moved = augment(Batch(labels.float(), {"vessel": labels}, {}))
    marked = moved.labels["vessel"] == 1
    assert moved.images[marked].sum() > 0.9 * moved.images.sum()
    assert len({tuple((each[0].nonzero().float().mean(0) > 32).tolist()) for each in marked}) == 4


def test_checkpoints_are_averaged_weight_by_weight():
    assert average([{"w": torch.tensor([value, 0.0])} for value in range(5)])["w"].tolist() == [2, 0]


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_with_other_classes_is_taken_but_never_run(job, tmp_path):
    from ultralytics.nn.tasks import SegmentationModel

    coco = SegmentationModel("yolov8n-seg.yaml", nc=80, verbose=False).half()
    torch.save({"model": coco}, path := tmp_path / "coco.pt")
    _, network = yolo_pseudo.begin_yolo(replace(job, start=path))
    assert torch.equal(network.detector.model[3].conv.weight, coco.model[3].conv.weight.float())
    with pytest.raises(UsageError, match="are yolov8n"):
        yolo_pseudo.begin_yolo(replace(job, start=path, encoder="yolov8s"))
    torch.save({"model": Payload(tmp_path / "ran")}, path)
    with pytest.raises(InputError, match="not a YOLOv8 checkpoint"):
        yolo_pseudo.begin_yolo(replace(job, start=path))
    assert not (tmp_path / "ran").exists()


def test_ultralytics_starts_offline():
    code = """
import socket
looked_up = []
socket.getaddrinfo = lambda *arguments: looked_up.append(arguments)
import coronaria.training.networks.yolo
from ultralytics.utils import AUTOINSTALL, ONLINE
assert not (looked_up or ONLINE or AUTOINSTALL)
"""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("YOLO_")}
    subprocess.run([sys.executable, "-c", code], check=True, env=clean)
