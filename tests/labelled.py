"""Small labelled sets whose truth is known, and a model that calls every dark pixel a vessel."""

import json

import cv2
import numpy as np

from coronaria.datasets.classes import STENOSIS, VESSEL
from coronaria.models.card import CARD_NAME, Card, Network
from coronaria.results.stored import write_record
from coronaria.scans.write import write_picture

SHAPE = (64, 80)


def vessel_mask(seed):
    """A ring, which has a hole, and a thin branch apart from it."""
    x, y = np.random.default_rng(seed).integers(0, 14, 2).tolist()
    mask = np.zeros(SHAPE, np.uint8)
    cv2.circle(mask, (18 + x, 20 + y), 10, 1, 4)
    cv2.line(mask, (52 + y, 5), (58 + x, 55), 1, 2)
    return mask > 0


def picture(seed):
    texture = cv2.resize(np.random.default_rng(seed).uniform(170, 255, (20, 25)), SHAPE[::-1])
    return np.where(vessel_mask(seed), 20, texture).astype(np.uint8)


def write_pairs(folder, names, first_seed=0):
    for seed, name in enumerate(names, first_seed):
        write_picture(folder / "images" / f"{name}.png", picture(seed))
        write_picture(folder / "masks" / f"{name}.png", vessel_mask(seed) * np.uint8(255))
    return folder


def write_coco(path, objects, categories=("vessel",), **entry):
    """`objects` are lists of annotations by file name. All share one id, as in ARCADE."""
    content = {
        "images": [
            {"id": 90 - index, "file_name": name, "height": SHAPE[0], "width": SHAPE[1], **entry}
            for index, name in enumerate(objects)
        ],
        "annotations": [
            {"id": 1, "image_id": 90 - index, "category_id": 1, **each}
            for index, own in enumerate(objects.values())
            for each in own
        ],
        "categories": [{"id": index, "name": name} for index, name in enumerate(categories, 1)],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_dark_model(folder):
    from onnx import TensorProto, helper, save

    def tensor(name):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 1, 80, 80])

    # The square layout pads with black, but that part is cut off again.
    nodes = [helper.make_node("Sub", ["one", "image"], [name]) for name in ("vessel", "stenosis")]
    one = helper.make_tensor("one", TensorProto.FLOAT, [], [1])
    graph = helper.make_graph(nodes, "dark", [tensor("image")], [tensor("vessel"), tensor("stenosis")], [one])
    folder.mkdir(parents=True, exist_ok=True)
    save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9),
        folder / "dark.onnx",
    )
    network = Network(name="dark", architecture="none", size=(80, 80), targets=(VESSEL, STENOSIS))
    write_record(folder / CARD_NAME, Card(name="dark", modality="angio", recipe="none", networks=(network,)))
    return folder
