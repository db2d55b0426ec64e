"""Ultralytics' YOLOv8 for instances, with its detections turned into the maps of the model contract.

This is the only module that imports Ultralytics. It takes the network and the loss, and none of the trainer,
which is where usage reports, loggers and downloads start.
"""

import os
import pickle
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from coronaria.errors import InputError
from coronaria.models.card import Network

# Ultralytics reads these once, when it is imported. Offline, it looks up no host and sends no event.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
_threads = os.environ.get("OMP_NUM_THREADS")

from ultralytics.nn.tasks import SegmentationModel, torch_safe_load  # noqa: E402
from ultralytics.utils.loss import v8SegmentationLoss  # noqa: E402

if _threads is None:  # It has set this to 1, which would slow every later run of ONNX Runtime.
    os.environ.pop("OMP_NUM_THREADS", None)

SCALES = tuple(f"yolov8{scale}" for scale in "nsmlx")
CANDIDATES, DETECTIONS = 300, 40
NMS_IOU = 0.7
EDGE_STEEPNESS = 4
"""Makes a mask all but binary, so that a pixel's probability is its detection's confidence."""


class Yolo(nn.Module):
    def __init__(self, spec: Network) -> None:
        super().__init__()
        (self.target,) = spec.targets
        self.classes = len(self.target.classes) or 1
        self.detector = SegmentationModel(
            f"{spec.settings['scale']}-seg.yaml", nc=self.classes, verbose=False
        )

    def detect(self, image: Tensor) -> Any:
        return self.detector.predict(image.expand(-1, 3, -1, -1))

    def criterion(
        self, *, box: float, cls: float, dfl: float
    ) -> Callable[[Tensor, dict[str, Tensor]], Tensor]:
        """Return Ultralytics' loss terms of images and their objects, on the network's present device."""
        self.detector.args = SimpleNamespace(box=box, cls=cls, dfl=dfl, overlap_mask=True)
        loss = v8SegmentationLoss(self.detector)

        def terms(images: Tensor, objects: dict[str, Tensor]) -> Tensor:
            found = self.detect(images)
            # In bfloat16 a box's corner would move in steps of two pixels.
            exact = {name: value.float() for name, value in found.items() if name != "feats"}
            with torch.autocast(images.device.type, enabled=False):
                each: Tensor = loss({**exact, "feats": [level.float() for level in found["feats"]]}, objects)[
                    0
                ]
            return each

        return terms

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        (anchors, prototypes), _ = self.detect(image)
        anchors = anchors.float().transpose(1, 2)
        confidence, order = (
            anchors[..., 4 : 4 + self.classes].amax(2).topk(min(CANDIDATES, int(anchors.shape[1])))
        )
        anchors = _rows(anchors, order)
        confidence, order = (confidence * _unsuppressed(*self._parts(anchors)[:2])).topk(
            min(DETECTIONS, int(anchors.shape[1]))
        )
        boxes, classes, coefficients = self._parts(_rows(anchors, order))
        logits = (coefficients @ prototypes.float().flatten(2)).unflatten(2, prototypes.shape[2:])
        logits = functional.interpolate(logits, scale_factor=2, mode="bilinear")
        covered = (
            (EDGE_STEEPNESS * logits).sigmoid() * _inside(boxes / 2, logits) * confidence[..., None, None]
        )
        maps = {self.target.name: covered.amax(1, keepdim=True).logit(1e-6)}
        if self.target.classes:
            members = (classes[:, None] == torch.arange(self.classes, device=image.device)[:, None]).float()
            # The fourth power lets the surest detection outvote several doubtful ones.
            coarse = functional.max_pool2d(covered, 2).square().square()
            votes = (members @ coarse.flatten(2)).unflatten(2, coarse.shape[2:])
            maps[f"{self.target.name}_classes"] = (votes + 1e-12).log()
        return maps

    def _parts(self, anchors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each anchor's corners, class and mask coefficients."""
        centre, size = anchors[..., :2], anchors[..., 2:4]
        corners = torch.cat([centre - size / 2, centre + size / 2], 2)
        return corners, anchors[..., 4 : 4 + self.classes].argmax(2), anchors[..., 4 + self.classes :]


def _rows(values: Tensor, order: Tensor) -> Tensor:
    return values.gather(1, order[..., None].expand(-1, -1, values.shape[2]))


def _unsuppressed(boxes: Tensor, classes: Tensor) -> Tensor:
    """Non-maximum suppression as one matrix, which ONNX can hold; the boxes come surest first."""
    one, other = boxes[:, :, None], boxes[:, None]
    sides = (torch.minimum(one[..., 2:], other[..., 2:]) - torch.maximum(one[..., :2], other[..., :2])).relu()
    shared = sides[..., 0] * sides[..., 1]
    areas = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    iou = shared / (areas[:, :, None] + areas[:, None] - shared + 1e-6)
    return (iou * (classes[:, :, None] == classes[:, None])).triu(1).amax(1) <= NMS_IOU


def _inside(boxes: Tensor, maps: Tensor) -> Tensor:
    left, top, right, bottom = boxes[..., None, None].unbind(2)
    rows, columns = (torch.arange(side, device=maps.device) + 0.5 for side in maps.shape[2:])
    return ((columns >= left) & (columns < right)) & ((rows[:, None] >= top) & (rows[:, None] < bottom))


def build(spec: Network, *, pretrained: bool) -> nn.Module:
    """Nothing is downloaded, so the weights are random whatever `pretrained` says."""
    return Yolo(spec)


def read_checkpoint(path: Path) -> tuple[str, dict[str, Tensor]]:
    """Return the scale and weights in an Ultralytics file, such as a COCO model, running none of its code."""
    fault = InputError(f"{path}: not a YOLOv8 checkpoint; give a file such as yolov8n-seg.pt")
    if not path.is_file() or path.suffix != ".pt":
        raise fault
    try:
        saved, _ = torch_safe_load(str(path.resolve()), safe_only=True)
        weights = (saved.get("ema") or saved["model"]).float().state_dict()
        # The first layer's width tells the scales apart, whatever the file is called.
        scale = dict(zip((16, 32, 48, 64, 80), SCALES, strict=True))[len(weights["model.0.conv.weight"])]
    except (TypeError, KeyError, AttributeError, RuntimeError, ImportError, pickle.PickleError) as error:
        raise fault from error
    if "model.22.dfl.conv.weight" not in weights:
        raise fault
    return scale, weights
