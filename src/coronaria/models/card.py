"""The card of a model: the content of `card.json`."""

from typing import Any

import msgspec

from coronaria.results.base import Evidence, Modality, Record

FORMAT_VERSION = 1
CARD_NAME = "card.json"


class Category(Record, frozen=True):
    id: int
    name: str


class Target(Record, frozen=True, kw_only=True):
    """One probability map, and how it is cut into regions."""

    name: str
    classes: tuple[Category, ...] = ()
    """Of a target whose pixels also get a name, such as `segments`."""
    category_id: int = 1
    """Its id in COCO files, when it has no classes."""
    threshold: float = 0.5
    core_threshold: float | None = None
    """A blob with several parts above this is divided among them."""
    min_area_fraction: float = 0.0
    """Regions under this share of the picture are dropped."""
    min_score: float = 0.0
    """Regions under this score are dropped."""


class Network(Record, frozen=True, kw_only=True):
    """`<name>.onnx`, and `<name>.safetensors` for fine-tuning.

    The graph takes `image`, float32 of N x C x H x W. For each target it gives `<target>`, the
    probability of N x 1 x h x w, and for one with classes also `<target>_classes`, N x K x h x w and
    summing to 1 over K. A map may be coarser than the input. Any other output is about the whole picture.
    """

    name: str
    architecture: str
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    """What the architecture needs to be built again."""
    size: tuple[int, int]
    layout: str = "square"
    preprocessing: tuple[str, ...] = ("window",)
    targets: tuple[Target, ...] = ()
    picture_outputs: tuple[str, ...] = ()
    precision: str = "float32"


class TrainingData(Record, frozen=True, kw_only=True):
    name: str
    images: int
    labels: str
    """Who labelled it: its publishers, the user, a model or a simulation."""
    terms: str


class Score(Record, frozen=True, kw_only=True):
    name: str
    value: float
    interval: tuple[float, float] | None = None
    """95 %."""
    data: str
    images: int


class Card(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str
    modality: Modality
    recipe: str
    networks: tuple[Network, ...]
    started_from: str = ""
    training_data: tuple[TrainingData, ...] = ()
    scores: tuple[Score, ...] = ()
    evidence: dict[str, Evidence] = msgspec.field(default_factory=dict)
    """For each target, and for `lesion_finding`, `lesion_sizing` and `occlusion`."""
    notes: tuple[str, ...] = ()
