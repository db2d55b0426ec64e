import shutil
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from coronaria.errors import InputError
from coronaria.filters.layouts import fit_layout
from coronaria.filters.steps import preprocess
from coronaria.models.card import CARD_NAME
from coronaria.models.model import SHIPPED, SHIPPED_NAMES, load_model, open_folder
from coronaria.phantoms.angio import simulate
from coronaria.phantoms.impostors import impostor
from coronaria.results.stored import write_record


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.mark.parametrize("shape", [(300, 300), (200, 900), (1024, 640)])
def test_a_map_comes_back_to_where_it_was(shape):
    mask = np.zeros(shape, np.uint8)
    mask[shape[0] // 2 :, shape[1] // 3 : -20] = 1
    layout = fit_layout("square", mask, (256, 256))
    assert layout.forward(mask, labels=True).shape == (256, 256)
    assert dice(layout.backward(layout.forward(mask)) > 0.5, mask > 0) > 0.99


def test_the_window_is_the_same_at_any_bit_depth():
    frame = simulate(1).frame()
    deep = frame.astype(np.uint16) * 16 + 100
    np.testing.assert_allclose(preprocess(deep, ["window"]), preprocess(frame, ["window"]), atol=1e-5)
    assert np.isfinite(preprocess(np.zeros((8, 8), np.uint8), ["window"])).all()


def test_the_shipped_model_outlines_a_phantom_in_either_polarity():
    phantom, model = simulate(5), load_model("angio")
    positive, negative = model.predict(phantom.frame()), model.predict(255 - phantom.frame())
    assert (positive.inverted, negative.inverted) == (False, True)
    assert dice(positive.maps["vessel"].labels() > 0, phantom.truth().lumen) > 0.8
    assert dice(positive.maps["vessel"].labels() > 0, negative.maps["vessel"].labels() > 0) > 0.99


@pytest.mark.parametrize("seed", range(5))
def test_other_pictures_are_not_taken_for_angiograms(seed):
    assert load_model("angio").predict(impostor(seed)).picture["coronary"] < 0.5


@pytest.fixture
def vessels_only(tmp_path):
    card = open_folder("angio").card
    network = replace(card.networks[0], targets=card.networks[0].targets[:1], picture_outputs=())
    write_record(tmp_path / CARD_NAME, replace(card, name="ours", networks=(network,), evidence={}))
    shutil.copy(SHIPPED / "angio/angio.onnx", tmp_path)
    return tmp_path


def test_the_first_model_with_a_target_supplies_it(vessels_only):
    model = load_model([vessels_only, "angio"])
    uses = {use.name: (use.targets, use.shipped) for use in model.uses()}
    assert uses == {
        "ours": (("vessel",), False),
        "angio": (("segments", "stenosis", "coronary", "inverted"), True),
    }
    assert model.evidence("vessel") == "untested"


def test_a_cut_graph_or_a_later_format_is_named(vessels_only):
    (vessels_only / "angio.onnx").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"angio\.onnx: not a readable"):
        load_model(vessels_only).predict(np.zeros((64, 64)))
    write_record(vessels_only / CARD_NAME, replace(open_folder("angio").card, format_version=99))
    with pytest.raises(InputError, match="later release"):
        load_model(vessels_only)


def test_the_shipped_models_have_cards_and_fit_a_wheel():
    for name in SHIPPED_NAMES:
        card = open_folder(name).card
        assert card.scores
        assert card.evidence
        assert all(each.terms for each in card.training_data)
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) < 90e6


def test_running_a_model_loads_no_torch_and_reports_no_usage():
    script = (
        "import os, sys, numpy, coronaria; coronaria.load_model('angio').predict(numpy.eye(64));"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "1"]


def test_a_card_from_a_later_release_names_the_step_that_is_missing(vessels_only):
    card = open_folder(vessels_only).card
    later = replace(card.networks[0], preprocessing=("window", "wavelets"))
    write_record(vessels_only / CARD_NAME, replace(card, networks=(later,)))
    with pytest.raises(InputError, match="no 'wavelets'; upgrade"):
        open_folder(vessels_only)
