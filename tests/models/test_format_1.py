"""`format_1` is `tiny_network` as release 0.1 exported it. Every later release must open it: never remake it.

Its weights were set, not trained. For a grey value g from 0 to 1, the logit of both targets is 10 - 20 g,
and those of segments 1 and 2 are 4 - 20 g and 20 g - 4.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import coronaria
from coronaria.scans.read import read_picture
from coronaria.scans.write import write_picture

SAMPLE = Path(__file__).with_name("format_1")


def tiny_network():
    nn = pytest.importorskip("torch").nn

    class Tiny(nn.Module):
        def __init__(self):
            super().__init__()
            self.maps = nn.Conv2d(1, 3, 3, padding=1)

        def forward(self, image):
            dark, classes = self.maps(image).split([1, 2], dim=1)
            return {"vessel": dark, "segments": dark, "segments_classes": classes}

    return Tiny()


def test_the_stored_model_segments_and_names_two_tubes(tmp_path):
    segments = np.zeros((64, 64), np.uint8)
    segments[10:20, 4:60], segments[40:50, 4:60] = 1, 2
    write_picture(tmp_path / "tubes.png", np.uint8([200, 0, 70])[segments])
    model = coronaria.load_model(SAMPLE)
    done = coronaria.segment(tmp_path / "tubes.png", model=model, out=tmp_path)
    np.testing.assert_equal(read_picture(tmp_path / "vessel/tubes.png") > 0, segments > 0)
    np.testing.assert_equal(read_picture(tmp_path / "segments/tubes.png"), segments)
    categories = json.loads(done.coco_files["segments"].read_bytes())["categories"]
    assert [each["name"] for each in categories] == ["1", "2"]
    assert model.evidence("vessel") == "simulated"


def test_the_stored_weights_can_be_trained_on():
    network = tiny_network()
    from coronaria.training.weights import load_weights

    load_weights(network, SAMPLE / "tiny.safetensors")
    assert network.maps.weight[:, 0, 1, 1].tolist() == [-20, -20, 20]
    assert network.maps.bias.tolist() == [10, 4, -4]
