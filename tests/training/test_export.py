import numpy as np
import pytest
import torch
from msgspec.structs import replace

from coronaria.models.card import Category, Network, Target
from coronaria.models.runtime import run_graph
from coronaria.training.export import export_network
from coronaria.training.networks import Probabilities, build_network
from coronaria.training.weights import load_weights, save_weights

NAMED = Target(name="segments", classes=(Category(1, "a"), Category(7, "b")))


def small(*targets, **settings):
    settings = {"encoder": "resnet10t", "stages": 3, "attention_layers": 1, **settings}
    spec = Network(name="n", architecture="lean", settings=settings, size=(64, 64), targets=targets)
    torch.manual_seed(0)
    return spec, build_network(spec, pretrained=False).eval()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.03)])
@pytest.mark.parametrize("target", [NAMED, Target(name="vessel")])
def test_the_graph_gives_the_networks_probabilities(tmp_path, target, precision, tolerance):
    spec, network = small(target)
    image = torch.rand(1, 1, 64, 64)
    export_network(network, replace(spec, precision=precision), tmp_path, [{"image": image}])
    found = run_graph(tmp_path / "n.onnx", {"image": image.numpy()})
    expected = Probabilities(network, spec)(image)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values.detach(), atol=tolerance)
    assert b"site-packages" not in (tmp_path / "n.onnx").read_bytes()


def test_weights_go_into_a_network_with_a_new_class_and_a_new_target(tmp_path):
    _, old = small(NAMED)
    save_weights(old, tmp_path / "w.safetensors")
    _, new = small(replace(NAMED, classes=(*NAMED.classes, Category(8, "c"))), Target(name="calcium"))
    load_weights(new, tmp_path / "w.safetensors")
    torch.testing.assert_close(
        new.naming["segments"].queries[:2], old.naming["segments"].queries, atol=2e-3, rtol=0
    )
    image = torch.rand(1, 1, 64, 64)
    torch.testing.assert_close(new(image)["segments"], old(image)["segments"], atol=0.02, rtol=0)
