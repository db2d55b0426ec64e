"""Recipe `yolo-pseudo`: "Cross-Task Data Augmentation by Pseudo-label Generation", on YOLOv8."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import torch

from coronaria.datasets.samples import LabelledSet, Sample
from coronaria.errors import UsageError
from coronaria.models.card import Network, Target
from coronaria.reports.blocks import counted
from coronaria.training.curves import write_curves
from coronaria.training.export import export_network
from coronaria.training.job import Budget, Job
from coronaria.training.networks.yolo import SCALES, Yolo, read_checkpoint
from coronaria.training.self_training import LiveModel, at_confidence, keep_the_better, pseudo_label, pupils
from coronaria.training.stages import EXPORT_S, finish
from coronaria.training.weights import load_weights
from coronaria.training.yolo_training import BATCH_SIZE, train_yolo

SIZE = 512
CONFIDENCE = 0.5
PREPROCESSING = {"teacher": ("window", "clahe", "median"), "student": ("window", "unsharp", "clahe")}
LICENCE = "Made with Ultralytics, which is under the AGPL-3.0 and claims that licence for the weights too."


def train(job: Job) -> None:
    job, candidates, notes = train_candidates(job)
    best, verdict = keep_the_better(job, candidates, job.budget.share(0.5, reserve_s=EXPORT_S))
    spec = msgspec.structs.replace(candidates[best].spec, name="yolo")
    export_network(candidates[best].network, spec, job.out, [{"image": torch.rand(1, 1, *spec.size)}])
    finish(job, modality="angio", recipe="yolo-pseudo", networks=[spec], notes=[*notes, verdict, LICENCE])


def train_candidates(job: Job) -> tuple[Job, dict[str, LiveModel], list[str]]:
    """Return the job with its pseudo-labels, the teacher, the student and its average, and what to say."""
    spec, initial = begin_yolo(job)
    labelled = [sample for sample in job.samples("train") if spec.targets[0].name in sample.targets]
    if not (others := pupils(job, [spec.targets[0].name])):
        candidates, note = train_role(job, "teacher", spec, initial, labelled, _stage(job, 0.8))
        alone = "No student: give ARCADE's root with both tasks, or --unlabelled, for images to pseudo-label."
        return job, candidates, [note, alone]
    teachers, first = train_role(job, "teacher", spec, initial, labelled, _stage(job, 0.38))
    taught = teach(job, teachers["teacher"], others)
    students, second = train_role(
        job, "student", spec, initial, [*labelled, *taught.samples], _stage(job, 0.7)
    )
    yielded = f"Pseudo-labelled {len(taught.samples)} of {len(others)} images at confidence {CONFIDENCE}."
    candidates = {"teacher": teachers["teacher"], **students}
    return replace(job, sets=(*job.sets, taught)), candidates, [first, yielded, second]


def teach(job: Job, teacher: LiveModel, samples: Sequence[Sample]) -> LabelledSet:
    sure = LiveModel.of(job, at_confidence(teacher.spec, CONFIDENCE), teacher.network)
    return pseudo_label(job, sure, samples, _stage(job, 0.2))


def train_role(
    job: Job, role: str, spec: Network, initial: Yolo, samples: Sequence[Sample], budget: Budget
) -> tuple[dict[str, LiveModel], str]:
    """Train the teacher or the student from the same first weights; return it with its average."""
    spec = msgspec.structs.replace(spec, name=role, preprocessing=PREPROCESSING[role])
    trained = train_yolo(job, spec, copy.deepcopy(initial), samples, budget)
    write_curves(job.out, role, trained.history, BATCH_SIZE)
    networks = {role: trained.last, f"averaged {role}": trained.averaged}
    models = {name: LiveModel.of(job, spec, network) for name, network in networks.items()}
    steps, images = counted(trained.history.steps, "step"), counted(min(BATCH_SIZE, len(samples)), "image")
    return models, f"The {role} had {steps} of {images}."


def begin_yolo(job: Job) -> tuple[Network, Yolo]:
    """Build the network from random weights, an Ultralytics file or a model of this recipe."""
    scale, weights, earlier = job.encoder or SCALES[0], dict[str, torch.Tensor](), None
    if isinstance(job.start, Path):
        scale, weights = read_checkpoint(job.start)
    elif job.start:
        earlier = job.start.card.networks[0]
        if earlier.architecture != "yolo":
            raise UsageError(
                f"--from {job.start.card.name}: no YOLO model; give a file such as yolov8n-seg.pt"
            )
        scale = earlier.settings["scale"]
    if scale not in SCALES:
        raise UsageError(f"--encoder {scale}: for this recipe, give one of {', '.join(SCALES)}")
    if job.encoder not in (None, scale):
        raise UsageError(
            f"--encoder {job.encoder}: the weights of --from are {scale}; leave out one of the two"
        )
    target = _target(job, earlier)
    size = (job.size, job.size) if job.size else earlier.size if earlier else (SIZE, SIZE)
    spec = Network(name="yolo", architecture="yolo", settings={"scale": scale}, size=size, targets=(target,))
    torch.manual_seed(job.seed)
    network = Yolo(spec)
    own = network.detector.state_dict()
    # COCO's 80 classes leave the classifying layers as they were built.
    fitting = {
        name: value for name, value in weights.items() if name in own and own[name].shape == value.shape
    }
    network.detector.load_state_dict(fitting, strict=False)
    if earlier and job.start and not isinstance(job.start, Path):
        load_weights(network, job.start.path / f"{earlier.name}.safetensors")
    return spec, network


def _target(job: Job, earlier: Network | None) -> Target:
    """The network has one target: the earlier model's, else the paper's, else the first that is labelled."""
    wanted = [earlier.targets[0].name] if earlier else ["segments", *job.targets]
    if name := next((name for name in wanted if name in job.targets), None):
        return job.targets[name]
    raise UsageError(f"recipe yolo-pseudo needs images labelled with {wanted[0]}; give such a set")


def _stage(job: Job, share: float) -> Budget:
    return job.budget.share(share, reserve_s=EXPORT_S)
