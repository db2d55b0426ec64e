"""A model folder, or several joined, ready to run."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from coronaria.arrays import Array, FloatArray
from coronaria.errors import InputError, UsageError
from coronaria.files import Paths, several
from coronaria.filters.layouts import Layout, fit_layout
from coronaria.filters.steps import preprocess
from coronaria.models.card import CARD_NAME, Card, Network, Target
from coronaria.models.prediction import Prediction, TargetMap
from coronaria.models.runtime import run_graph, stamp
from coronaria.results.base import Evidence
from coronaria.results.result import ModelUse
from coronaria.results.stored import read_record

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_NAMES = ("angio", "oct", "ct")

LayoutFitter = Callable[[str, Array, tuple[int, int]], Layout]


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    card: Card

    def graph(self, network: Network) -> Path:
        return self.path / f"{network.name}.onnx"

    @cached_property
    def sha256(self) -> str:
        """Of the card and the graphs: all that can change a result."""
        files = (self.path / CARD_NAME, *map(self.graph, self.card.networks))
        return _digest(files, tuple(map(stamp, files)))


@lru_cache(maxsize=8)
def _digest(files: tuple[Path, ...], _stamps: object) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@dataclass(frozen=True)
class Model:
    """Each output comes from the first folder that has it."""

    folders: tuple[ModelFolder, ...]

    @property
    def targets(self) -> dict[str, Target]:
        return {
            target.name: target
            for _, network, outputs in self.suppliers()
            for target in network.targets
            if target.name in outputs
        }

    def suppliers(self) -> Iterator[tuple[ModelFolder, Network, tuple[str, ...]]]:
        """Yield each network that is the first to have some outputs, with those outputs."""
        taken: set[str] = set()
        for folder in self.folders:
            for network in folder.card.networks:
                names = (*(target.name for target in network.targets), *network.picture_outputs)
                if outputs := tuple(name for name in names if name not in taken):
                    taken.update(outputs)
                    yield folder, network, outputs

    def uses(self) -> tuple[ModelUse, ...]:
        """Say which folder supplies what."""
        return tuple(
            ModelUse(
                name=folder.card.name,
                sha256=folder.sha256,
                targets=outputs,
                shipped=folder.path.parent == SHIPPED,
            )
            for folder, _, outputs in self.suppliers()
        )

    def evidence(self, quantity: str, *, output: str | None = None) -> Evidence:
        """Look a quantity up in the card of the folder that supplies the output on which it rests."""
        for folder, _, outputs in self.suppliers():
            if (output or quantity) in outputs:
                return folder.card.evidence.get(quantity, "untested")
        return "untested"

    def predict(
        self, image: Array, outputs: Collection[str] | None = None, *, fit: LayoutFitter = fit_layout
    ) -> Prediction:
        """Run the segmenting networks that supply `outputs`, or all of them, on a grey or RGB picture.

        `fit` lets the frames of one run share a layout.
        """
        maps: dict[str, TargetMap] = {}
        picture: dict[str, FloatArray] = {}
        inverted = False
        wanted = [
            (folder, network, supplied)
            for folder, network, supplied in self.suppliers()
            if network.targets and (outputs is None or set(supplied) & {*outputs, "inverted"})
        ]
        # The network that can tell a negative goes first, so that the others see the positive too.
        for folder, network, supplied in sorted(wanted, key=lambda each: "inverted" not in each[2]):
            layout, found = _run(folder, network, -image.astype(np.float32) if inverted else image, fit)
            if "inverted" in supplied and found["inverted"].item() > 0.5:
                inverted = True
                layout, found = _run(folder, network, -image.astype(np.float32), fit)
            picture |= {name: found[name] for name in network.picture_outputs if name in supplied}
            maps |= {
                target.name: target_map(target, layout, found)
                for target in network.targets
                if target.name in supplied
            }
        return Prediction(maps, picture, inverted)


def target_map(target: Target, layout: Layout, outputs: dict[str, Array]) -> TargetMap:
    """Gather one target from a network's outputs for one picture."""
    name = target.name
    return TargetMap(
        target, layout, outputs[name][0], outputs.get(f"{name}_classes"), outputs.get(f"{name}_present")
    )


def prepare(image: Array, network: Network, fit: LayoutFitter = fit_layout) -> tuple[Layout, FloatArray]:
    """Return the picture as the network takes it, C x H x W, and the layout that put it there."""
    layout = fit(network.layout, image, network.size)
    grid = preprocess(layout.forward(image), network.preprocessing)
    return layout, np.ascontiguousarray(np.atleast_3d(grid).transpose(2, 0, 1), np.float32)


def _run(
    folder: ModelFolder, network: Network, image: Array, fit: LayoutFitter
) -> tuple[Layout, dict[str, Array]]:
    layout, grid = prepare(image, network, fit)
    outputs = run_graph(folder.graph(network), {"image": grid[None]})
    return layout, {name: batch[0] for name, batch in outputs.items()}


def open_folder(name: str | Path) -> ModelFolder:
    """Open a shipped model by its name, or any other by its folder."""
    path = SHIPPED / name if name in SHIPPED_NAMES else Path(name).absolute()
    if not (path / CARD_NAME).is_file():
        shipped = ", ".join(SHIPPED_NAMES)
        raise UsageError(f"{name}: no model here; give a folder that `train` wrote, or one of {shipped}")
    card = read_record(path / CARD_NAME, Card)
    for network in card.networks:
        for kind, part in (("layouts", network.layout), *(("steps", step) for step in network.preprocessing)):
            if not (part.isidentifier() and find_spec(f"coronaria.filters.{kind}.{part}")):
                raise InputError(f"{path / CARD_NAME}: this release has no {part!r}; upgrade coronaria")
    return ModelFolder(path, card)


def load_model(names: Paths) -> Model:
    """Load one model or join several; where two have a target, the first supplies it."""
    return Model(tuple(map(open_folder, several(names))))
