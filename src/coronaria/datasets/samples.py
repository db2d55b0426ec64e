"""One labelled picture, as every loader gives it and every recipe takes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from coronaria.arrays import Array, ByteArray, FloatArray
from coronaria.models.card import Target

Split = Literal["train", "val", "test"]

UNKNOWN = 255
"""In a label picture: nobody has said what this pixel is, so no loss or score counts it."""


@dataclass(frozen=True, slots=True)
class Annotation:
    """One object as its labeller drew it, which is what ARCADE's score and mAP count."""

    class_id: int
    polygons: tuple[FloatArray, ...]
    """Each N x 2 of [x, y] as in COCO, from the top left pixel's outer corner."""
    is_box: bool = False
    """Only its bounding box is known."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    name: str
    """Unique within its set; messages show it."""
    source: str
    """The name of its set."""
    targets: frozenset[str]
    """What is labelled. Any other target is unknown here, not absent."""
    read_image: Callable[[], Array]
    read_labels: Callable[[], Mapping[str, ByteArray]]
    """For each target, at the picture's size: 0, the class's id (1 without classes), or `UNKNOWN`."""
    annotations: Mapping[str, tuple[Annotation, ...]] = field(default_factory=dict)
    patient: str | None = None
    split: Split | None = None
    centre: str | None = None
    mm_per_pixel: float | None = None
    picture_labels: Mapping[str, float] = field(default_factory=dict)
    """What holds for the whole picture, such as `abnormal`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelledSet:
    name: str
    samples: tuple[Sample, ...]
    targets: tuple[Target, ...]
    labels: str = "the user's"
    """Who labelled it, for the card."""
    terms: str = "not stated"
