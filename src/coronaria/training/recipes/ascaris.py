"""Recipe `ascaris`: the nested U-Net with attention gates, on preprocessed pictures with their angles."""

from collections import deque
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from coronaria.errors import UsageError
from coronaria.filters.steps import preprocess
from coronaria.models.card import Network, Target
from coronaria.training.bank import Batch
from coronaria.training.geometry import Geometry, move
from coronaria.training.job import Job
from coronaria.training.looks import Look, vary_look
from coronaria.training.loop import Optimiser
from coronaria.training.losses import segmentation_loss
from coronaria.training.segmenter import Plan
from coronaria.training.stages import finish, train_network

NETWORK = Network(
    name="ascaris",
    architecture="nested",
    settings={"encoder": "resnet18.a1_in1k", "preprocessing": True, "gates": True, "angle": True},
    size=(320, 320),
    preprocessing=("window", "ascaris"),
    targets=(Target(name="vessel"),),
)
GEOMETRY = Geometry(zoom=(0.85, 1.2), stretch=0.08, turn_chance=1, elastic=0.01, padding="reflection")
LOOK = Look(gamma=0.3, contrast=(0.8, 0.9), shading=0.05, noise=0.01)
PATCHES, PATCH_PX = 4, 96
KEPT_VIEWS = 48
SHALLOW_WEIGHT = 0.3
"""Of each shallower decoder's loss, beside the deepest one's."""


class Patches:
    """Augments whole pictures, preprocesses them anew, and cuts patches from the latest of these views.

    Otsu's threshold needs the whole picture and the angles change when it turns, so the preprocessing has
    to follow the augmentation. Keeping views lets one new picture a step give a varied batch.
    """

    def __init__(self) -> None:
        self.views: deque[tuple[Tensor, Tensor]] = deque(maxlen=KEPT_VIEWS)

    def __call__(self, batch: Batch) -> Batch:
        batch = move(replace(batch, images=batch.images[:, :1]), GEOMETRY)
        ((target, labels),) = batch.labels.items()
        for grey, label in zip(vary_look(batch.images, LOOK).cpu().numpy(), labels, strict=True):
            channels = np.moveaxis(preprocess(grey[0], NETWORK.preprocessing), 2, 0)
            self.views.append((torch.from_numpy(channels).to(label.device), label))
        side = min(PATCH_PX, *labels.shape[2:])
        patches = []
        for index in torch.randint(len(self.views), (PATCHES,)).tolist():
            # Random centres, not corners, show the field's rim often enough to learn that it is no artery.
            centres = (int(torch.randint(length, ())) for length in labels.shape[2:])
            top, left = np.clip(np.subtract([*centres], side // 2), 0, np.subtract(labels.shape[2:], side))
            patches.append([each[:, top : top + side, left : left + side] for each in self.views[index]])
        images, masks = map(torch.stack, zip(*patches, strict=True))
        return Batch(images, {target: masks}, {})


def deeply_supervised_loss(logits: dict[str, Tensor], batch: Batch) -> Tensor:
    (target,) = batch.labels
    losses = (
        segmentation_loss({target: maps}, batch) * (1 if name == target else SHALLOW_WEIGHT)
        for name, maps in logits.items()
    )
    return torch.stack([*losses]).sum()


def plan() -> Plan:
    optimiser = Optimiser(learning_rate=6e-3, encoder_rate=0.25)
    return Plan(augment=Patches(), optimiser=optimiser, batch_size=1, loss=deeply_supervised_loss, epochs=200)


def train(job: Job) -> None:
    job = _with_one_target(job)
    finish(job, modality="angio", recipe="ascaris", networks=[train_network(job, NETWORK, plan())])


def _with_one_target(job: Job) -> Job:
    """Keep what labels `vessel` or, where nothing does, the data's only target."""
    targets = [target for target in job.targets.values() if target.name == "vessel" or len(job.targets) == 1]
    if not targets or targets[0].classes:
        raise UsageError(
            f"recipe ascaris learns one unnamed mask, not {' and '.join(job.targets) or 'picture labels'}; "
            "give vessel masks, or take recipe angio"
        )
    name = targets[0].name
    sets = (
        replace(each, targets=(targets[0],), samples=tuple(s for s in each.samples if name in s.targets))
        for each in job.sets
    )
    return replace(job, sets=tuple(each for each in sets if each.samples))
