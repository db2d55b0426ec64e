"""A model's findings as a COCO file, marked as a model's."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from coronaria import __version__
from coronaria.datasets.polygons import bounds
from coronaria.datasets.samples import MODEL_LABELLED, Annotation
from coronaria.models.card import Category, Target


class CocoFile:
    """The findings for one target, image by image."""

    def __init__(self, target: Target, model_name: str) -> None:
        self.name = f"{target.name}.coco.json"
        self._categories = target.classes or (Category(target.category_id, target.name),)
        self._info = {
            "description": f"{MODEL_LABELLED} by {model_name}; nobody has checked these outlines",
            "contributor": "coronaria",
            "version": __version__,
        }
        self.images: list[dict[str, Any]] = []
        self._annotations: list[msgspec.Raw] = []

    def add(
        self, file_name: str, shape: Sequence[int], annotations: Iterable[Annotation], **more: Any
    ) -> None:
        """`more` goes into the image's entry, but for what is None."""
        image_id = len(self.images) + 1
        entry = {"id": image_id, "file_name": file_name, "width": shape[1], "height": shape[0], **more}
        self.images.append({key: value for key, value in entry.items() if value is not None})
        for annotation in annotations:
            encoded = {
                "id": len(self._annotations) + 1,
                "image_id": image_id,
                "category_id": annotation.class_id,
                "segmentation": [polygon.ravel().tolist() for polygon in annotation.polygons],
                "area": round(sum(map(_area, annotation.polygons)), 2),
                "bbox": bounds(annotation),
                "iscrowd": 0,
                "score": round(annotation.score, 4),
            }
            self._annotations.append(msgspec.Raw(msgspec.json.encode(encoded)))

    def content(self) -> bytes:
        parts = {"images": self.images, "annotations": self._annotations, "categories": self._categories}
        return msgspec.json.encode({"info": self._info, **parts}) + b"\n"


def _area(polygon: Any) -> float:
    x, y = polygon.T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
