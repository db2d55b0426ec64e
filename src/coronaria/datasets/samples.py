"""One labelled picture, as every loader gives it and every recipe takes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from coronaria.arrays import Array, ByteArray, FloatArray
from coronaria.models.card import Target

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

MODEL_LABELLED, SIMULATED = "model-labelled", "simulation"
"""In a set's `labels`, when no person drew them."""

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
    score: float = 1.0
    """A model's confidence, where a model drew it."""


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
    path: Path | None = None
    """The image's file."""
    frame: int | None = None
    """From 1, where the file holds several."""

    def has_boxes(self, target: str) -> bool:
        return any(each.is_box for each in self.annotations.get(target, ()))

    @property
    def where(self) -> str:
        """What a message calls it."""
        return f"{self.path or self.name}{f' frame {self.frame}' if self.frame else ''}"


@dataclass(frozen=True, slots=True, kw_only=True)
class LabelledSet:
    name: str
    samples: tuple[Sample, ...]
    targets: tuple[Target, ...]
    labels: str = "the user's"
    """Who labelled it, for the card."""
    terms: str = "not stated"
    public: bool = False
    """A published set, whose own faults are mended and counted because the user cannot mend them."""
    notes: tuple[str, ...] = ()
    """What loading and checking left out, in sentences."""
